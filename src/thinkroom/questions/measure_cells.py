"""Read one sample's grade, score or cost. Each function returns None for a value that is unknown."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from numbers import Real

from thinkroom.questions.cells import cell_value
from thinkroom.questions.table import CellError, UnclearCell, quote

LOWEST_SCORE = -1e30
"""This stands for minus infinity, the logarithm of a probability of 0. Its square is still finite."""
UNKNOWN_WORDS = ("nan", "na", "n/a", "#n/a", "null", "none")

_TRUTH_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "correct", "right", "pass", "passed"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "incorrect", "wrong", "fail", "failed"), 0.0),
}
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


def as_grade(cell: object) -> float | None:
    """Return how right a sample is, from 0 to 1."""
    grade = as_number(cell)
    if grade is not None and not 0 <= grade <= 1:
        raise _bad_value(cell, "true, false or a number from 0 to 1")
    return grade


def as_score(cell: object) -> float | None:
    """Return a sample's score, which is finite."""
    score = as_number(cell)
    if score is None:
        return None
    if not score < math.inf:
        raise _bad_value(cell, "a finite number")
    return LOWEST_SCORE if score == -math.inf else score


def as_usd(cell: object) -> float | None:
    """Return what a sample cost."""
    usd = as_number(cell, may_be_truth=False)
    if usd is not None and not 0 <= usd < math.inf:
        raise _bad_value(cell, "a number of dollars, 0 or more")
    return usd


READERS: dict[str, Callable[[object], float | None]] = {"right": as_grade, "scores": as_score, "usd": as_usd}
"""This maps each role to the function that reads one of its values."""


def as_number(cell: object, *, may_be_truth: bool = True) -> float | None:
    """Return the number in a cell, None if it is unknown, and NaN if the cell holds something else."""
    value = cell_value(cell)
    if value is None:
        return None
    if isinstance(value, str):
        return _number_in_text(value.strip().lower(), may_be_truth)
    if isinstance(value, bool) and not may_be_truth:
        return math.nan
    if not isinstance(value, Real | Decimal):
        return math.nan
    return _number_in_text(str(value), False) if isinstance(value, Decimal) else _as_float(value)


def _as_float(number: Real) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.nan


def _number_in_text(text: str, may_be_truth: bool) -> float | None:
    if text.lower() in UNKNOWN_WORDS:
        return None
    if may_be_truth and text in _TRUTH_WORDS:
        return _TRUTH_WORDS[text]
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").removeprefix("$")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    try:
        return float(text) / divisor
    except ValueError:
        return math.nan


def _bad_value(cell: object, expected: str) -> CellError:
    """Return an error whose sentence lacks only its subject."""
    if isinstance(cell, UnclearCell):
        return CellError(cell.reason)
    return CellError(f"must be {expected}, or null if unknown, but is {quote(cell_value(cell))}.")
