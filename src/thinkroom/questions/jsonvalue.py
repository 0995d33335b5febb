"""Parse one JSON value, and keep its decimals as they were typed."""

import json

import msgspec

from thinkroom.questions import limits
from thinkroom.questions.table import CellError


class TypedDecimal(str):
    """A decimal of JSON, as it was typed. Within an object or a request, it is a number again."""


_DECODER = msgspec.json.Decoder(float_hook=TypedDecimal)
_CONTAINERS = frozenset({list, dict})


def parse_json(text: str) -> object:
    """Return the value, with each decimal as a string so that a gold answer of `1.10` does not become 1.1.

    Bad syntax raises `json.JSONDecodeError`, and a value that cannot be used raises `CellError`.
    """
    try:
        value = _decode(text)
    except RecursionError:
        raise _too_deep_error() from None
    # Counting brackets is far quicker than walking the value, and most values have too few to be deep.
    if text.count("[") + text.count("{") > limits.NESTING:
        _check_nesting(value)
    return value


def _decode(text: str) -> object:
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return _decode_leniently(text)


def _decode_leniently(text: str) -> object:
    """Use the standard parser. It is slower, but it takes the NaN that Python writes, and its errors give a place."""
    try:
        value = json.loads(text, parse_float=TypedDecimal, parse_constant=_constant)
        json.dumps(value, ensure_ascii=False).encode()  # This fails if a string holds half of a surrogate pair.
    except json.JSONDecodeError:
        raise
    except UnicodeError:
        raise CellError("a string holds half of a character (an unpaired \\ud800 to \\udfff). Remove it.") from None
    except ValueError:
        raise CellError("a number has too many digits. Put it in quotes.") from None
    return value


def _constant(word: str) -> str | None:
    """Read `NaN` as missing, and keep `Infinity` and `-Infinity` as text."""
    return None if word == "NaN" else word


def _check_nesting(value: object) -> None:
    """Raise `CellError` if the value is nested too deeply. It is walked one level at a time, with no recursion."""
    containers = [value]
    for _ in range(limits.NESTING):
        containers = _inner_containers(containers)
        if not containers:
            return
    raise _too_deep_error()


def _inner_containers(values: list[object]) -> list[object]:
    """Return the lists and dicts that lie directly within these values."""
    inner: list[object] = []
    for value in values:
        if isinstance(value, list | dict):
            children = value.values() if isinstance(value, dict) else value
            for child in children:
                if type(child) in _CONTAINERS:
                    inner.append(child)
    return inner


def _too_deep_error() -> CellError:
    return CellError(f"lists and objects are nested past the limit of {limits.NESTING} levels. Flatten them.")
