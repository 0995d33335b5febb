"""One turn of a chat. OpenAI's format is the common one, which each provider's module translates from."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

SYSTEM_ROLES = ("system", "developer")


class Message(Struct, frozen=True):
    """One turn of a chat."""

    role: str
    content: str
    """Its text, without any image or tool call."""
    original: str | None = None
    """The whole turn as JSON, where it has more than a role and a text."""

    @classmethod
    def from_dict(cls, turn: Mapping[str, Any]) -> "Message":
        """Return the message for a well-formed turn in OpenAI's format."""
        content = turn.get("content")
        if isinstance(content, str) and len(turn) == 2:
            return cls(turn["role"], content)
        if isinstance(content, list):
            content = "\n".join(part["text"] for part in content if part["type"] == "text")
        return cls(turn["role"], content or "", json.dumps(turn, ensure_ascii=False))

    def as_dict(self) -> dict[str, Any]:
        """Return the turn in OpenAI's format, just as it was given."""
        if self.original is None:
            return {"role": self.role, "content": self.content}
        turn: dict[str, Any] = json.loads(self.original)
        return turn

    @property
    def parts(self) -> list[dict[str, Any]]:
        """Its text and its attachments, in order."""
        content = self.as_dict().get("content")
        if isinstance(content, list):
            return content
        return [{"type": "text", "text": content}] if content else []

    @property
    def attachments(self) -> int:
        """How many images, sounds and files it has."""
        return sum(part["type"] != "text" for part in self.parts) if self.original else 0

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """The calls that the assistant made in this turn."""
        return self.as_dict().get("tool_calls") or []

    @property
    def counted_text(self) -> str:
        """All of it that a model reads as text."""
        if self.original and self.tool_calls:
            return self.content + json.dumps(self.tool_calls, ensure_ascii=False)
        return self.content

    def with_text(self, text: str) -> "Message":
        """Return the turn with another text. Where that wraps the old one, text and images keep their order."""
        turn = self.as_dict()
        parts = turn.get("content")
        if not isinstance(parts, list):
            return Message.from_dict(turn | {"content": text})
        texts = [part for part in parts if part["type"] == "text"]
        if texts and self.content and self.content in text:
            before, _, after = text.partition(self.content)
            texts[0]["text"] = before + texts[0]["text"]
            texts[-1]["text"] += after
        else:
            attachments = [part for part in parts if part["type"] != "text"]
            turn["content"] = [*attachments, {"type": "text", "text": text}]
        return Message.from_dict(turn)


def tool_call(name: str, arguments: object, call_id: str | None = None) -> dict[str, Any]:
    """Return a call in OpenAI's format, in which the arguments are a JSON text."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def arguments_of(call: Mapping[str, Any]) -> Any:
    """Return the arguments of a call in OpenAI's format. Those that are no valid JSON stay text."""
    arguments = call["function"].get("arguments") or "{}"
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def calls_as_text(calls: list[dict[str, Any]]) -> str:
    """Return tool calls as they are graded and shown: `{"name": …, "arguments": {…}}`, or a list of those."""
    plain = [{"name": call["function"]["name"], "arguments": arguments_of(call)} for call in calls]
    return json.dumps(plain[0] if len(plain) == 1 else plain, ensure_ascii=False)
