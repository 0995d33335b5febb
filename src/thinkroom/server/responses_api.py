"""`/v1/responses`: a chat's reply as a response, whole or as the events of a stream."""

import itertools
import time
from dataclasses import dataclass, field
from typing import Any

from thinkroom.models.openai_reply import text_in
from thinkroom.server import responses_input
from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion, new_id
from thinkroom.server.errors import ApiError
from thinkroom.server.formats import Chunk, ReplyFormat, event

_ECHOED = ("instructions", "max_output_tokens", "metadata", "reasoning", "temperature", "text", "top_p")
"""The fields of a request that its response repeats."""
_WHY_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


@dataclass
class _Item:
    """One item of the output: a text, a refusal or a function call."""

    kind: str
    """`output_text`, `refusal` or `function_call_arguments`, as its events are named."""
    id: str
    index: int
    call_id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    @property
    def is_call(self) -> bool:
        return self.kind == "function_call_arguments"

    @property
    def written(self) -> dict[str, Any]:
        """All its pieces, under the key that its kind has for them."""
        key = {"output_text": "text", "refusal": "refusal"}.get(self.kind, "arguments")
        return {key: "".join(self.pieces)}

    @property
    def part(self) -> dict[str, Any]:
        """The one part of a message."""
        return {"type": self.kind, **self.written} | ({"annotations": []} if self.kind == "output_text" else {})

    @property
    def place(self) -> dict[str, Any]:
        """The keys by which an event points to its content."""
        return {"item_id": self.id, "output_index": self.index} | ({} if self.is_call else {"content_index": 0})

    def as_json(self, status: str) -> dict[str, Any]:
        common = {"id": self.id, "status": status}
        if self.is_call:
            return common | {"type": "function_call", "call_id": self.call_id, "name": self.name, **self.written}
        content = [] if status == "in_progress" else [self.part]
        return common | {"type": "message", "role": "assistant", "content": content}


class ResponsesFormat(ReplyFormat):
    """Responses and their events. Reasoning has no place in them, as it could not be sent back."""

    as_chat = staticmethod(responses_input.as_chat)

    def __init__(self, body: Body, name: str, passes_through: bool) -> None:
        super().__init__(body, name, passes_through)
        self._id = new_id("resp_")
        self._created = int(time.time())
        self._items: dict[object, _Item] = {}
        self._numbers = itertools.count()

    def whole(self, completion: Completion) -> dict[str, Any]:
        self.ending(completion)  # it makes the items
        return self._finished(completion)

    def opening(self) -> bytes:
        response = self._response("in_progress")
        return self._event("created", response=response) + self._event("in_progress", response=response)

    def failure(self, error: ApiError) -> bytes:
        code = "rate_limit_exceeded" if error.status == 429 else "server_error"
        failed = self._response("failed") | {"error": {"code": code, "message": error.message}}
        flat = {"type": "error", "code": error.code, "message": error.message, "param": error.param}
        # The official clients raise only for an event that has an `error` inside it.
        raised = event(flat | {"sequence_number": next(self._numbers)} | error.body, "error")
        return raised + self._event("failed", response=failed)

    def _piece(self, chunk: Chunk) -> bytes:
        choices = chunk.get("choices") or [{}]
        delta = choices[0].get("delta") or {}
        events = b""
        for key, kind in (("content", "output_text"), ("refusal", "refusal")):
            if text := text_in(delta.get(key)):
                events += self._begin(kind, _Item(kind, new_id("msg_"), len(self._items)))
                events += self._extend(self._items[kind], text)
        for call in delta.get("tool_calls") or ():
            function = call.get("function") or {}
            item = _Item("function_call_arguments", new_id("fc_"), len(self._items))
            item.call_id = call.get("id") or new_id("call_")
            item.name = function.get("name") or ""
            events += self._begin(call["index"], item)
            events += self._extend(self._items[call["index"]], function.get("arguments") or "")
        return events

    def _ending(self, completion: Completion) -> bytes:
        response = self._finished(completion)
        events = b""
        for item in self._items.values():
            extra: dict[str, Any] = {"name": item.name} if item.is_call else {"logprobs": []}
            events += self._event(f"{item.kind}.done", **item.place, **item.written, **extra)
            if not item.is_call:
                events += self._event("content_part.done", **item.place, part=item.part)
            events += self._event("output_item.done", output_index=item.index, item=response["output"][item.index])
        # Also for a reply that was cut off, as its status says: the clients' helpers end well on no other event.
        return events + self._event("completed", response=response)

    def _begin(self, key: object, item: _Item) -> bytes:
        """Return the events that open an item, unless the one with this key is open already."""
        if key in self._items:
            return b""
        self._items[key] = item
        events = self._event("output_item.added", output_index=item.index, item=item.as_json("in_progress"))
        return events if item.is_call else events + self._event("content_part.added", **item.place, part=item.part)

    def _extend(self, item: _Item, text: str) -> bytes:
        item.pieces.append(text)
        return self._event(f"{item.kind}.delta", **item.place, delta=text, logprobs=[]) if text else b""

    def _finished(self, completion: Completion) -> dict[str, Any]:
        reason = _WHY_INCOMPLETE.get(completion["choices"][0]["finish_reason"])
        status = "incomplete" if reason else "completed"
        response = self._response(status)
        response["output"] = [item.as_json(status) for item in self._items.values()]
        response["incomplete_details"] = {"reason": reason} if reason else None
        response["usage"] = _usage(completion.get("usage") or {})
        return response | ({"thinkroom": completion["thinkroom"]} if "thinkroom" in completion else {})

    def _response(self, status: str) -> dict[str, Any]:
        body = self._body
        return {
            "id": self._id,
            "object": "response",
            "created_at": self._created,
            "model": self._name,
            "status": status,
            "error": None,
            "output": [],
            "store": False,
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": body.get("tools") or [],
            **{name: body[name] for name in _ECHOED if name in body},
        }

    def _event(self, kind: str, /, **keys: Any) -> bytes:
        name = f"response.{kind}"
        return event({"type": name, "sequence_number": next(self._numbers), **keys}, name)


def _usage(usage: dict[str, Any]) -> dict[str, Any] | None:
    """Return a chat's usage under the names of the Responses API, or None where it is unknown."""
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if not isinstance(read, int) or not isinstance(written, int):
        return None
    of_input = usage.get("prompt_tokens_details") or {}
    of_output = usage.get("completion_tokens_details") or {}
    return {
        "input_tokens": read,
        "input_tokens_details": {name: of_input.get(name) or 0 for name in ("cached_tokens", "cache_write_tokens")},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": of_output.get("reasoning_tokens") or 0},
        "total_tokens": read + written,
    }
