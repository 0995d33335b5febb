"""What a runtime keeps for one model from one command or request to the next."""

import asyncio
from functools import cached_property

from thinkroom.calls.habits import ServerHabits
from thinkroom.calls.ledger import Ledger
from thinkroom.calls.limiter import AdaptiveLimiter
from thinkroom.calls.prices import price_of
from thinkroom.calls.prompt_size import PromptSizer
from thinkroom.core.price import Price
from thinkroom.models import Model


class Connection:
    """A model with its open client, its limit on calls in flight, its price, and what is known of how it counts."""

    def __init__(self, model: Model, concurrency: int | None) -> None:
        self.model = model
        self.limiter = AdaptiveLimiter(concurrency or model.concurrency)
        self.price_warnings: list[str] = []
        self.sizer = PromptSizer(model)
        """What the ledger had shown of the server's counts when the connection was opened. Scopes copy it."""
        self.habits = ServerHabits(model)
        self.was_reached = False
        """Whether any call has been answered."""
        self._is_open = False
        self._is_prepared = False
        self._starting = asyncio.Lock()

    @cached_property
    def price(self) -> Price | None:
        """The model's price, or None where it is unknown."""
        return price_of(self.model, self.price_warnings.append)

    async def open(self, ledger: Ledger, window: int | None) -> None:
        """Load what is needed before a call can be sized and costed. It contacts no provider, and needs no key."""
        if self._is_open:
            return
        async with self._starting:
            if self._is_open:
                return
            await asyncio.to_thread(lambda: self.price)
            if window and self.model.counts_exactly:
                await asyncio.to_thread(self.model.prepare)
            elif window and not self.model.is_recorded:
                # Start from what earlier commands learnt. Else the caps would rise, and miss the stored calls.
                for messages, counted in await ledger.prompt_sizes(self.model):
                    self.sizer.learn(messages, counted)
            self._is_open = True

    async def prepare(self) -> None:
        """Load what is needed before a call can be sent."""
        if self._is_prepared:
            return
        async with self._starting:
            if not self._is_prepared:
                await asyncio.to_thread(self.model.prepare)
                self._is_prepared = True
