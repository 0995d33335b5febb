"""Paid calls to one model: reserve, send, store, and retry what is worth retrying."""

import asyncio
import copy
import time

from msgspec.structs import replace

from thinkroom.calls.connection import Connection
from thinkroom.calls.flights import Flight
from thinkroom.calls.ledger import Ledger, Slot
from thinkroom.calls.retries import LONGEST_RETRY_AFTER, wait_before_retry
from thinkroom.calls.spend import Hold, Meter, SpendLimit
from thinkroom.calls.validator import passed_cap
from thinkroom.core.call import NOTHING, Reply, Request, Usage
from thinkroom.core.errors import ThinkroomError
from thinkroom.models import CallError

FAILED_PROMPTS = 8
"""So many different prompts failing in a row is the model's fault, not the questions'."""


class ModelCaller:
    """Pays one model on behalf of one scope. After a fatal error it sends nothing more; other scopes go on."""

    def __init__(self, connection: Connection, ledger: Ledger, spend: SpendLimit, meter: Meter) -> None:
        self.connection = connection
        self.model = connection.model
        self.sizer = copy.copy(connection.sizer)
        self.ledger = ledger
        self.spend = spend
        self.meter = meter
        self._has_answered = False
        self._failing_prompts: set[bytes] = set()
        self._fatal: ThinkroomError | None = None

    def cost(self, usage: Usage, discount: float = 1.0) -> float | None:
        """Return the dollars that this usage costs, or None where the usage or the price is unknown."""
        price = self.connection.price
        usd = price.of(usage) if price else None
        return None if usd is None else usd * discount

    async def buy(self, slot: Slot, request: Request, flight: Flight, may_shrink: bool) -> Reply:
        """Return the model's reply, or one marked `failed`. Raises where no later call could do better.

        With `may_shrink`, the call may get a lower cap than it asks for, to fit what is left of the limit on spending.
        """
        await self.connection.prepare()
        attempt = 0
        while True:
            attempt += 1
            async with self.connection.limiter.turn():
                try:
                    return await self._attempt(slot, request, flight, may_shrink)
                except CallError as error:
                    wait = self._wait_or_give_up(slot, error, attempt)
                    if wait is None or not flight.waiters:
                        return Reply(finish="failed", usage=NOTHING, cap=request.cap, error=str(error))
                except ThinkroomError as error:
                    self._fatal = error
                    raise
            flight.is_sent = False
            await asyncio.sleep(wait)

    async def reserve(self, request: Request, may_shrink: bool = False, discount: float = 1.0) -> Hold:
        """Set the request's worst case aside from the limit on spending."""
        if self._fatal:
            raise self._fatal
        if self.spend.limit is None:
            return Hold(0, request.cap or 0)
        prompt = self.sizer.most_tokens(request.counted)
        price = self.connection.price
        discounted = price.times(discount) if price else None
        return await self.spend.reserve(self.model.label, discounted, prompt, request.cap or 0, may_shrink)

    def stop(self, cause: str) -> ThinkroomError:
        """Refuse every later call in this scope, and return the error that says why."""
        self._fatal = self._fatal or ThinkroomError(f"{self.model.label}: {cause}. Stored calls are kept.")
        return self._fatal

    async def _attempt(self, slot: Slot, request: Request, flight: Flight, may_shrink: bool) -> Reply:
        """Make one attempt at a call, and meter and store its reply."""
        if may_shrink and self.spend.limit:
            may_shrink = not await self.ledger.was_cut_short(slot)  # a low cap has failed this call once already
        hold = await self.reserve(request, may_shrink)
        flight.is_sent = True
        reply = await self._send(slot, request, hold)

        # A reply that ended by itself under a shrunken cap is just what the full cap would have given.
        starved = hold.cap != request.cap and reply.finish == "length"
        reply = replace(reply, cap=hold.cap if starved else request.cap)
        usd = self.cost(reply.usage)
        self.meter.add(reply.usage.total, usd)
        await self.ledger.store(slot, self.model, request, reply, usd)

        if self.spend.limit and passed_cap(reply.usage.output, hold.cap):
            raise self.stop("it ignores the cap, so --spend cannot be kept. Try its cap_field= setting")
        self.connection.limiter.succeeded()
        self._has_answered = True
        self._failing_prompts.clear()
        if starved:
            raise self.spend.stop(request.cap or 0)
        return reply

    async def _send(self, slot: Slot, request: Request, hold: Hold) -> Reply:
        """Send the request and time it. Whatever happens, its hold is settled."""
        usage = NOTHING
        started = time.perf_counter()
        try:
            if self._fatal:  # it may have come while this call waited for its hold
                raise self._fatal
            reply = await self.model.complete(replace(request, cap=hold.cap))
            usage = reply.usage
            return replace(reply, seconds=time.perf_counter() - started)
        except (CallError, asyncio.CancelledError) as error:
            may_be_billed = not isinstance(error, CallError) or error.fault == "lost"
            if may_be_billed:
                usage = Usage()
                self.meter.add_lost()
                lost = Reply(finish="failed", cap=hold.cap, seconds=time.perf_counter() - started)
                await self.ledger.store(slot, self.model, request, lost, None)
            raise
        finally:
            self.spend.settle(hold, usage, self.cost(usage))

    def _wait_or_give_up(self, slot: Slot, error: CallError, attempt: int) -> float | None:
        """Return the seconds to wait before a retry, or None to fail this call. Raises to stop the whole scope."""
        never_reached = error.fault == "unreachable" and not self._has_answered and attempt > 1
        if error.fault == "fatal" or never_reached:
            raise self.stop(str(error))
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise self.stop(f"it asks for a wait of {error.retry_after:,.0f} s ({error}). Run the command again then")

        wait = wait_before_retry(error, attempt)
        if wait is not None:
            if error.fault == "rate_limit":
                self.connection.limiter.rate_limited(wait)
            return wait

        # Once the model has answered, a call that it rejects says something about the question alone.
        if not (self._has_answered and error.fault in ("rejected", "overflow")):
            self._failing_prompts.add(slot.prompt)
        if len(self._failing_prompts) >= FAILED_PROMPTS:
            raise self.stop(f"{FAILED_PROMPTS} questions failed in a row, the last with: {error}")
        return None
