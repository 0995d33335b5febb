"""A model's price: the user's own, else the list price that the genai-prices package holds offline."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from thinkroom.core.errors import InputError
from thinkroom.core.price import Price, Rates
from thinkroom.models import Model

BATCH_DISCOUNT = 0.5
"""OpenAI, Anthropic and Google all charge half for a call in a batch."""


def price_of(model: Model, warn: Callable[[str], None]) -> Price | None:
    """Return the model's price, or None where it is unknown. `warn` is told of a list price that may not apply."""
    given = model.settings
    if given.price_in is None and given.price_out is None:
        return _list_price(model, warn) if model.has_list_price else None
    if given.price_in is None or given.price_out is None:
        raise InputError(f"{model.label}: give both price_in and price_out, in dollars per million tokens.")
    cache_read = given.price_in if given.price_cache_read is None else given.price_cache_read
    cache_write = given.price_in if given.price_cache_write is None else given.price_cache_write
    return Price(Rates(given.price_in, given.price_out, cache_read, cache_write))


def _list_price(model: Model, warn: Callable[[str], None]) -> Price | None:
    """Look the model up by its server's address, and failing that by its provider."""
    from genai_prices import Usage, calc_price

    with suppress(LookupError):
        return _converted(calc_price(Usage(), model.name, provider_api_url=model.shown_address).model_price)
    with suppress(LookupError):
        price = _converted(calc_price(Usage(), model.name, provider_id=model.provider).model_price)
        if price and not model.official:
            warn(f"{model.name} is costed at {model.provider}'s list price. If your server's differs, give --price.")
        return price
    return None


def _converted(listed: Any) -> Price | None:
    """Turn a price of genai-prices into ours. There, each rate is a number, or a base with tiers of its own."""
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    input_rate, output_rate, *cache_rates = (vars(listed).get(name) for name in names)
    if input_rate is None or output_rate is None:
        return None
    listed_rates = [input_rate, output_rate, *(input_rate if rate is None else rate for rate in cache_rates)]

    def rates_from(prompt_tokens: int) -> Rates:
        return Rates(*(rate_from(rate, prompt_tokens) for rate in listed_rates))

    starts = sorted({tier.start for rate in listed_rates for tier in getattr(rate, "tiers", ())})
    return Price(rates_from(0), tuple((start, rates_from(start)) for start in starts))


def rate_from(rate: Any, prompt_tokens: int) -> float:
    """Return the rate of the highest tier that starts at or below this size of prompt."""
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= prompt_tokens]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
