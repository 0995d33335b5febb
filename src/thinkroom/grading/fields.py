"""The fields of JSON objects, by their paths."""

from collections.abc import Collection, Sequence
from typing import Any

Path = tuple[str, ...]
"""The keys that lead to a field. With none, it stands for the whole value."""


class _Missing:
    """The type of MISSING."""


MISSING = _Missing()
"""The value of a field that an object does not have."""


def field_paths(values: Sequence[object], skipped: Collection[str] = (), at: Path = ()) -> list[Path]:
    """Return the fields that any of these objects has, going deeper wherever all have an object. A list is one field.

    `skipped` holds the dotted names of fields to leave out.
    """
    objects = [value for value in values if isinstance(value, dict)]
    if len(objects) < len(values) or not any(objects):
        return [at]
    paths = []
    for key in dict.fromkeys(key for each in objects for key in each):
        if dotted((*at, key)) not in skipped:
            paths += field_paths([each.get(key) for each in objects], skipped, (*at, key))
    return paths


def dotted(path: Path) -> str:
    """Return a field's name as users write it: `address.city`."""
    return ".".join(path)


def value_at(value: Any, path: Path) -> Any:
    """Return a field's value, or None where it is missing."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def named_field(value: Any, name: str) -> Any:
    """Return the field with a dotted name, or MISSING. A key may itself hold dots, and a number picks from a list."""
    if not name:
        return value
    if isinstance(value, dict) and name in value:
        return value[name]
    first, _, rest = name.partition(".")
    if isinstance(value, dict) and first in value:
        return named_field(value[first], rest)
    if isinstance(value, list) and first.isdecimal() and int(first) < len(value):
        return named_field(value[int(first)], rest)
    return MISSING


def with_field_of(value: dict[str, Any], source: dict[str, Any], path: Path) -> dict[str, Any]:
    """Return a copy of an object with one field as another object has it, or lacks it."""
    key, rest = path[0], path[1:]
    if rest:
        return value | {key: with_field_of(value[key], source[key], rest)}
    if key in source:
        return value | {key: source[key]}
    return {name: item for name, item in value.items() if name != key}


def without_fields(value: Any, skipped: Collection[str], at: Path = ()) -> Any:
    """Return a copy of an object without the fields that have these dotted names."""
    if not skipped or not isinstance(value, dict):
        return value
    kept = [key for key in value if dotted((*at, key)) not in skipped]
    return {key: without_fields(value[key], skipped, (*at, key)) for key in kept}
