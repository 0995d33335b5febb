"""A limit on one model's calls in flight, which backs off when the provider asks."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class AdaptiveLimiter:
    """Halves the calls in flight at a rate limit, and adds one back for each full round that succeeds."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._allowed = float(most)
        self._in_flight = 0
        self._paused_until = 0.0
        self._queue = asyncio.Lock()
        self._call_ended = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait, in order of arrival, until one more call may be in flight. It counts as such within the block."""
        async with self._queue:
            await self._until_there_is_room()
            self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._call_ended.set()

    def succeeded(self) -> None:
        """Note that a call was answered."""
        self._allowed = min(self.most, self._allowed + 1 / self._allowed)

    def rate_limited(self, wait: float) -> None:
        """Note that a call met a rate limit, and send nothing for `wait` seconds."""
        now = time.monotonic()
        if now >= self._paused_until:  # the calls that were in flight together report one limit, not many
            self._allowed = max(1.0, min(self._allowed, self._in_flight) / 2)
        self._paused_until = max(self._paused_until, now + wait)

    async def _until_there_is_room(self) -> None:
        while True:
            pause = self._paused_until - time.monotonic()
            if pause > 0:
                await asyncio.sleep(pause)
            elif self._in_flight >= int(self._allowed):
                self._call_ended.clear()
                await self._call_ended.wait()
            else:
                return
