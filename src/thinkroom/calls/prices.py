"""A model's price: the user's own, else the list price that the genai-prices package holds offline."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from thinkroom.core.errors import InputError
from thinkroom.core.price import Price, Rates
from thinkroom.models import Model
from thinkroom.models.batching import Batching


def price_of(model: Model, warn: Callable[[str], None]) -> Price | None:
    """None where the price is unknown."""
    given = model.settings
    if given.price_in is None and given.price_out is None:
        return _listed(model, warn) if isinstance(model, Batching) else None
    if given.price_in is None or given.price_out is None:
        raise InputError(f"{model.label}: give both price_in and price_out, in dollars per million tokens.")
    read, write = (given.price_in if p is None else p for p in (given.price_cache_read, given.price_cache_write))
    return Price(Rates(given.price_in, given.price_out, read, write))


def _listed(model: Batching, warn: Callable[[str], None]) -> Price | None:
    from genai_prices import Usage, calc_price

    with suppress(LookupError):
        return _price(calc_price(Usage(), model.name, provider_api_url=model.endpoint).model_price)
    with suppress(LookupError):
        price = _price(calc_price(Usage(), model.name, provider_id=model.provider).model_price)
        if price and not model.official:
            warn(f"{model.name} is costed at {model.provider}'s list price. If your server's differs, give --price.")
        return price
    return None


def _price(listed: Any) -> Price | None:
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    prices = [vars(listed).get(name) for name in names]
    if prices[0] is None or prices[1] is None:
        return None

    def rates(above: int) -> Rates:
        def rate(price: Any) -> float:
            passed = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
            return float(passed[-1] if passed else getattr(price, "base", price))

        return Rates(*(rate(prices[0] if price is None else price) for price in prices))

    starts = sorted({tier.start for price in prices for tier in getattr(price, "tiers", ())})
    return Price(rates(0), tuple((start, rates(start)) for start in starts))
