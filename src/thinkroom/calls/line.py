"""Paid calls to one model: reserve, send, store, and retry what is worth retrying."""

import asyncio
from collections.abc import Callable
from functools import cached_property

import msgspec

from thinkroom.calls.ledger import Ledger
from thinkroom.calls.pace import LONGEST_RETRY_AFTER, Pace, wait_before_retry
from thinkroom.calls.prices import price_of
from thinkroom.calls.spend import Hold, Meter, Spend
from thinkroom.calls.watch import Watch
from thinkroom.core.call import NOTHING, Reply, Request, Usage
from thinkroom.core.errors import ThinkroomError
from thinkroom.core.price import Price
from thinkroom.models import CallError, Model

FAILED_PROMPTS = 8
"""So many different prompts failing in a row is the model's fault, not the questions'."""


class Line:
    def __init__(
        self, model: Model, ledger: Ledger, spend: Spend, meter: Meter, concurrency: int, warn: Callable[[str], None]
    ) -> None:
        self.model, self.ledger, self.spend, self.meter = model, ledger, spend, meter
        self.watch = Watch(model, warn)
        self.pace = Pace(concurrency)
        self._answered = False
        self._failing: set[bytes] = set()
        self._fatal: ThinkroomError | None = None

    @cached_property
    def price(self) -> Price | None:
        return price_of(self.model, self.watch.warn)

    def cost(self, usage: Usage, discount: float = 1.0) -> float | None:
        usd = self.price.of(usage) if self.price else None
        return usd and usd * discount

    async def buy(self, key: bytes, request: Request, may_shrink: bool) -> Reply:
        """The reply, or one marked `failed`. Raises where no later call could do better."""
        attempt = 0
        while True:
            attempt += 1
            async with self.pace.slot():
                try:
                    return await self._attempt(key, request, may_shrink)
                except CallError as error:
                    wait = self._wait_or_give_up(key, error, attempt)
                    if wait is None:
                        return Reply(finish="failed", usage=NOTHING, cap=request.cap, error=str(error))
                except ThinkroomError as error:
                    self._fatal = error
                    raise
            await asyncio.sleep(wait)

    async def reserve(self, request: Request, may_shrink: bool = False, discount: float = 1.0) -> Hold:
        if self._fatal:
            raise self._fatal
        prompt = self.watch.most_prompt_tokens(request) if self.spend.limit else 0
        price = self.price.times(discount) if self.price and discount != 1 else self.price
        return await self.spend.reserve(self.model.label, price, prompt, request.cap or 0, may_shrink)

    async def _attempt(self, key: bytes, request: Request, may_shrink: bool) -> Reply:
        may_shrink = may_shrink and bool(self.spend.limit) and not self.ledger.was_cut_short(key, request.sample)
        hold = await self.reserve(request, may_shrink)
        usage: Usage = NOTHING
        try:
            if self._fatal:
                raise self._fatal
            reply = await self.model.complete(msgspec.structs.replace(request, cap=hold.cap))
            usage = reply.usage
        except CallError as error:
            if error.fault == "lost":
                usage = Usage()
                self.meter.lost += 1
                self.ledger.store(key, self.model, request, Reply(finish="failed", cap=hold.cap), None)
            raise
        finally:
            self.spend.settle(hold, usage, self.cost(usage))
        usd = self.cost(usage)
        starved = hold.cap != request.cap and reply.finish == "length"
        reply = msgspec.structs.replace(reply, cap=hold.cap if starved else request.cap)
        self.ledger.store(key, self.model, request, reply, usd)
        self.meter.add(usage.total, usd)
        if self.spend.limit and (usage.output or 0) > hold.cap + 1:
            raise self.stop("it ignores the cap, so --spend cannot be kept. Try its cap_field= setting")
        self.pace.succeeded()
        self._answered = True
        self._failing.clear()
        if starved:
            raise self.spend.stop(request.cap or 0)
        return reply

    def _wait_or_give_up(self, key: bytes, error: CallError, attempt: int) -> float | None:
        if error.fault == "fatal" or (error.fault == "unreachable" and not self._answered and attempt > 1):
            raise self.stop(str(error))
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise self.stop(f"it asks for a wait of {error.retry_after:,.0f} s ({error}). Run the command again then")
        wait = wait_before_retry(error, attempt)
        if wait is not None and error.fault == "rate_limit":
            self.pace.limited(wait)
        # Once the model has answered, a call that it rejects says something about the question alone.
        if wait is None and not (self._answered and error.fault in ("rejected", "overflow")):
            self._failing.add(key)
            if len(self._failing) >= FAILED_PROMPTS:
                raise self.stop(f"{FAILED_PROMPTS} questions failed in a row, the last with: {error}")
        return wait

    def stop(self, cause: str) -> ThinkroomError:
        self._fatal = self._fatal or ThinkroomError(f"{self.model.label}: {cause}. Stored calls are kept.")
        return self._fatal
