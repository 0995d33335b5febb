"""JSON in replies: finding it among prose, and telling when two values are the same."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

DEEPEST = 64
"""The most levels of lists and objects in an answer, which keeps it well within Python's limit on recursion."""
MOST_OPENINGS = 1000
"""The search for JSON gives up after so many tries, or a reply that loops on brackets would be slow."""
_CACHED_ANSWERS = 4096

FENCED = re.compile(r"```[^\n`]*\n(?P<code>.*?)```", re.S)
"""A block of code in Markdown."""
_OPENING = re.compile(r'\{\s*["}]|\[')
"""The start of an object or a list."""
_ARGUMENT_KEYS = ("arguments", "parameters", "input", "args")
"""What providers and chat templates call the arguments of a tool call."""


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is no number of JSON")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)


@lru_cache(_CACHED_ANSWERS)
def container(text: str) -> dict[str, Any] | list[Any] | None:
    """Return the object or list that a whole text is, or else None. The result is shared, and must not be changed."""
    if not text.startswith(("{", "[")):
        return None
    try:
        value: dict[str, Any] | list[Any] = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return None if _is_too_deep(value) else value


def is_object_or_objects(value: object) -> bool:
    """Say whether a value is an object, or a list that holds one. `[1]` may be a footnote, and `[1, 2]` an interval."""
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def json_in(text: str) -> list[Any]:
    """Return the objects and lists in a text, the likeliest answer first: fenced, then objects, then the latest."""
    if (whole := container(text)) is not None:
        return [whole]
    fenced = [container(block["code"].strip()) for block in FENCED.finditer(text)]
    bare = list(_scan(text))[::-1]
    bare.sort(key=lambda value: (not is_object_or_objects(value), not value))
    return [value for value in reversed(fenced) if value is not None] + bare


def _scan(text: str) -> Iterator[Any]:
    """Yield the outermost values in a text. What lies within a broken one is passed over."""
    position = 0
    for _ in range(MOST_OPENINGS):
        opening = _OPENING.search(text, position)
        if opening is None:
            return
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, opening.start() + 1)
        except (ValueError, RecursionError):
            return
        else:
            if not _is_too_deep(value):
                yield value


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        items = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        level = [item for group in items for item in group]
        if not level:
            return False
    return True


def as_json(value: object) -> str:
    """Return a value as the text of an answer."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def value_key(value: object) -> str:
    """Return a text that equal values share. Key order, spacing and `100.0` for `100` make no difference."""
    return json.dumps(_normalised(value), sort_keys=True)


def _normalised(value: object) -> object:
    if isinstance(value, dict):  # strict schemas make a model write null for a key that it would leave out
        return {key: _normalised(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_normalised(item) for item in value]
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).split())
    return int(value) if isinstance(value, float) and value.is_integer() else value


def tool_calls_in(value: object) -> list[dict[str, Any]] | None:
    """Return a value as calls with a `name` and `arguments`, if it is one or more tool calls in any usual form."""
    if isinstance(value, dict):
        value = value.get("tool_calls") or value.get("function_call") or value
    calls = [_tool_call(each) for each in (value if isinstance(value, list) else [value])]
    return [call for call in calls if call] if calls and all(calls) else None


def _tool_call(value: object) -> dict[str, Any] | None:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return None
    keys = value.keys() - {"name", "id", "type"}
    if len(keys) != 1 or (key := keys.pop()) not in _ARGUMENT_KEYS:
        return None
    arguments = value[key]
    if key == "arguments" and isinstance(arguments, str):
        parsed = container(arguments.strip() or "{}")
        return {"name": value["name"], "arguments": arguments if parsed is None else parsed}
    return {"name": value["name"], "arguments": arguments} if isinstance(arguments, dict) else None
