"""The calls in flight. Each is a task of its own, so that it does not end with whoever asked for it first."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, NamedTuple, TypeVar

from thinkroom.core.call import Reply

T = TypeVar("T")


class Fetched(NamedTuple):
    """A reply, and whether the ledger had it already."""

    reply: Reply
    was_stored: bool


class Flight:
    """One call, for which any number of callers wait."""

    task: asyncio.Task[Fetched]

    def __init__(self, key: Hashable, payer: object) -> None:
        self.key = key
        self.payer = payer
        """Who started it. Its cost, and any error about spending, are theirs."""
        self.waiters = 0
        self.is_sent = False
        """Whether the provider may bill it by now."""


class Flights:
    """Lets callers who want the same call share it.

    When the last of them is cancelled, a call that was not yet sent is dropped. One that was sent is paid for either
    way, so it goes on until it is metered and stored.
    """

    def __init__(self) -> None:
        self._flights: dict[Hashable, Flight] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    def join(self, key: Hashable, payer: object, fetch: Callable[[Flight], Coroutine[Any, Any, Fetched]]) -> Flight:
        """Return the flight with this key, which `fetch` starts if there is none."""
        if key not in self._flights:
            flight = self._flights[key] = Flight(key, payer)
            flight.task = self.start(self._fly(flight, fetch))
        return self._flights[key]

    async def wait(self, flight: Flight) -> Fetched:
        """Return what a flight fetches. Cancelling this wait disturbs no other."""
        flight.waiters += 1
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiters -= 1
            if not flight.waiters and not flight.is_sent:
                self._forget(flight)
                flight.task.cancel()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run work in the background, until it ends or `close` is called."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def close(self, grace: float) -> None:
        """Give the calls in flight so many seconds to end, and cancel the rest."""
        if self._tasks and grace:
            await asyncio.wait(self._tasks, timeout=grace)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _fly(self, flight: Flight, fetch: Callable[[Flight], Coroutine[Any, Any, Fetched]]) -> Fetched:
        try:
            return await fetch(flight)
        finally:
            self._forget(flight)

    def _forget(self, flight: Flight) -> None:
        if self._flights.get(flight.key) is flight:
            del self._flights[flight.key]

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # whoever still waits gets the error; asyncio need not log it for those who left
