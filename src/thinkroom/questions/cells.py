"""Read one cell as text, as a count or as a list. Cells come from JSON, from CSV or from Python."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from json import JSONDecodeError
from numbers import Number
from typing import Any

from thinkroom.questions import limits
from thinkroom.questions.jsonvalue import TypedDecimal, parse_json
from thinkroom.questions.literals import python_value
from thinkroom.questions.table import CellError, UnclearCell, quote

COUNT_LIMIT = 10**15
"""A count is below this. With up to 15 digits, a whole number is exact in a float and in a spreadsheet."""
_COUNT = re.compile(r"([0-9]{1,15})(?:[.,]0{1,2})?")
"""Matches a whole number below `COUNT_LIMIT`, even as a spreadsheet may save it: `12`, `12.0` or `12,00`."""
_EXACT_FLOAT_LIMIT = 2**53
"""From here up, a float may be the rounded form of another whole number."""
_ENCODER = json.JSONEncoder(ensure_ascii=False)
"""`json.dumps` would make a new one for every cell."""
_READY_TYPES = frozenset({list, int, bool, type(None)})
"""Cells of these types need no work. A file of recorded samples has little else, so they are looked for first."""
_PANDAS_MISSING_TYPES = ("NAType", "NaTType")
"""These are the types of `pandas.NA` and `pandas.NaT`. They are known by name, so that pandas need not be imported."""


def cell_value(cell: object) -> object:
    """Return the cell in Python's own types, or None if it is blank or missing."""
    if type(cell) in _READY_TYPES:
        return cell
    if isinstance(cell, str):
        return None if not cell or cell.isspace() else cell
    if type(cell).__name__ in _PANDAS_MISSING_TYPES:
        return None
    tolist = getattr(cell, "tolist", None)
    if callable(tolist):  # It is an array or a scalar of NumPy's.
        cell = tolist()
    if isinstance(cell, float):
        return _float_value(cell)
    if isinstance(cell, tuple):
        return list(cell)
    return cell


def _float_value(number: float) -> float | None:
    """Undo what a data frame does to a column that has a gap: NaN fills the gap, and whole numbers become floats."""
    if math.isnan(number):
        return None
    if number.is_integer() and abs(number) < _EXACT_FLOAT_LIMIT:
        return int(number)
    return number


def as_text(cell: object, subject: str) -> str | None:
    """Return a single value as it was typed, without the white space around it, or None if it is missing.

    Any other cell raises a `CellError` whose sentence begins with `subject`, such as "the id".
    """
    value = cell_value(cell)
    if value is None:
        return None
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, UnclearCell):
        raise CellError(f"{subject} {value.reason}")
    if not _is_single_value(value):
        raise CellError(f"{subject} must be text or a number, but is {quote(value)}.")
    try:
        return str(value)
    except ValueError:
        raise CellError(f"{subject} has too many digits. Give it as text.") from None


def as_text_or_json(cell: object, subject: str) -> str | None:
    """Return a cell as `as_text` does, but a list or an object as its JSON."""
    value = cell_value(cell)
    if isinstance(value, list | Mapping):
        return _ENCODER.encode(plain_value(value))
    return as_text(value, subject)


def plain_value(cell: object, depth: int = 0) -> Any:
    """Return a cell, and all within it, in the types of JSON. Dates and the like become text."""
    if depth > limits.NESTING:
        raise CellError(f"lists and objects are nested past the limit of {limits.NESTING} levels. Flatten them.")
    if isinstance(cell, TypedDecimal | Decimal):
        return float(cell)
    if isinstance(cell, str) or (isinstance(cell, float) and not math.isnan(cell)):
        return cell
    value = cell_value(cell)
    if isinstance(value, Mapping):
        return {str(key): plain_value(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_value(item, depth + 1) for item in value]
    return value if isinstance(value, int | float | None) else as_text(value, "a value")


def _is_single_value(value: object) -> bool:
    """Return whether this is a number, or something with a written form of its own, such as a date or a UUID."""
    if isinstance(value, list | Mapping | set | bytes):
        return False
    return isinstance(value, Number) or type(value).__str__ is not object.__str__


def as_count(cell: object, subject: str) -> int | None:
    """Return a whole number of 0 or more, or None if it is missing. `subject` is as in `as_text`."""
    value = cell_value(cell)
    if value is None:
        return None
    if type(value) is int and 0 <= value < COUNT_LIMIT:  # `isinstance` would let a bool pass.
        return value
    if isinstance(value, str):
        match = _COUNT.fullmatch(value.strip())
        if match:
            return int(match[1])
    if isinstance(value, UnclearCell):
        raise CellError(f"{subject} {value.reason}")
    raise CellError(f"{subject} must be a whole number of 0 or more, in digits alone, but is {quote(value)}.")


def parse_json_cell(cell: object, column: str) -> object:
    """Return the value of a cell that should hold a list or an object, which CSV writes as JSON or as Python does."""
    value = cell_value(cell)
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return parse_json(value)
    except JSONDecodeError:
        if (printed := python_value(value)) is not None:
            return printed
        raise CellError(
            f"{quote(column)} is not valid JSON: {quote(value)}. "
            'Write lists with double quotes and commas, such as ["4", "5"]; in Python, json.dumps does.'
        ) from None
