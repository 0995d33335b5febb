"""Passing the embedded model's reply on as it is written."""

import asyncio
from collections.abc import Callable

from thinkroom.core.call import Listener
from thinkroom.models.streams import text_chunk

_HALF_A_CHARACTER = "\ufffd"
"""What a tokenizer gives for the first bytes of a character whose other bytes are in the next token."""


class TokenStream:
    """Takes tokens on the engine's thread, and gives their text to a listener on the event loop that made it."""

    def __init__(self, listener: Listener, decode: Callable[[list[int]], str]) -> None:
        self._listener = listener
        self._decode = decode
        self._loop = asyncio.get_running_loop()
        self._tokens: list[int] = []
        self._sent = 0
        """In characters."""
        self.is_wanted = True

    def add(self, token: int) -> bool:
        """Take the next token, and say whether any more are wanted."""
        self._tokens.append(token)
        text = self._decode(self._tokens).rstrip(_HALF_A_CHARACTER)
        if len(text) > self._sent:
            self._loop.call_soon_threadsafe(self._send, text[self._sent :])
            self._sent = len(text)
        return self.is_wanted

    def _send(self, text: str) -> None:
        self.is_wanted = self._listener(text_chunk(text))
