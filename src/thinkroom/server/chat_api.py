"""`/v1/chat/completions`: its format is the server's own, so only its stream needs making."""

from typing import Any

from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion, heading
from thinkroom.server.errors import ApiError
from thinkroom.server.formats import Chunk, ReplyFormat, event

END = b"data: [DONE]\n\n"


class ChatFormat(ReplyFormat):
    """Chat completions and their chunks."""

    @staticmethod
    def as_chat(body: Body) -> Body:
        return body

    def __init__(self, body: Body, name: str, passes_through: bool) -> None:
        super().__init__(body, name, passes_through)
        self._heading = heading(name)
        self._wants_usage = bool((body.get("stream_options") or {}).get("include_usage"))
        self._with_role: set[object] = set()
        self._has_sent_finish = False
        self._has_sent_usage = False

    def whole(self, completion: Completion) -> dict[str, Any]:
        return completion

    def opening(self) -> bytes:
        return b""

    def failure(self, error: ApiError) -> bytes:
        return event(error.body)

    def _piece(self, chunk: Chunk) -> bytes:
        choices = chunk.get("choices") or []
        if not self._passes_through:  # the end comes later, with the answer and the usage
            log_probabilities = choices and self._body.get("logprobs") and choices[0].get("logprobs")
            delta = choices[0].get("delta") if choices else None
            return self._chunk([{"delta": delta, "logprobs": log_probabilities or None}]) if delta else b""
        if not choices and not self._wants_usage:  # it was we who asked for the usage
            return b""
        self._heading |= {key: chunk[key] for key in ("id", "created", "model") if chunk.get(key)}
        self._has_sent_finish |= any(choice.get("finish_reason") for choice in choices)
        self._has_sent_usage |= bool(chunk.get("usage"))
        return self._chunk(choices, chunk)

    def _ending(self, completion: Completion) -> bytes:
        about = {"thinkroom": completion["thinkroom"]} if "thinkroom" in completion else {}
        usage = {"usage": completion.get("usage")}
        events = b""
        if not self._has_sent_finish:
            # A client that did not ask for a chunk with no choices may not take one, so its usage comes here.
            last = {"delta": {}, "finish_reason": completion["choices"][0]["finish_reason"]}
            events += self._chunk([last], about if self._wants_usage else about | usage)
        if self._wants_usage and not self._has_sent_usage:
            events += self._chunk([], about | usage)
        return events + END

    def _chunk(self, choices: list[dict[str, Any]], extra: dict[str, Any] | None = None) -> bytes:
        """Return a chunk with all that clients rely on: its kind, and in each choice an index and at first a role."""
        choices = [{"index": 0, "delta": {}, "finish_reason": None} | choice for choice in choices]
        for choice in choices:
            if choice["index"] not in self._with_role:
                self._with_role.add(choice["index"])
                choice["delta"] = (choice["delta"] or {}) | {"role": "assistant"}
        return event(self._heading | (extra or {}) | {"object": "chat.completion.chunk", "choices": choices})
