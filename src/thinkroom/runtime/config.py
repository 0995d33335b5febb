"""thinkroom.toml: short names for models, and prices."""

import json
import math
import os
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from thinkroom.core.errors import InputError
from thinkroom.core.price import Rates
from thinkroom.models.settings import split_settings
from thinkroom.questions.content import read_bytes
from thinkroom.questions.text import decode

NAME = "thinkroom.toml"
_LARGEST = 1_000_000
"""In characters: room for thousands of models, and a quick refusal of a wrong file."""


class _Price(Struct, forbid_unknown_fields=True):
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class _Config(Struct, forbid_unknown_fields=True):
    models: dict[str, str | dict[str, str | int | float | dict[str, Any]]] = {}
    prices: dict[str, _Price] = {}


def spelled_out(model: str) -> str:
    """Return a model's full name, with the file's settings under those that were typed after it.

    A short name is looked up in [models]. Of a full name, the file can change nothing but the price.
    """
    path = _path()
    if path is None:
        return model
    config = _read(path)
    name, *typed = split_settings(model)
    name = name.strip()
    from_file: list[str] = []
    if "/" not in name:
        name, *from_file = _look_up(name, config, path)
    if not any(_key(setting).startswith("price_") for setting in from_file + typed):
        from_file += _price_settings(config.prices.get(name))
    typed_keys = {_key(setting) for setting in typed}
    kept = [setting for setting in from_file if _key(setting) not in typed_keys]
    return ",".join([name, *kept, *typed])


def given_prices() -> dict[str, Rates]:
    """Return the rates under [prices], by the model's full name."""
    path = _path()
    rates = {}
    for name, price in (_read(path).prices if path else {}).items():
        cache_read = price.input if price.cache_read is None else price.cache_read
        cache_write = price.input if price.cache_write is None else price.cache_write
        rates[name] = Rates(price.input, price.output, cache_read, cache_write)
        if not all(0 <= rate < math.inf for rate in astuple(rates[name])):
            raise InputError(f"{path}: each price of {name} must be 0 or more, in dollars per million tokens.")
    return rates


def _path() -> str | None:
    """Return the file that the environment names, or else the one in this folder if there is one."""
    path = os.environ.get("THINKROOM_CONFIG") or NAME
    return None if path == NAME and not Path(path).is_file() else path


def _look_up(short_name: str, config: _Config, path: str) -> list[str]:
    """Return the full name that a short one stands for, followed by its settings."""
    if short_name not in config.models:
        known = ", ".join(config.models)
        raise InputError(f"{path} has no model {short_name!r}. Write provider/name, or one of: {known}.")
    entry = config.models[short_name]
    if isinstance(entry, str):
        return split_settings(entry)
    if "model" not in entry:
        raise InputError(f'{path}: [models.{short_name}] needs model = "provider/name".')
    settings = [f"{key}={_as_typed(value)}" for key, value in entry.items() if key != "model"]
    return [*split_settings(str(entry["model"])), *settings]


def _as_typed(value: object) -> object:
    return json.dumps(value, default=str) if isinstance(value, dict) else value


def _price_settings(price: _Price | None) -> list[str]:
    if price is None:
        return []
    rates = {"in": price.input, "out": price.output, "cache_read": price.cache_read, "cache_write": price.cache_write}
    return [f"price_{name}={rate}" for name, rate in rates.items() if rate is not None]


def _key(setting: str) -> str:
    return setting.partition("=")[0].strip()


def _read(path: str) -> _Config:
    text = decode(path, read_bytes(path))
    if len(text) > _LARGEST:
        raise InputError(f"{path} is over the limit of {_LARGEST:,} characters.")
    try:
        return msgspec.convert(tomllib.loads(text), _Config)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).replace('$.', '')}. It takes [models] and [prices].") from None
