"""The calls that have been asked for and not yet answered."""

import asyncio


class Backlog:
    """Counts them, so that new work can wait while there are many. Each holds about 10 KB until it is answered."""

    def __init__(self) -> None:
        self._calls = 0
        self._has_shrunk = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()
        """Only the first in line is woken for each answer, which saves a good deal of CPU."""

    def add(self, calls: int) -> None:
        """Count calls that were just asked for."""
        self._calls += calls

    def remove_one(self) -> None:
        """Count a call as answered, or as failed."""
        self._calls -= 1
        self._has_shrunk.set()

    async def wait_until_at_most(self, calls: float) -> None:
        """Return once no more than so many calls are waiting."""
        async with self._one_at_a_time:
            while self._calls > calls:
                self._has_shrunk.clear()
                await self._has_shrunk.wait()
