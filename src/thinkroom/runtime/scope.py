"""A scope: one command or one request, with its own spending, warnings and fatal errors."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Generic, TypeVar

from thinkroom.calls.caller import ModelCaller
from thinkroom.calls.database import Database, is_private
from thinkroom.calls.gate import CallMode, Gate
from thinkroom.calls.ledger import Ledger
from thinkroom.calls.marks import Mark, store_marks
from thinkroom.calls.prices import BATCH_DISCOUNT
from thinkroom.calls.spend import Meter, SpendLimit
from thinkroom.core.amount import parse_tokens
from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import SpendReached, ThinkroomError
from thinkroom.core.price import Price
from thinkroom.core.result import Billed, Bound
from thinkroom.models import Model
from thinkroom.models.function import CALLERS_LOOP
from thinkroom.runtime.backlog import Backlog
from thinkroom.runtime.options import Progress, SharedOptions
from thinkroom.runtime.runtime import Runtime

T = TypeVar("T")
R = TypeVar("R")
B = TypeVar("B", bound=Billed)

BACKLOG_DEPTH = 4
"""No item is begun while so many calls wait for each that can fly. That keeps the models busy, and memory small."""


class Scope:
    """Makes calls on a runtime, and keeps count of them. A `spend` or a `ledger` takes the place of the runtime's."""

    caller_class = ModelCaller
    """It decides how long a failing call is tried for."""

    def __init__(
        self,
        runtime: Runtime,
        mode: CallMode,
        progress: Progress | None = None,
        spend: SpendLimit | None = None,
        ledger: Ledger | None = None,
    ) -> None:
        self.runtime = runtime
        self.mode = mode
        self.meter = Meter(parent=runtime.meter)
        self.warnings: list[str] = []
        self.stopped: SpendReached | None = None
        """Set once the limit on spending has left an item of `each` unfinished."""
        self._spend = spend or runtime.spend.for_scope()
        self._progress = progress
        self._status = ("", 0, 0)
        self._gates: dict[Model, Gate] = {}
        self._backlog = Backlog()
        database = runtime.database
        if database is None and mode.batch:  # a batch hands its replies over through a database
            database = Database(None)
        self._ledger = ledger or Ledger(database, runtime.sources)

    @property
    def dry_run(self) -> bool:
        """Whether calls are only counted, and not sent."""
        return self.mode.dry_run

    @property
    def keeps_marks(self) -> bool:
        """Whether there is a file in which `mark` can note anything."""
        return bool(self.runtime.database and self.runtime.database.is_kept and not self.dry_run)

    async def calls(self, asked: Sequence[tuple[Model, Request]]) -> list[Reply]:
        """Return the replies to requests that go out together."""
        if all(model.is_recorded for model, _ in asked):  # these cost nothing and never wait, so they need no gate
            return [model.replay(request, self.mode.window) for model, request in asked]
        self._backlog.add(len(asked))
        return await together(self.call(model, request) for model, request in asked)

    async def mark(self, marks: Sequence[Mark]) -> None:
        """Note in the ledger how these drafts were graded and verified, for `ledger --samples` to export."""
        if self.runtime.database and self.keeps_marks:
            await store_marks(self.runtime.database, marks, self.mode.window)

    async def room(self, model: Model, request: Request) -> int | None:
        """Return the output tokens that the window leaves after a prompt, or None where there is no window."""
        gate = await self._gate(model)
        return gate.room(request)

    async def price(self, model: Model) -> Price | None:
        """Return what this scope pays the model, or None where that is unknown."""
        await self._gate(model)
        price = self.runtime.connection(model).price
        return price.times(BATCH_DISCOUNT) if price and self.mode.batch else price

    def warn(self, warning: str) -> None:
        """Add a warning to the result, once."""
        if warning not in self.warnings:
            self.warnings.append(warning)

    async def each(
        self,
        name: str,
        items: Sequence[T],
        work: Callable[[T], Awaitable[R]],
        models: Sequence[Model],
        of: tuple[int, int] | None = None,
    ) -> list[R]:
        """Return the result of the work on each item, in order. See `stream`."""
        results: list[R] = []
        await self.stream(name, items, work, models, results.append, of)
        return results

    async def stream(
        self,
        name: str,
        items: Sequence[T],
        work: Callable[[T], Awaitable[R]],
        models: Sequence[Model],
        take: Callable[[R], None],
        of: tuple[int, int] | None = None,
    ) -> None:
        """Work on as many items at a time as keeps the models busy, and hand each result to `take`, in order.

        Items that the limit on spending left unfinished are passed over. `name` is shown with the progress, and `of`
        gives the items done before and the items in all, where these are part of a longer job.
        """
        done, total = of or (0, len(items))
        waiting = iter(enumerate(items))
        in_order = _InOrder(take)
        self.report(name, done, total)
        workers = await self._workers_for(models, len(items))
        most_waiting = math.inf if self.mode.batch else BACKLOG_DEPTH * self._most_in_flight(models)

        async def worker() -> None:
            nonlocal done
            await self._backlog.wait_until_at_most(most_waiting)
            for index, item in waiting:
                try:
                    in_order.put(index, [await work(item)])
                    done += 1
                except SpendReached as stop:
                    self.stopped = stop
                    in_order.put(index, [])
                except Exception:
                    list(waiting)  # the other workers finish what they hold, and take no more
                    raise
                self.report(name, done, total)
                await asyncio.sleep(0)  # a replay never waits, and would keep the event loop to itself
                await self._backlog.wait_until_at_most(most_waiting)

        await together(worker() for _ in range(workers))

    def billed(self, result: B) -> B:
        """Enter this scope's spending and warnings in a result, and return it."""
        meter = self.meter
        result.reused_calls = meter.reused
        if self.dry_run:
            result.dry_run = Bound(meter.calls, meter.tokens, meter.usd)
            bodies = (
                gate.first_request.as_body(model.label) for model, gate in self._gates.items() if gate.first_request
            )
            result.first_request = next(bodies, None)
        else:
            result.billed_calls = meter.calls
            result.billed_tokens = meter.tokens
            result.billed_usd = meter.usd
        result.stopped = str(self.stopped) if self.stopped else None
        for gate in self._gates.values():
            gate.validator.conclude()
        result.warnings = [*self._spend.warnings(), *self.warnings, *lost_attempts_warning(meter), *result.warnings]
        return result

    async def call(self, model: Model, request: Request) -> Reply:
        """Return the reply to one of the requests of `calls`."""
        try:
            gate = await self._gate(model)
            reply = await gate.call(request)
        finally:
            self._backlog.remove_one()
        self.report(*self._status)
        return reply

    async def _gate(self, model: Model) -> Gate:
        if model in self._gates:
            return self._gates[model]
        connection = self.runtime.connection(model)
        await connection.open(self._ledger, self.mode.window)
        for warning in connection.price_warnings:
            self.warn(warning)
        if model.caveat and self.runtime.database and self.runtime.database.is_kept:
            self.warn(model.caveat)
        caller = self.caller_class(connection, self._ledger, self._spend, self.meter, self.warn)
        return self._gates.setdefault(model, Gate(caller, self.runtime.flights, self.mode))

    async def _workers_for(self, models: Sequence[Model], items: int) -> int:
        """Return how many items to work on at a time."""
        live = [model for model in models if not model.is_recorded]
        if not live:
            return 1
        for model in live:
            await self._gate(model)  # a model that cannot be used is refused before any other is paid
        if self.mode.batch:  # a batch takes a whole round at once
            return items
        return min(items, self._most_in_flight(live))

    def _most_in_flight(self, models: Sequence[Model]) -> int:
        """Return how many calls the models can have in flight together."""
        return sum(self.runtime.connection(model).limiter.most for model in models if not model.is_recorded)

    def report(self, name: str, done: int, total: int) -> None:
        """Tell the user how far the work with this name has got."""
        self._status = (name, done, total)
        if self._progress and not self.dry_run:
            self._progress(name, done, total, self.meter)


