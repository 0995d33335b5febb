"""From the models that a user names to open models, with their base URLs and prices."""

import re
from collections.abc import Sequence

from thinkroom.core.errors import InputError
from thinkroom.models import Model, ModelLike, is_named, open_model
from thinkroom.models.settings import parse_settings
from thinkroom.runtime.config import spelled_out
from thinkroom.runtime.options import SharedOptions


def open_models(options: SharedOptions) -> list[Model]:
    """Return the models of `-m`, in order. Nothing is contacted yet."""
    models = [open_named(model, options.base_url) for model in options.named_models]
    return with_prices(models, options.prices)


def open_named(model: ModelLike | Model, base_url: str | None) -> Model:
    """Return one model. Its name may be a short one from thinkroom.toml."""
    if isinstance(model, Model):
        return model
    return open_model(spelled_out(model) if isinstance(model, str) else model, base_url)


def open_planned(label: str, base_url: str | None) -> Model:
    """Return a model by its name in a plan. A base URL that is given replaces its own."""
    if not is_named(label):
        raise InputError(f"The plan was made from {label}, which cannot be called. Name a model with -m.")
    return open_model(re.sub(",base_url=[^,]*", "", label) if base_url else label, base_url)


def with_prices(models: list[Model], prices: Sequence[str]) -> list[Model]:
    """Give the models the prices of `--price IN/OUT`, in order, and return them."""
    if models and prices and len(prices) != len(models):
        raise InputError(f"There are {len(prices)} --price for {len(models)} models. Give one for each, in order.")
    for model, price in zip(models, prices, strict=False):
        read, _, written = price.partition("/")
        given = parse_settings([f"price_in={read}", f"price_out={written}"], f"--price {price} (as in 0.25/2)")
        model.set_price(given.price_in, given.price_out)
    return models
