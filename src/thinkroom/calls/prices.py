"""A model's price."""

from thinkroom.core.errors import InputError
from thinkroom.core.price import Price, Rates
from thinkroom.models import Model


def price_of(model: Model) -> Price | None:
    """None where the price is unknown."""
    given = model.settings
    if given.price_in is None and given.price_out is None:
        return None
    if given.price_in is None or given.price_out is None:
        raise InputError(f"{model.label}: give both price_in and price_out, in dollars per million tokens.")
    read, write = (given.price_in if p is None else p for p in (given.price_cache_read, given.price_cache_write))
    return Price(Rates(given.price_in, given.price_out, read, write))
