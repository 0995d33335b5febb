"""What tokens cost in money."""

from msgspec import Struct
from msgspec.structs import astuple

from thinkroom.core.call import Usage


class Rates(Struct, frozen=True):
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float


class Price(Struct, frozen=True):
    """What one model charges."""

    rates: Rates
    tiers: tuple[tuple[int, Rates], ...] = ()
    """Other rates for whole calls whose prompt is longer than a number of tokens, in rising order."""

    def at(self, prompt_tokens: float) -> Rates:
        """Return the rates for a call whose prompt has this many tokens."""
        for start, rates in reversed(self.tiers):
            if prompt_tokens > start:
                return rates
        return self.rates

    def times(self, factor: float) -> "Price":
        """Return this price with every rate multiplied, as for a discount."""

        def scaled(rates: Rates) -> Rates:
            return Rates(*(factor * rate for rate in astuple(rates)))

        return Price(scaled(self.rates), tuple((start, scaled(rates)) for start, rates in self.tiers))

    def of(self, usage: Usage) -> float | None:
        """Return the dollars that a call cost, or None where its usage is unknown."""
        if usage.input is None or usage.output is None:
            return None
        rates = self.at(usage.input)
        uncached = max(0, usage.input - usage.cache_read - usage.cache_write)
        cached = usage.cache_read * rates.cache_read + usage.cache_write * rates.cache_write
        return (uncached * rates.input + cached + usage.output * rates.output) / 1e6

    def worst(self, prompt_tokens: int, cap: int) -> float:
        """Return the most dollars that a call can cost: nothing is read from a cache, and it runs to its cap."""
        rates = self.at(prompt_tokens)
        return (prompt_tokens * max(rates.input, rates.cache_write) + cap * rates.output) / 1e6
