"""A limit on spending that spans requests and restarts, and begins anew each hour, day or month."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from thinkroom.calls.spend import Hold, SpendLimit
from thinkroom.core.amount import Amount, parse_amount
from thinkroom.core.call import Usage
from thinkroom.core.errors import InputError, SpendReached
from thinkroom.core.price import Price
from thinkroom.server.spend_book import SpendBook

PERIODS = {"hour": "%Y-%m-%dT%H", "day": "%Y-%m-%d", "month": "%Y-%m"}
"""How each is named. They are those of the calendar, in UTC."""
BOOK_NAME = "spend.db"
AHEAD = 0.005
"""The share of the limit that is booked ahead, so that few calls wait for the file. Twice that is given back."""
ROUNDING = 1e-9
"""Sums of floats may miss by this share of a hold."""


class _BookedHold(Hold, frozen=True):
    account: str


class RenewingLimit(SpendLimit):
    """Books each call's worst case before it is sent, so that neither a kill nor a second server can pass the limit.

    Args:
        typed: As in `20usd/day`. With no period, it holds until the server stops.
        folder: Where the count is kept.
    """

    limit: Amount

    def __init__(self, typed: str | float, folder: Path) -> None:
        amount, has_period, period = str(typed).partition("/")
        self.period = period.strip().lower()
        if has_period and self.period not in PERIODS:
            raise InputError(f"--spend is {typed!r}. Give it for an hour, a day or a month, as in 20usd/day.")
        super().__init__(parse_amount(amount, "--spend"))
        self._book = SpendBook(folder.absolute() / BOOK_NAME if has_period else None)
        self._ahead = AHEAD * self.limit.value
        self._credit: defaultdict[str, float] = defaultdict(float)
        """By account: what this server has booked, and no call has claimed."""
        self._holds: list[float] = []
        self._hold_released = asyncio.Event()
        self._booking = asyncio.Lock()

    def __str__(self) -> str:
        return f"{self.limit} each {self.period} (UTC)" if self.period else f"{self.limit} until the server stops"

    def for_scope(self) -> SpendLimit:
        return self

    async def reserve(
        self, label: str, price: Price | None, prompt: Callable[[], int], cap: int, may_shrink: bool
    ) -> Hold:
        """Book a call's worst case. No cap is shrunk to fit, as the caller would get a reply that is cut off."""
        worst_case = self.worst_case(label, price, prompt)
        while True:
            async with self._booking:
                hold = _BookedHold(worst_case(cap), cap, self._current_account())
                hold_released = self._hold_released
                if await self._cover(hold):
                    self._credit[hold.account] -= hold.amount
                    self._holds.append(hold.amount)
                    return hold
                in_flight = sum(self._holds)
                left_at_best = self.limit.value - await self.used() + in_flight
            if not hold_released.is_set() and (not in_flight or hold.amount > left_at_best):
                raise SpendReached(f"The next call could pass this server's limit of {self}.")
            await hold_released.wait()  # calls in flight mostly cost less than their holds; smaller ones pass meanwhile

    def settle(self, hold: Hold | None, usage: Usage, usd: float | None) -> None:
        assert isinstance(hold, _BookedHold)
        cost = usd if self.limit.unit == "usd" else usage.total
        if cost is not None:
            self._credit[hold.account] += hold.amount - cost
        if not 0 <= self._credit[hold.account] <= 2 * self._ahead:
            self._give_back(hold.account)
        self._holds.remove(hold.amount)
        self._hold_released.set()
        self._hold_released = asyncio.Event()

    async def used(self) -> float:
        """Return what this period has used, with the worst case of the calls in flight."""
        account = self._current_account()
        credit = self._credit[account]
        return await self._book.spent(account) - credit

    async def close(self) -> None:
        """Give back what was booked ahead."""
        for account in self._credit:
            self._give_back(account)
        await self._book.close()

    async def _cover(self, hold: _BookedHold) -> bool:
        """Say whether there is credit for a hold, once as much has been booked as it needs and the limit allows."""
        while (lacking := hold.amount - self._credit[hold.account]) > ROUNDING * hold.amount:
            for amount in (lacking + self._ahead, lacking):
                if await self._book.take(hold.account, amount, self.limit.value):
                    self._credit[hold.account] += amount
                    break
            else:
                return False
        return True

    def _give_back(self, account: str) -> None:
        """Settle an account's credit with the book. It is a debt where a call was billed more than its worst case."""
        self._book.correct(account, -self._credit[account])
        self._credit[account] = 0.0

    def _current_account(self) -> str:
        return f"{self.limit.unit} {time.strftime(PERIODS.get(self.period, ''), time.gmtime(time.time()))}"
