"""What the two APIs share: each turns its request into a chat's, and a chat's reply into its own."""

from abc import ABC, abstractmethod
from typing import Any

import msgspec

from thinkroom.models.openai_stream import StreamedCompletion
from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion
from thinkroom.server.errors import ApiError

Chunk = dict[str, Any]


class ReplyFormat(ABC):
    """Writes the reply to one request, whole or as server-sent events.

    Args:
        body: The request as its caller sent it.
        name: The plan's or the model's.
        passes_through: Whether the provider's own chunks are wanted.
    """

    def __init__(self, body: Body, name: str, passes_through: bool) -> None:
        self._body = body
        self._name = name
        self._passes_through = passes_through
        self._sent = StreamedCompletion()

    @staticmethod
    @abstractmethod
    def as_chat(body: Body) -> Body:
        """Return the body of the chat request that asks the same. Raises ApiError where none does."""

    @abstractmethod
    def whole(self, completion: Completion) -> dict[str, Any]:
        """Return the JSON of a reply that is not streamed."""

    @abstractmethod
    def opening(self) -> bytes:
        """Return the events that a stream begins with."""

    def piece(self, chunk: Chunk) -> bytes:
        """Return the events for a piece of the reply that has just been written."""
        self._sent.add(chunk)
        return self._piece(chunk)

    def ending(self, completion: Completion) -> bytes:
        """Return the events that end a stream. They begin with whatever of the reply has not come in pieces."""
        choice = completion["choices"][0]
        sent = self._sent.whole()["choices"][0]
        rest = _unsent(choice["message"], sent["message"])
        log_probabilities = None if sent["logprobs"] else choice.get("logprobs")
        last_piece = self.piece({"choices": [{"delta": rest, "logprobs": log_probabilities}]}) if rest else b""
        return last_piece + self._ending(completion)

    @abstractmethod
    def failure(self, error: ApiError) -> bytes:
        """Return the events that end a stream with an error."""

    @abstractmethod
    def _piece(self, chunk: Chunk) -> bytes: ...

    @abstractmethod
    def _ending(self, completion: Completion) -> bytes: ...


def _unsent(message: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    """Return the delta that makes a whole message out of what has been sent of it."""
    delta: dict[str, Any] = {}
    for key, value in message.items():
        if isinstance(value, str):
            delta[key] = value[len(sent.get(key) or "") :]
        elif key == "tool_calls" and value and key not in sent:
            delta[key] = [call | {"index": index} for index, call in enumerate(value)]
        elif key != "tool_calls":
            delta[key] = value
    return {key: value for key, value in delta.items() if value}


def event(data: object, name: str | None = None) -> bytes:
    """Return one server-sent event."""
    line = b"data: " + msgspec.json.encode(data) + b"\n\n"
    return line if name is None else f"event: {name}\n".encode() + line
