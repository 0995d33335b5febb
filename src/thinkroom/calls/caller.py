"""Paid calls to one model: reserve, send, store, and retry what is worth retrying."""

import asyncio
import copy
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from msgspec.structs import replace

from thinkroom.calls.connection import Connection
from thinkroom.calls.failures import FAILED_PROMPTS, FailureStreak
from thinkroom.calls.flights import Flight
from thinkroom.calls.ledger import Ledger, Slot
from thinkroom.calls.retries import LONGEST_RETRY_AFTER, wait_before_retry
from thinkroom.calls.spend import Hold, Meter, SpendLimit
from thinkroom.calls.validator import passed_cap, with_possible_usage
from thinkroom.core.call import NOTHING, Reply, Request, Usage
from thinkroom.core.errors import ThinkroomError
from thinkroom.core.room import MIN_ROOM
from thinkroom.core.words import well_formed
from thinkroom.models import CallError


class ModelCaller:
    """Pays one model on behalf of one scope. After a fatal error it sends nothing more; other scopes go on."""

    def __init__(
        self, connection: Connection, ledger: Ledger, spend: SpendLimit, meter: Meter, warn: Callable[[str], None]
    ) -> None:
        self.connection = connection
        self.model = connection.model
        self.sizer = copy.copy(connection.sizer)
        self.ledger = ledger
        self.spend = spend
        self.meter = meter
        self.warn = warn
        self.streak = FailureStreak()
        self._was_reached = False
        self._fatal: ThinkroomError | None = None

    @property
    def must_learn_first(self) -> bool:
        """Whether there is a limit on spending, and no call has yet shown how the server bills."""
        return self.spend.limit is not None and not self.connection.habits.are_known

    def cost(self, usage: Usage, discount: float = 1.0) -> float | None:
        """Return the dollars that this usage costs, or None where the usage or the price is unknown."""
        price = self.connection.price
        usd = price.of(usage) if price else None
        return None if usd is None else usd * discount

    async def buy(self, slot: Slot, request: Request, flight: Flight, may_shrink: bool) -> Reply:
        """Return the model's reply, or one marked `failed`. Raises where no later call could do better.

        With `may_shrink`, the call may get a lower cap than it asks for, to fit what is left of the limit on spending.
        """
        answers_at_start = self.streak.answers
        await self.connection.prepare()
        await self.ledger.require_writable()
        attempt = 0
        waited = 0.0
        began = time.perf_counter()
        while True:
            attempt += 1
            alone = self.connection.habits.one_at_a_time() if self.must_learn_first else nullcontext()
            async with self.connection.limiter.turn(), alone:
                started = time.perf_counter()
                try:
                    return await self._attempt(slot, request, flight, may_shrink)
                except CallError as error:
                    waited += time.perf_counter() - started
                    wait = self.wait_or_give_up(error, attempt, time.perf_counter() - began)
                    if wait is None or not flight.waiters:
                        self.streak.add_failure(slot.prompt, error, answers_at_start)
                        return self._failed(request, error, waited)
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
        prompt = partial(self.connection.habits.most_input, request)
        price = self.connection.price
        discounted = price.times(discount) if price else None
        return await self.spend.reserve(self.model.label, discounted, prompt, request.cap or 0, may_shrink)

    def received(self, reply: Reply) -> Reply:
        """Return a new reply as it is to be stored: with text that can be written, and counts that can be true."""
        return with_possible_usage(replace(reply, text=well_formed(reply.text)), self.model, self.warn)

    def learn_from(self, request: Request, usage: Usage) -> None:
        """Note a call's bill, before its hold is let go. One that no hold could have foreseen stops the scope."""
        if self.spend.limit is None:
            return
        self.connection.habits.learn(request, usage)
        if passed_cap(usage.output, request.cap):
            self.stop("it ignores the cap, so --spend cannot be kept. Try its cap_field= setting")

    def stop(self, cause: str) -> ThinkroomError:
        """Refuse every later call in this scope, and return the error that says why."""
        self._fatal = self._fatal or ThinkroomError(f"{self.model.label}: {cause}. Stored calls are kept.")
        return self._fatal

    async def _attempt(self, slot: Slot, request: Request, flight: Flight, may_shrink: bool) -> Reply:
        """Make one attempt at a call, and meter and store its reply."""
        if may_shrink and self.spend.limit:
            has_failed_so = await self.ledger.was_cut_short(slot)  # a low cap has failed this call once already
            may_shrink = self.model.is_only_cut_by(MIN_ROOM) and not has_failed_so
        hold = await self.reserve(request, may_shrink)
        flight.is_sent = True
        reply = await self._send(slot, request, hold)

        # A reply that ended by itself under a shrunken cap is just what the full cap would have given.
        starved = hold.cap != request.cap and reply.finish == "length"
        reply = replace(reply, cap=hold.cap if starved else request.cap)
        usd = self.cost(reply.usage)
        self.meter.add(reply.usage.total, usd)
        await self.ledger.store(slot, self.model, request, reply, usd)

        if self._fatal and passed_cap(reply.usage.output, hold.cap):
            raise self._fatal
        self.connection.limiter.succeeded()
        self._was_reached = self.connection.was_reached = True
        self.streak.add_answer()
        if starved:
            raise self.spend.stop(request.cap or 0)
        return reply

    async def _send(self, slot: Slot, request: Request, hold: Hold) -> Reply:
        """Send the request and time it. Whatever happens, its hold is settled."""
        usage = NOTHING
        sent = replace(request, cap=hold.cap)
        started = time.perf_counter()
        try:
            if self._fatal:  # it may have come while this call waited for its hold
                raise self._fatal
            reply = self.received(await self._complete(sent))
            usage = reply.usage
            self.learn_from(sent, usage)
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

    async def _complete(self, request: Request) -> Reply:
        """Return the model's reply. An SDK only times out on silence, and some servers send spaces while they wait."""
        seconds = self.model.seconds_allowed(request.cap or 0)
        try:
            async with asyncio.timeout(seconds):
                return await self.model.complete(request)
        except TimeoutError:
            raise CallError("lost", "no whole reply came in time; raise the setting timeout=") from None
        except CallError as error:
            if cut_off := error.as_cut_off(request.cap):
                return cut_off
            raise

    def wait_or_give_up(self, error: CallError, attempt: int, seconds: float) -> float | None:
        """Return the seconds to wait before a retry, or None to fail this call. Raises to stop the whole scope.

        `seconds` have passed since the call began. A command goes by attempts alone, as nobody waits for one reply.
        """
        never_reached = error.fault == "unreachable" and not self._was_reached and attempt > 1
        if error.fault == "fatal" or never_reached:
            raise self.stop(str(error))
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise self.stop(f"it asks for a wait of {error.retry_after:,.0f} s ({error}). Run the command again then")

        wait = wait_before_retry(error, attempt)
        if wait is not None and error.fault == "rate_limit":
            self.connection.limiter.rate_limited(wait)
        return wait

    def _failed(self, request: Request, error: CallError, seconds: float) -> Reply:
        """Return the reply to a call that was given up, unless so many have failed that the scope must stop."""
        if self.streak.is_too_long:
            raise self.stop(f"{FAILED_PROMPTS} questions failed in a row, the last with: {error}")
        failed = Reply(finish="failed", usage=NOTHING, cap=request.cap, error=str(error), seconds=seconds)
        return replace(failed, fault=error.fault, retry_after=error.retry_after)
