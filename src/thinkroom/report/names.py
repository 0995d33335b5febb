"""Models' names as pages show them. The JSON has them whole."""

import re
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from thinkroom.core.words import unpriced

T = TypeVar("T")
_NAME = re.compile(r"\b(?:openai|anthropic|google|ollama)/[^\s+]*[^\s+.,:;)]")
_SERVER = re.compile(r",base_url=[^\s,+]*[^\s,+.:;)]")


def shortened(shown: T) -> T:
    """Without prices, and without servers unless only those tell two models apart."""
    names: set[str] = set()

    def note(text: str) -> str:
        names.update(_NAME.findall(text := unpriced(text)))
        return text

    plain: T = _each_text(shown, note)
    if len({_SERVER.sub("", name) for name in names}) == len(names):
        plain = _each_text(plain, lambda text: _SERVER.sub("", text))
    return plain


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _each_text(item, change) for name, item in vars(value).items()})
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
