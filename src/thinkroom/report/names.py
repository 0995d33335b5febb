"""Models' names as pages show them. The JSON has them whole."""

import re
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from thinkroom.core.words import unpriced

T = TypeVar("T")
_MODEL_NAME = re.compile(r"\b(?:openai|anthropic|google|ollama)/[^\s+]*[^\s+.,:;)]")
"""A provider's model inside a sentence, such as `openai/m,effort=low`, without the punctuation after it."""
_BASE_URL = re.compile(r",base_url=[^\s,+]*[^\s,+.:;)]")
"""The setting `,base_url=http://host/v1` in such a name."""
_SOURCE = re.compile(r"^(?:recorded|python):(?=.)")
"""What marks a model as a file of recorded samples, or as a function."""


def without_source(name: str) -> str:
    """Return a model's name without the `recorded:` or `python:` before it."""
    return _SOURCE.sub("", name)


def shared_start(sequences: Sequence[Sequence[str]]) -> int:
    """Return how many characters, or words, all these texts have in common at their start."""
    for place, items in enumerate(zip(*sequences, strict=False)):
        if len(set(items)) > 1:
            return place
    return min(map(len, sequences))


def with_short_names(shown: T) -> T:
    """Return a page or a list of charts whose models have no prices in their names.

    Their base URLs go too, unless two of the models could not be told apart without them.
    """
    names: set[str] = set()

    def drop_prices_and_note_names(text: str) -> str:
        text = unpriced(text)
        names.update(_MODEL_NAME.findall(text))
        return text

    shortened: T = change_each_text(shown, drop_prices_and_note_names)
    names_without_urls = {_BASE_URL.sub("", name) for name in names}
    if len(names_without_urls) == len(names):
        shortened = change_each_text(shortened, lambda text: _BASE_URL.sub("", text))
    return shortened


def change_each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of nested dataclasses, lists and dicts with `change` applied to every string in them."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [change_each_text(item, change) for item in value]
    if isinstance(value, dict):
        return {change_each_text(key, change): change_each_text(item, change) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: change_each_text(item, change) for name, item in vars(value).items()})
    return value
