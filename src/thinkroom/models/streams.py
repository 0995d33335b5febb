"""Replies that are passed on as they are written. A piece is a chunk in OpenAI's format, whoever the provider is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from thinkroom.core.call import Listener
from thinkroom.models.base import CallError
from thinkroom.models.remote import read_json


class Relay:
    """Hands one attempt's pieces to a listener."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.has_begun = False

    def send(self, chunk: dict[str, Any]) -> None:
        """Pass a chunk on. Raises CallError if nobody listens any more, which ends the call."""
        self.has_begun = True
        if not self._listener(chunk):
            raise CallError("lost", "the caller hung up")

    def send_text(self, text: str | None) -> None:
        """Pass some text on, if there is any."""
        if text:
            self.send(text_chunk(text))


@contextmanager
def relaying(listener: Listener) -> Iterator[Relay]:
    """Give an attempt its relay. One that fails after it has begun is final, or its listener would hear it twice."""
    relay = Relay(listener)
    try:
        yield relay
    except CallError as error:
        if not relay.has_begun:
            raise
        broken = CallError("lost", f"the reply broke off: {error}")
        broken.is_final = True
        raise broken from None


def text_chunk(text: str) -> dict[str, Any]:
    """Return the chunk that adds some text to a reply."""
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": None}]}


def event_in(line: bytes) -> dict[str, Any]:
    """Return the JSON in a line of server-sent events. It is empty for any other line, and for the closing mark."""
    data = line.removeprefix(b"data:").strip()
    if not line.startswith(b"data:") or data in (b"", b"[DONE]"):
        return {}
    return dict(read_json(data))
