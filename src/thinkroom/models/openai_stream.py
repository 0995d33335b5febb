"""Putting a streamed completion in OpenAI's format together again."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from thinkroom.core.message import tool_call
from thinkroom.models.openai_reply import text_in


@dataclass
class _ToolCall:
    id: str | None = None
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class StreamedCompletion:
    """The first choice of a completion, as far as its chunks have come."""

    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = defaultdict(list)
        """The pieces of each text in the message, by its key: `content`, `refusal`, `reasoning_content`."""
        self._calls: list[_ToolCall] = []
        self._calls_by_index: dict[int, _ToolCall] = {}
        self._log_probabilities: list[object] = []
        self._usage: object = None
        self.finish_reason: str | None = None

    def add(self, chunk: dict[str, Any]) -> None:
        """Take in one chunk. Its pieces of tool calls are mended where they lack an `index`, or hold an object."""
        self._usage = chunk.get("usage") or self._usage
        for choice in chunk.get("choices") or ():
            if choice.get("index"):
                continue
            delta = choice.get("delta") or {}
            for key, value in delta.items():
                text = text_in(value) if key == "content" and value else value
                if key != "role" and isinstance(text, str):
                    self._texts[key].append(text)
            for piece in delta.get("tool_calls") or ():
                self._add_to_call(piece)
            self._log_probabilities += (choice.get("logprobs") or {}).get("content") or ()
            self.finish_reason = choice.get("finish_reason") or self.finish_reason

    def whole(self) -> dict[str, Any]:
        """Return the completion that a call without a stream would have had."""
        message: dict[str, Any] = {"role": "assistant", "content": None}
        message |= {key: "".join(pieces) for key, pieces in self._texts.items()}
        if self._calls:
            message["tool_calls"] = [tool_call(call.name, "".join(call.arguments), call.id) for call in self._calls]
        log_probabilities = {"content": self._log_probabilities} if self._log_probabilities else None
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason, "logprobs": log_probabilities}
        return {"choices": [choice], "usage": self._usage}

    def _add_to_call(self, piece: dict[str, Any]) -> None:
        function = piece.get("function") or {}
        if isinstance(function.get("arguments"), dict):
            function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)
        if piece.get("index") is None:  # then a name begins a new call, and anything else goes on with the last
            begins_a_call = bool(function.get("name")) or not self._calls
            piece["index"] = len(self._calls) if begins_a_call else len(self._calls) - 1
        if piece["index"] not in self._calls_by_index:
            self._calls.append(_ToolCall())
            self._calls_by_index[piece["index"]] = self._calls[-1]
        call = self._calls_by_index[piece["index"]]
        call.id = call.id or piece.get("id")
        call.name = call.name or function.get("name") or ""
        call.arguments.append(function.get("arguments") or "")
