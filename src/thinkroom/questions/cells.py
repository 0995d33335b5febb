"""One cell -> text, a count or a list. Cells come from JSON, from CSV or from Python."""

import re
from collections.abc import Mapping
from json import JSONDecodeError
from numbers import Number

from thinkroom.questions.jsonvalue import parse
from thinkroom.questions.table import CellError, Doubt, quote

_COUNT = re.compile(r"([0-9]{1,15})(?:[.,]0{1,2})?")


def plain(value: object) -> object:
    """The cell in Python's own types, and None if it is missing."""
    if isinstance(value, str):
        return value if value and not value.isspace() else None
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if callable(tolist := getattr(value, "tolist", None)):
        value = tolist()
    if isinstance(value, float):
        # Data frames turn whole numbers into floats in any column that has a gap.
        return None if value != value else int(value) if value.is_integer() and abs(value) < 2**53 else value
    return list(value) if isinstance(value, tuple) else value


def as_text(value: object, what: str) -> str | None:
    """A single value as it was typed, without the white space around it."""
    value = plain(value)
    if value is None:
        return None
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Doubt):
        raise CellError(f"{what} {value.why}")
    if isinstance(value, list | Mapping | set | bytes) or not (isinstance(value, Number) or _prints_itself(value)):
        raise CellError(f"{what} must be text or a number, but is {quote(value)}.")
    try:
        return str(value)
    except ValueError:
        raise CellError(f"{what} has too many digits. Give it as text.") from None


def _prints_itself(value: object) -> bool:
    """True of dates, UUIDs and the like."""
    return type(value).__str__ is not object.__str__


def as_count(value: object, what: str) -> int | None:
    value = plain(value)
    if value is None or (type(value) is int and 0 <= value < 10**15):
        return value
    if isinstance(value, str) and (match := _COUNT.fullmatch(value.strip())):
        return int(match[1])
    if isinstance(value, Doubt):
        raise CellError(f"{what} {value.why}")
    raise CellError(f"{what} must be a whole number of 0 or more, in digits alone, but is {quote(value)}.")


def unpack(value: object, column: str) -> object:
    """A cell that should hold a list or an object, parsed if it is written as JSON."""
    value = plain(value)
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return parse(value)
    except JSONDecodeError:
        raise CellError(
            f"{quote(column)} is not valid JSON: {quote(value)}. "
            'Write lists with double quotes and commas, such as ["4", "5"]; in Python, json.dumps does.'
        ) from None
