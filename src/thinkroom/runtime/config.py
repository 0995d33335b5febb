"""thinkroom.toml: short names for models, and prices."""

import os
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions.content import read_bytes
from thinkroom.questions.text import decode

NAME = "thinkroom.toml"
_LARGEST = 1_000_000


class _Price(Struct, forbid_unknown_fields=True):
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class _Config(Struct, forbid_unknown_fields=True):
    models: dict[str, str | dict[str, str | int | float]] = {}
    prices: dict[str, _Price] = {}


def spelled_out(model: str) -> str:
    """The model with the file's settings under its own. The file can change nothing but the price of a full name."""
    path = os.environ.get("THINKROOM_CONFIG") or NAME
    if path == NAME and not Path(path).is_file():
        return model
    config, (head, *own) = _read(path), model.split(",")
    head, settings = head.strip(), []
    if "/" not in head:
        if head not in config.models:
            raise InputError(
                f"{path} has no model {head!r}. Write provider/name, or one of: {', '.join(config.models)}."
            )
        entry = config.models[head]
        table = dict({"model": entry} if isinstance(entry, str) else entry)
        if "model" not in table:
            raise InputError(f'{path}: [models.{head}] needs model = "provider/name".')
        head, *settings = str(table.pop("model")).split(",")
        settings += [f"{key}={value}" for key, value in table.items()]
    if (price := config.prices.get(head)) and not any(pair.strip().startswith("price_") for pair in settings + own):
        rates = zip(("in", "out", "cache_read", "cache_write"), msgspec.structs.astuple(price), strict=True)
        settings += [f"price_{name}={rate}" for name, rate in rates if rate is not None]
    given = {pair.partition("=")[0].strip() for pair in own}
    return ",".join([head, *(pair for pair in settings if pair.partition("=")[0].strip() not in given), *own])


def _read(path: str) -> _Config:
    if len(text := decode(path, read_bytes(path))) > _LARGEST:
        raise InputError(f"{path} is over the limit of {_LARGEST:,} characters.")
    try:
        return msgspec.convert(tomllib.loads(text), _Config)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).replace('$.', '')}. It takes [models] and [prices].") from None
