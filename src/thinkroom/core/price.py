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
    rates: Rates
    tiers: tuple[tuple[int, Rates], ...] = ()
    """Other rates for whole calls whose prompt is longer than a number of tokens, in rising order."""

    def at(self, prompt_tokens: float) -> Rates:
        return next((rates for start, rates in reversed(self.tiers) if prompt_tokens > start), self.rates)

    def times(self, factor: float) -> "Price":
        def scaled(rates: Rates) -> Rates:
            return Rates(*(factor * rate for rate in astuple(rates)))

        return Price(scaled(self.rates), tuple((start, scaled(rates)) for start, rates in self.tiers))

    def of(self, usage: Usage) -> float | None:
        if usage.input is None or usage.output is None:
            return None
        rates = self.at(usage.input)
        uncached = max(0, usage.input - usage.cache_read - usage.cache_write)
        cached = usage.cache_read * rates.cache_read + usage.cache_write * rates.cache_write
        return (uncached * rates.input + cached + usage.output * rates.output) / 1e6

    def worst(self, prompt_tokens: int, cap: int) -> float:
        rates = self.at(prompt_tokens)
        return (prompt_tokens * max(rates.input, rates.cache_write) + cap * rates.output) / 1e6
