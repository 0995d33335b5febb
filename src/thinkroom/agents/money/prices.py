"""The rates of a logged call: the user's own, else the list price on its day, which genai-prices holds offline."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from thinkroom.calls.prices import rate_from
from thinkroom.core.price import Rates

SECONDS_PER_DAY = 86_400
_BEDROCK_NAME = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere)\.")
"""How a name on Amazon Bedrock begins, as in `us.anthropic.claude-sonnet-4-20250514-v1:0`."""
_RATE_NAMES = ("input_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok", "output_mtok")
"""What genai-prices calls each of `TokenRates`."""


class TokenRates(NamedTuple):
    """Dollars per million tokens of each kind."""

    fresh: float
    cache_read: float
    cache_write: float
    hour_cache_write: float
    output: float


class ModelPrice(NamedTuple):
    """What one model charged on one day."""

    provider: str
    name: str
    """The model's name in the table of prices."""
    tiers: tuple[tuple[int, TokenRates], ...]
    """The rates for a whole call whose prompt is longer than so many tokens, in rising order from 0."""
    window: int | None = None
    """The most tokens that its context holds, if that is listed."""


def day_of(seconds: float | None) -> int:
    """Return the days since 1970 at a logged time. A call with no time, or an impossible one, is priced as today's."""
    now = time.time()
    if seconds is None or not 0 <= seconds <= now:
        seconds = now
    return int(seconds // SECONDS_PER_DAY)


def own_prices(given: Mapping[str, Rates]) -> dict[str, ModelPrice]:
    """Return the user's prices under each name that a log may use: with the provider, and without."""
    prices = {}
    for full_name, rates in given.items():
        token_rates = TokenRates(rates.input, rates.cache_read, rates.cache_write, rates.cache_write, rates.output)
        name = full_name.split("/", 1)[-1]
        prices[full_name] = prices[name] = ModelPrice("given", name, ((0, token_rates),))
    return prices


@cache
def list_price(model: str, speed: str | None, day: int) -> ModelPrice | None:
    """Return the price of a model as a log names it, or None if that, or its price at this speed, is not listed."""
    from genai_prices import Usage, calc_price  # slow to import, and some logs name no model

    provider, name = _provider_and_name(model)
    if provider is None and ":" in name:  # a tag such as `:8b` marks a copy on the user's own machine
        return None
    noon = datetime.fromtimestamp((day + 0.5) * SECONDS_PER_DAY, UTC)
    try:
        found = calc_price(Usage(), name, provider_id=provider, genai_request_timestamp=noon)
    except LookupError:
        return None
    listed = found.model_price
    if speed:
        listed = found.model.get_prices(noon, {"speed": speed, "service_tier": speed})
        if vars(listed) == vars(found.model_price):
            return None
    tiers = _tiers(listed)
    return ModelPrice(found.provider.id, found.model.id, tiers, found.model.context_window) if tiers else None


def _provider_and_name(model: str) -> tuple[str | None, str]:
    """Split a name such as `openai/gpt-4o`. With no provider, the table tells it from the name."""
    model = model.removeprefix("models/")  # Gemini's API writes this before its names
    if _BEDROCK_NAME.match(model):
        return "aws", model
    provider, slash, name = model.partition("/")
    return (provider, name) if slash else (None, model)


def _tiers(listed: Any) -> tuple[tuple[int, TokenRates], ...]:
    """Return the tiers of a listed price, or none if it lacks input or output. Each rate there has its own tiers."""
    fresh, cache_read, cache_write, hour_cache_write, output = (vars(listed).get(name) for name in _RATE_NAMES)
    if fresh is None or output is None:
        return ()
    cache_read = fresh if cache_read is None else cache_read
    cache_write = fresh if cache_write is None else cache_write
    hour_cache_write = cache_write if hour_cache_write is None else hour_cache_write
    rates = (fresh, cache_read, cache_write, hour_cache_write, output)
    starts = sorted({0, *(tier.start for rate in rates for tier in getattr(rate, "tiers", ()))})
    return tuple((start, TokenRates(*(rate_from(rate, start) for rate in rates))) for start in starts)
