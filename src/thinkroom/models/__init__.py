"""Models: one file per provider, all behind `Model`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import msgspec

from thinkroom.core.errors import InputError
from thinkroom.models.base import CallError, Model
from thinkroom.models.function import Function
from thinkroom.models.settings import parse_settings, split_settings

__all__ = ["CallError", "Model", "ModelLike", "is_named", "open_model"]

ModelLike = str | Callable[..., Any]
"""A model as users name one: `provider/name,key=value`, or a function."""
_PROVIDERS = {"openai": "OpenAI", "anthropic": "Anthropic", "google": "Google", "ollama": "Ollama", "local": "Local"}
"""Each provider's class, in the module of the provider's name. It is imported only when it is used."""


def is_named(label: str) -> bool:
    """Say whether a label is enough to open the model again, as it is not for a function or a recorded file."""
    return label.partition("/")[0] in _PROVIDERS


def open_model(model: ModelLike, base_url: str | None = None) -> Model:
    """Return the model that `provider/name,key=value` or a callable stands for. Nothing is contacted yet."""
    if callable(model):
        return Function(model)
    head, *pairs = split_settings(str(model))
    provider, _, name = head.strip().partition("/")
    if provider not in _PROVIDERS or not name:
        raise InputError(
            f"Cannot use the model {head!r}. Write provider/name, with one of {', '.join(_PROVIDERS)}; "
            "for a server of your own, openai/NAME with --base-url."
        )
    settings = parse_settings(pairs, head)
    if base_url and not settings.base_url and provider != "local":
        settings = msgspec.structs.replace(settings, base_url=base_url)
    kind: type[Model] = getattr(import_module(f"{__name__}.{provider}"), _PROVIDERS[provider])
    return kind(name, settings)
