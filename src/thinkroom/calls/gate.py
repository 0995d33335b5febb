"""The way to every model. A call is fitted to the window, looked up in the ledger, and only then paid for."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from thinkroom.calls.batch import DISCOUNT, Batches
from thinkroom.calls.batch_book import Slot
from thinkroom.calls.ledger import Ledger, prompt_key
from thinkroom.calls.line import Line
from thinkroom.calls.spend import Meter, Spend
from thinkroom.core.amount import Amount
from thinkroom.core.call import NOTHING, Message, Reply, Request, Usage
from thinkroom.core.errors import InputError, SpendReached
from thinkroom.core.price import Price
from thinkroom.core.room import MIN_ROOM
from thinkroom.models import Model, Replay
from thinkroom.models.batching import Batching

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int, Meter], None]
"""Told the name of the work, the items done, the items in all, and the totals so far."""


class Gate:
    """Serves one command. In a dry run nothing is sent: each call is taken to run to its cap, and is metered so."""

    def __init__(
        self,
        ledger: Path | None = None,
        *,
        window: int | None = None,
        spend: Amount | None = None,
        concurrency: int | None = None,
        dry_run: bool = False,
        batch: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.ledger = Ledger(None if dry_run and ledger and not ledger.exists() else ledger)
        self.window, self.concurrency, self.dry_run, self.batch = window, concurrency, dry_run, batch
        self.spend = Spend(spend)
        self.meter = Meter()
        self.warnings: list[str] = []
        self.stopped: SpendReached | None = None
        self._progress = progress
        self._status = ("", 0, 0)
        self._lines: dict[Model, Line] = {}
        self._batches: dict[Model, Batches] = {}
        self._flights: dict[Slot, asyncio.Task[Reply]] = {}
        self._planned: dict[tuple[bytes, int], Reply] = {}

    async def __aenter__(self) -> "Gate":
        return self

    async def __aexit__(self, *_: object) -> None:
        flights = [*self._flights.values(), *(task for batches in self._batches.values() for task in batches.tasks())]
        for flight in flights:
            flight.cancel()
        await asyncio.gather(*flights, return_exceptions=True)
        for model, line in self._lines.items():
            line.watch.conclude()
            await model.close()
        self.ledger.close()

    async def calls(self, asked: Sequence[tuple[Model, Request]]) -> list[Reply]:
        """Replies to requests that go out together."""
        replies = [model.replay(request, self.window) for model, request in asked if isinstance(model, Replay)]
        return replies or await together(self._call(self.line(model), request) for model, request in asked)

    def room(self, model: Model, messages: tuple[Message, ...]) -> int | None:
        """The output tokens that the window leaves after a prompt."""
        return self.window and self.window - self.line(model).watch.prompt_tokens(Request(messages))

    async def each(
        self,
        name: str,
        items: Sequence[T],
        work: Callable[[T], Awaitable[R]],
        models: Sequence[Model],
        of: tuple[int, int] | None = None,
    ) -> list[R]:
        """Work through the items, a few at a time. Those that the limit on spending left unfinished are left out.

        For progress, `of` gives the items done before and the items in all, where these are part of a longer job.
        """
        before, total = of or (0, len(items))
        results: dict[int, R] = {}
        queue = iter(enumerate(items))

        async def worker() -> None:
            for index, item in queue:
                try:
                    results[index] = await work(item)
                except SpendReached as stop:
                    self.stopped = stop
                except Exception:
                    list(queue)  # the other workers finish what they hold, and take no more
                    raise
                self._report(name, before + len(results), total)

        self._report(name, before, total)
        widths = [self.line(model).pace.most for model in models if not isinstance(model, Replay)]
        await together(
            worker() for _ in range(len(items) if self.batch and widths else min(len(items), sum(widths) or 1))
        )
        return [results[index] for index in sorted(results)]

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def line(self, model: Model) -> Line:
        if model not in self._lines:
            width = self.concurrency or model.concurrency
            self._lines[model] = Line(model, self.ledger, self.spend, self.meter, width, self.warn)
            if self.window and not model.counts_exactly and not isinstance(model, Replay):
                for request, counted in self.ledger.prompt_sizes(model):  # else caps would rise, and miss the ledger
                    self._lines[model].watch.learn(request, counted)
            if isinstance(model, Batching):
                self._batches[model] = Batches(self._lines[model], model)
            elif self.batch and not isinstance(model, Replay):
                raise InputError(f"{model.label} has no batch API. Leave out --batch.")
        return self._lines[model]

    def price(self, model: Model) -> Price | None:
        """What this command pays the model."""
        price = self.line(model).price
        return price.times(DISCOUNT) if price and self.batch else price

    async def _call(self, line: Line, asked: Request) -> Reply:
        cap = asked.cap or line.model.default_cap
        if (room := self.room(line.model, asked.messages)) is not None:
            if room < min(cap, MIN_ROOM):
                if self.dry_run and self.window and asked.question is None:  # real messages may be short enough
                    self.meter.add(self.window, line.cost(Usage(0, self.window)))
                    return Reply(finish="length", usage=NOTHING)
                return Reply(finish="no_room", usage=NOTHING)
            cap = min(cap, room)
        request = msgspec.structs.replace(asked, cap=cap, window=self.window)
        key = prompt_key(line.model, request)
        if reply := self.ledger.find(key, request.sample, cap):
            self.meter.reused += 1
        elif self.dry_run:
            return self._plan(line, key, request, cap)
        else:
            slot = (key, request.sample, cap)
            if slot not in self._flights:  # else the same question stands twice in the file
                batches = self._batches.get(line.model)
                if batches and (self.batch or batches.holds(slot)):
                    purchase = batches.buy(slot, request)
                    if not self.batch:
                        self.warn("Some calls were in a batch that is paid for already, so this command waited for it.")
                else:
                    purchase = line.buy(key, request, may_shrink=asked.cap is None)
                self._flights[slot] = asyncio.create_task(purchase)
                self._flights[slot].add_done_callback(lambda _: self._flights.pop(slot))
            reply = await self._flights[slot]
            self._report(*self._status)
        reply = line.watch.check(request, reply, self.window)
        if reply.finish == "cut_input" and not self.dry_run:
            self.ledger.mark_cut_input(key, request.sample)
        return reply

    def _plan(self, line: Line, key: bytes, request: Request, cap: int) -> Reply:
        reply = self._planned.get((key, request.sample))
        if reply is None or (reply.cap or 0) < cap:
            usage = Usage(line.watch.prompt_tokens(request), cap)
            reply = self._planned[key, request.sample] = Reply(_filler(cap), "length", usage, cap)
            self.meter.add(usage.total, line.cost(usage, DISCOUNT if self.batch else 1.0))
        return reply.within(cap)

    def _report(self, name: str, done: int, total: int) -> None:
        self._status = (name, done, total)
        if self._progress and not self.dry_run:
            self._progress(name, done, total, self.meter)


@functools.lru_cache(maxsize=16)
def _filler(tokens: int) -> str:
    return " an" * tokens


async def together(work: Iterable[Awaitable[R]]) -> list[R]:
    """Like gather, but an error waits for the other calls: they are paid for, and must be stored."""
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, SpendReached))
    return [result for result in results if not isinstance(result, BaseException)]
