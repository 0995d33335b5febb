"""How fast one model is called: a limit on calls in flight that backs off, and the waits between retries."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from thinkroom.models import CallError

ATTEMPTS = {"rate_limit": 10, "server": 5, "unreachable": 5, "lost": 3}
FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
LONGEST_RETRY_AFTER = 600.0


def wait_before_retry(error: CallError, attempt: int) -> float | None:
    """Seconds to wait after the given failed attempt (from 1), or None to give up."""
    if attempt >= ATTEMPTS.get(error.fault, 1):
        return None
    if error.retry_after is not None:
        return error.retry_after
    return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** (attempt - 1)) * random.uniform(0.5, 1)


class Pace:
    """Halves the calls in flight at a rate limit, and adds one back for each full round that succeeds."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.allowed = float(most)
        self._flying = 0
        self._quiet_until = 0.0
        self._queue = asyncio.Lock()
        self._landed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._queue:
            while (quiet := self._quiet_until - time.monotonic()) > 0 or self._flying >= int(self.allowed):
                self._landed.clear()
                await (asyncio.sleep(quiet) if quiet > 0 else self._landed.wait())
            self._flying += 1
        try:
            yield
        finally:
            self._flying -= 1
            self._landed.set()

    def succeeded(self) -> None:
        self.allowed = min(self.most, self.allowed + 1 / self.allowed)

    def limited(self, wait: float) -> None:
        now = time.monotonic()
        if now >= self._quiet_until:  # the calls that were in flight together report one limit, not many
            self.allowed = max(1.0, min(self.allowed, self._flying) / 2)
        self._quiet_until = max(self._quiet_until, now + wait)