class _InOrder(Generic[R]):
    """Hands on results in the order of their items, whatever the order in which they come."""

    def __init__(self, take: Callable[[R], None]) -> None:
        self._take = take
        self._early: dict[int, list[R]] = {}
        self._next = 0

    def put(self, index: int, results: list[R]) -> None:
        """Note an item's result, or an empty list for an item that has none."""
        self._early[index] = results
        while self._next in self._early:
            for result in self._early.pop(self._next):
                self._take(result)
            self._next += 1


async def together(work: Iterable[Awaitable[R]]) -> list[R]:
    """Like `asyncio.gather`, but an error waits for the other work, whose calls are paid for and must be stored."""
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:  # a real failure says more than the limit on spending does
        raise next((error for error in errors if not isinstance(error, SpendReached)), errors[0])
    return [result for result in results if not isinstance(result, BaseException)]


def lost_attempts_warning(meter: Meter) -> list[str]:
    """Return the warning about attempts that may have been billed, or nothing where there were none."""
    if not meter.lost:
        return []
    return [f"{meter.lost} attempts gave no reply but may have been billed; the totals leave them out."]


def call_mode(options: SharedOptions) -> CallMode:
    """Return how the options say that calls are to be made."""
    window = None if options.window is None else parse_tokens(options.window, "--window")
    return CallMode(window=window, batch=options.batch, dry_run=options.dry_run)


@asynccontextmanager
async def command_scope(options: SharedOptions, read: Sequence[Path] = ()) -> AsyncIterator[Scope]:
    """Give one command a scope, on a runtime that ends with it.

    With no ledger file, calls are stored in memory, since a command's later steps reuse those of its earlier ones.
    `read` are the ledgers that its questions came from. Their replies are reused, and their text stays private.
    """
    path = None if options.ledger is None else Path(options.ledger)
    database = Database(path, read_only=options.dry_run, is_private=any(map(is_private, read)))
    runtime = Runtime(database, options.concurrency, options.spend)
    runtime.sources = [Database(each, read_only=True) for each in read if not path or each.resolve() != path.resolve()]
    outer_loop = CALLERS_LOOP.set(None)  # a command's calls are made on its caller's own loop
    try:
        yield Scope(runtime, call_mode(options), options.progress)
    except ThinkroomError as error:  # there will be no result to say what became of the limit
        error.args = (" ".join([str(error), *runtime.spend.warnings()]),)
        raise
    finally:
        CALLERS_LOOP.reset(outer_loop)
        await runtime.close()
