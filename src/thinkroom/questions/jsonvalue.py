"""Parse one JSON value, and keep its decimals as they were typed."""

import json

import msgspec

from thinkroom.questions import limits
from thinkroom.questions.table import CellError

_DECODER = msgspec.json.Decoder(float_hook=str)
_CONTAINERS = frozenset({list, dict})


def parse(text: str) -> object:
    """Raise `json.JSONDecodeError` for bad syntax, and `CellError` for a value that cannot be used."""
    try:
        try:
            value = _DECODER.decode(text)
        except (msgspec.DecodeError, UnicodeError):
            value = _parse_leniently(text)
    except RecursionError:
        raise _too_deep() from None
    if text.count("[") + text.count("{") > limits.NESTING:
        _check_nesting(value)
    return value


def _parse_leniently(text: str) -> object:
    """The standard parser is slower, but it takes the NaN that Python writes, and its errors have a position."""
    try:
        value = json.loads(text, parse_float=str, parse_constant=lambda word: None if word == "NaN" else word)
        json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError:
        raise
    except UnicodeError:
        raise CellError("a string holds half of a character (an unpaired \\ud800 to \\udfff). Remove it.") from None
    except ValueError:
        raise CellError("a number has too many digits. Put it in quotes.") from None
    return value


def _check_nesting(value: object) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        groups = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, list | dict))
        level = [child for group in groups for child in group if type(child) in _CONTAINERS]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> CellError:
    return CellError(f"lists and objects are nested past the limit of {limits.NESTING} levels. Flatten them.")
