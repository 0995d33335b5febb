"""Read the cells that hold samples' grades, scores or costs. A value that is unknown becomes None."""

import math
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from numbers import Real

from thinkroom.questions.cells import cell_value, parse_json_cell
from thinkroom.questions.table import CellError, UnclearCell, quote

LOWEST_SCORE = -1e30
"""This stands for minus infinity, the logarithm of a probability of 0. Its square is still finite."""
UNKNOWN_WORDS = ("nan", "na", "n/a", "#n/a", "null", "none")

_TRUTH_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "correct", "right", "pass", "passed"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "incorrect", "wrong", "fail", "failed"), 0.0),
}
_DECIMAL_COMMA = re.compile(r"[-+]?\d+([. ]\d{3})*,\d+(e[-+]?\d+)?")
_THOUSANDS_AND_POINT = re.compile(r"[-+]?\d{1,3}([, ]\d{3})+\.\d+")
_COMMA_IN_DOUBT = re.compile(r"[-+$]*[1-9]\d{0,2},\d{3}")
_ACCOUNTANTS_NEGATIVE = re.compile(r"\(([\d., ]+)\)|([\d., ]+)-")
"""Captures the digits of `(0.25)` or `0.25-`."""
_FLAT_LIST = re.compile(r"\[([^\[\]{}]*)\]")
_SEPARATOR = re.compile(r",\s*|\s+")
_NUMPY_SCALAR = re.compile(r"np\.(?:\w+\((.*)\)|(True|False)_)")
"""Captures the value in `np.float64(0.5)` or `np.True_`."""


def parse_measure_cell(cell: object, column: str) -> object:
    """Return a cell's value or list. Lists such as `[TRUE, FALSE]`, `[ True False]` and `[-inf -1e-05]` count too."""
    try:
        return parse_json_cell(cell, column)
    except CellError:
        flat_list = _FLAT_LIST.fullmatch(str(cell).strip())
        if flat_list is None:
            raise
    entries = _SEPARATOR.split(flat_list[1].strip())
    return [_NUMPY_SCALAR.sub(r"\1\2", entry) for entry in entries]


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
    if isinstance(value, UnclearCell):  # How a measure is rounded for show does not matter.
        return math.nan if value.number is None else value.number
    if isinstance(value, bool):
        return float(value) if may_be_truth else math.nan
    if not isinstance(value, Real | Decimal):
        return math.nan
    try:
        return float(value)
    except (OverflowError, ValueError):
        return math.nan


def _number_in_text(text: str, may_be_truth: bool) -> float | None:
    if text in UNKNOWN_WORDS:
        return None
    try:
        return float(text)  # Nearly every number is plain, and a file can hold millions.
    except ValueError:
        return _number_in_other_form(text, may_be_truth)


def _number_in_other_form(text: str, may_be_truth: bool) -> float:
    """Read a word for true or false, a percentage, or a number as a spreadsheet shows it."""
    if may_be_truth and text in _TRUTH_WORDS:
        return _TRUTH_WORDS[text]
    divisor = 100 if text.endswith("%") else 1
    try:
        return float(_plainly_written(text.removesuffix("%"))) / divisor
    except ValueError:
        return math.nan


def _plainly_written(text: str) -> str:
    """Return a number as Python writes it, where a spreadsheet may have written `(0,25)` or `$1,234.5`."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("$", "")
    if negative := _ACCOUNTANTS_NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    if _THOUSANDS_AND_POINT.fullmatch(text):
        return text.replace(",", "").replace(" ", "")
    if _DECIMAL_COMMA.fullmatch(text):
        return text.replace(".", "").replace(" ", "").replace(",", ".")
    return text


def check_comma_is_clear(cell: object, column: str) -> None:
    """Raise `CellError` for a cell such as `1,250`. It is for tables that do not write decimals with commas."""
    if isinstance(cell, str) and _COMMA_IN_DOUBT.fullmatch(cell.strip()):
        raise CellError(f"{quote(column)} is {quote(cell)}, which could be a decimal or thousands. Remove the comma.")


def _bad_value(cell: object, expected: str) -> CellError:
    """Return an error whose sentence lacks only its subject."""
    if isinstance(cell, UnclearCell):
        if cell.number is not None:
            return _bad_value(cell.number, expected)
        return CellError(cell.reason)
    return CellError(f"must be {expected}, or null if unknown, but is {quote(cell_value(cell))}.")
