"""What has been spent, and the limit that spending may not pass."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import Struct

from thinkroom.core.amount import Amount
from thinkroom.core.call import Usage
from thinkroom.core.errors import InputError, SpendReached
from thinkroom.core.price import Price
from thinkroom.core.room import MIN_ROOM
from thinkroom.core.unknowns import total

TINY_LIMIT = 200
"""A limit of fewer tokens than this was probably meant as dollars."""


@dataclass
class Meter:
    """Running totals of calls. A total is None once any call's part of it is unknown."""

    calls: int = 0
    reused: int = 0
    """Calls that the ledger served, for nothing."""
    tokens: int | None = 0
    usd: float | None = 0.0
    lost: int = 0
    """Attempts that gave no reply but may have been billed. They are in neither total."""
    parent: "Meter | None" = field(default=None, repr=False)
    """A meter that counts all that this one does: a scope's meter feeds its runtime's."""

    def add(self, tokens: int | None, usd: float | None) -> None:
        """Count one paid call."""
        self.calls += 1
        self.tokens = total([self.tokens, tokens])
        self.usd = total([self.usd, usd])
        if self.parent:
            self.parent.add(tokens, usd)

    def add_reused(self) -> None:
        """Count one call that the ledger served."""
        self.reused += 1
        if self.parent:
            self.parent.add_reused()

    def add_lost(self) -> None:
        """Count one attempt that may have been billed."""
        self.lost += 1
        if self.parent:
            self.parent.add_lost()


class Hold(Struct, frozen=True):
    """The worst case of one call, set aside while it is in flight."""

    amount: float
    cap: int
    """The cap that the call may have, which is lower than it asked for where little is left."""


@dataclass
class _Account:
    """What all the scopes under one limit have used, and have set aside."""

    used: float = 0.0
    assumed: float = 0.0
    """The part of `used` that is the worst case of calls whose cost is unknown."""
    holds: list[float] = field(default_factory=list)
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    hold_released: asyncio.Event = field(default_factory=asyncio.Event)


class SpendLimit:
    """Reserves each call's worst case before it is sent, so that no mix of calls in flight can pass the limit."""

    def __init__(self, limit: Amount | None, account: _Account | None = None) -> None:
        self.limit = limit
        self._account = account or _Account()
        self._reached = False

    def for_scope(self) -> "SpendLimit":
        """Return the same limit for one scope. A call that does not fit stops that scope, and smaller ones go on."""
        return SpendLimit(self.limit, self._account)

    async def reserve(
        self, label: str, price: Price | None, prompt: Callable[[], int], cap: int, may_shrink: bool
    ) -> Hold:
        """Wait, in turn, until a call with this cap fits, and set its worst case aside.

        `prompt` gives its input tokens. That figure may rise during the wait, as other calls' bills come in.
        With `may_shrink`, a last call gets whatever cap is left. Raises SpendReached where the call can never fit.
        """
        limit = self.limit
        if limit is None:
            return Hold(0, cap)
        worst = self.worst_case(label, price, prompt)
        async with self._account.queue:
            while not self._reached:
                left = limit.value - self._account.used - sum(self._account.holds)
                hold = Hold(worst(cap), cap)
                if hold.amount <= left:
                    self._account.holds.append(hold.amount)
                    return hold
                if self._account.holds:  # calls in flight mostly cost less than their holds
                    self._account.hold_released.clear()
                    await self._account.hold_released.wait()
                elif may_shrink and worst(MIN_ROOM) <= left:
                    per_token = worst(1) - worst(0)
                    cap = min(cap - 1, int((left - worst(0)) / per_token))
                else:
                    break
            raise self.stop(cap)

    def require_price(self, label: str, price: Price | None) -> None:
        """Raise InputError if the limit is in money, and the model of this name has no price."""
        if self.limit and self.limit.unit == "usd" and price is None:
            raise InputError(f"--spend is in money, but {label} has no known price. Add ,price_in=…,price_out=… to it.")

    def worst_case(self, label: str, price: Price | None, prompt: Callable[[], int]) -> Callable[[int], float]:
        """Return the function that gives the most that a call can cost under a cap, in the limit's unit."""
        self.require_price(label, price)
        if price and self.limit and self.limit.unit == "usd":
            return lambda cap: price.worst(prompt(), cap)
        return lambda cap: prompt() + cap

    def settle(self, hold: Hold | None, usage: Usage, usd: float | None) -> None:
        """Replace a hold by what the call cost. Where that is unknown, the worst case stands.

        A call in a batch that an earlier command submitted has no hold.
        """
        if self.limit is None:
            return
        cost = usd if self.limit.unit == "usd" else usage.total
        if cost is not None:
            self._account.used += cost
        elif hold:
            self._account.used += hold.amount
            self._account.assumed += hold.amount
        if hold:
            self._account.holds.remove(hold.amount)
        self._account.hold_released.set()

    def warnings(self) -> list[str]:
        """Return what must be said if the limit was passed, or if some calls' cost is not known."""
        limit = self.limit
        if limit is None:
            return []
        warnings = []
        billed = self._account.used - self._account.assumed
        if billed > limit.value:
            warnings.append(
                f"--spend {limit} was passed by {Amount(billed - limit.value, limit.unit)}, "
                "as the server billed more than a call's prompt and cap."
            )
        if self._account.assumed:
            warnings.append(
                f"--spend {limit} cannot be checked, as the cost of some calls is unknown. They were counted at their "
                f"prompts plus their caps, {Amount(self._account.assumed, limit.unit)} in all, and may have cost more."
            )
        return warnings

    def stop(self, cap: int) -> SpendReached:
        """Refuse every later call of this scope, and return the error that says so."""
        self._reached = True
        message = (
            f"Stopped at --spend {self.limit}: the next call, with its cap of {cap:,}, could pass it. "
            "Run the command again, with a limit that has room for such a call; stored calls are free."
        )
        if self.limit and self.limit.unit == "tokens" and self.limit.value < TINY_LIMIT:
            message += " For dollars, write 2usd."
        return SpendReached(message)
