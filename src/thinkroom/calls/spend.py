"""What a command has spent, and the limit that it may not pass."""

import asyncio

from msgspec import Struct

from thinkroom.core.amount import Amount
from thinkroom.core.call import Usage
from thinkroom.core.errors import InputError, SpendReached
from thinkroom.core.price import Price

SMALLEST_CAP = 32


class Meter(Struct):
    """The running totals of a command. A total is None once any call's part of it is unknown."""

    calls: int = 0
    reused: int = 0
    tokens: int | None = 0
    usd: float | None = 0.0
    lost: int = 0
    """Attempts that gave no reply but may have been billed. They are in neither total."""

    def add(self, tokens: int | None, usd: float | None) -> None:
        self.calls += 1
        self.tokens = None if tokens is None or self.tokens is None else self.tokens + tokens
        self.usd = None if usd is None or self.usd is None else self.usd + usd


class Hold(Struct, frozen=True):
    """The worst case of one call, set aside while it is in flight."""

    amount: float
    cap: int


class Spend:
    """Reserves each call's worst case before it is sent, so that no mix of calls in flight can pass the limit."""

    def __init__(self, limit: Amount | None) -> None:
        self.limit = limit
        self.reached = False
        self._used = 0.0
        self._holds: list[float] = []
        self._queue = asyncio.Lock()
        self._released = asyncio.Event()

    async def reserve(self, label: str, price: Price | None, prompt: int, cap: int, may_shrink: bool) -> Hold:
        """Wait, in turn, until the call fits. With `may_shrink`, a last call gets whatever cap is left."""
        if self.limit is None:
            return Hold(0, cap)
        if self.limit.unit == "usd" and price is None:
            raise InputError(f"--spend is in money, but {label} has no known price. Add ,price_in=…,price_out=… to it.")

        def worst(cap: int) -> float:
            return price.worst(prompt, cap) if price and self.limit and self.limit.unit == "usd" else prompt + cap

        async with self._queue:
            while not self.reached and (left := self.limit.value - self._used - sum(self._holds)) < worst(cap):
                if self._holds:
                    self._released.clear()
                    await self._released.wait()
                elif may_shrink and left >= worst(SMALLEST_CAP):
                    cap = min(cap - 1, int((left - worst(0)) / (worst(1) - worst(0))))
                else:
                    self.reached = True
            if self.reached:
                raise self.stop(cap)
            self._holds.append(worst(cap))
            return Hold(worst(cap), cap)

    def settle(self, hold: Hold | None, usage: Usage, usd: float | None) -> None:
        """Replace a hold by what the call cost. Where that is unknown, the worst case stands.

        A call in a batch that an earlier command submitted has no hold.
        """
        if self.limit is None:
            return
        cost = usd if self.limit.unit == "usd" else usage.total
        self._used += (hold.amount if hold else 0) if cost is None else cost
        if hold:
            self._holds.remove(hold.amount)
        self._released.set()

    def stop(self, cap: int) -> SpendReached:
        self.reached = True
        tiny = self.limit is not None and self.limit.unit == "tokens" and self.limit.value < 200
        return SpendReached(
            f"Stopped at --spend {self.limit}: the next call, with its cap of {cap:,}, could pass it. "
            "Run the command again, with a limit that has room for such a call; stored calls are free."
            + " For dollars, write 2usd."
            * tiny
        )
