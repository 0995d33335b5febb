"""Recover the text that was typed in a spreadsheet's cell, as far as its value and its number format tell.

"Workbooks" in `docs/files.md` lists the cases.
"""

import datetime
import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

from thinkroom.questions.table import UnclearCell

_RETYPE_ADVICE = "Format the column as text, and type the value again."

_ERROR_TYPE = "e"
"""openpyxl gives this `data_type` to a cell such as `#DIV/0!`."""
_ESCAPED_CARRIAGE_RETURN = "_x000D_"
"""This is how xlsx writes a carriage return within text."""
_FORMAT_CHARACTERS = 255
"""Excel allows no longer a number format. Cutting a longer one bounds the time that the patterns below take."""
_SIGNIFICANT_DIGITS = 15
"""A spreadsheet keeps this many digits of a number."""
_FRACTION_TOLERANCE = 1e-13
"""A fraction this close, relatively, is the cell's value. That allows for rounding to `_SIGNIFICANT_DIGITS`."""

_FORMAT_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
r"""Matches what shows no digits in a format: text (`"$"`), a colour (`[Red]`), an escape (`\-`) or padding (`_)`)."""
_YEAR_FIRST_FORMAT = re.compile(r"y+-?m+-?d+")
"""Matches the format of a date that begins with its year: `yyyy-mm-dd`."""
_FRACTION_FORMAT = re.compile(r"/(\?{1,6}|[1-9]\d{0,5})")
"""Captures the denominator in the format of a fraction: the `??` of `# ??/??`, or the `8` of `# ?/8`."""
_DIGITS_FORMAT = re.compile(r"(?P<whole>[#0,]*)(?:\.(?P<decimals>[#0?]+))?")
"""Matches the places for digits before and after the point: `#,##0.00`. A `0` always shows a digit, and a `#` may."""


def cell_text(cell: Any) -> str | UnclearCell:
    """Return the text of an openpyxl cell that has a value, or the reason why it cannot be told."""
    value = cell.value
    if cell.data_type == _ERROR_TYPE:
        return UnclearCell(f"is the spreadsheet's error {value}. Correct the cell.")
    if isinstance(value, str):
        return _with_line_feeds(value).strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    number_format = _simplify_format(cell.number_format or "")
    if isinstance(value, int | float):
        text = _number_text(value, number_format)
        return UnclearCell(text.reason, number=value) if isinstance(text, UnclearCell) else text
    return _date_text(value, number_format)


def _with_line_feeds(text: str) -> str:
    text = text.replace(_ESCAPED_CARRIAGE_RETURN + "\n", "\n")
    text = text.replace(_ESCAPED_CARRIAGE_RETURN, "\n")
    return text.replace("\r\n", "\n")


def _simplify_format(number_format: str) -> str:
    """Return the format's first section, which is for positive numbers, in lower case and without decoration."""
    undecorated = _FORMAT_DECORATION.sub("", number_format[:_FORMAT_CHARACTERS])
    return undecorated.partition(";")[0].lower()


def _date_text(value: object, number_format: str) -> str | UnclearCell:
    """Spreadsheets turn 1/2 and 3-4 into dates, and 3:4 into a time. Only a date typed year first is shown that way."""
    text = str(value).removesuffix(" 00:00:00")
    if isinstance(value, datetime.date) and _YEAR_FIRST_FORMAT.match(number_format):
        return text
    return UnclearCell(
        f"is stored as the date or time {text}, but may have been typed as 1/2, 3-4 or 3:4 is. {_RETYPE_ADVICE}"
    )


def _number_text(value: float, number_format: str) -> str | UnclearCell:
    """Return the number as its format shows it, unless that hides some of its digits."""
    if abs(value) >= 10**_SIGNIFICANT_DIGITS or not math.isfinite(value):
        return UnclearCell(
            f"is a number of over 15 digits, of which a spreadsheet keeps the first 15. {_RETYPE_ADVICE}"
        )
    number = Decimal(f"{value:.{_SIGNIFICANT_DIGITS}g}")
    fraction_format = _FRACTION_FORMAT.search(number_format)
    if fraction_format:
        return _fraction_text(value, number, denominator_format=fraction_format[1])
    suffix = ""
    if "%" in number_format:
        number *= 100
        suffix = "%"
    number = number.normalize()
    digits_format = _find_digits_format(number_format)
    is_scientific = "e+" in number_format or "e-" in number_format
    if digits_format is None or is_scientific:
        return f"{number:f}{suffix}"
    return _fixed_point_text(number, digits_format["whole"], digits_format["decimals"] or "", suffix)


def _fraction_text(value: float, number: Decimal, denominator_format: str) -> str | UnclearCell:
    """Return the fraction that the cell shows. Its denominator's format is a number, or a `?` for each digit."""
    max_denominator = int(denominator_format.replace("?", "9"))  # `??` allows any denominator up to 99.
    fraction = Fraction(value).limit_denominator(max_denominator)
    if math.isclose(fraction, value, rel_tol=_FRACTION_TOLERANCE):
        return str(fraction)
    return _shown_rounded(held=f"{number:f}", shown=str(fraction))


def _find_digits_format(number_format: str) -> re.Match[str] | None:
    """Return the format's first places for digits. A format such as `General` has none."""
    for match in _DIGITS_FORMAT.finditer(number_format):
        if "0" in match[0] or "#" in match[0]:
            return match
    return None


def _fixed_point_text(number: Decimal, whole_format: str, decimals_format: str, suffix: str) -> str | UnclearCell:
    """Return the number with the zeros that its format adds: 7 under `000` is `007`, and 1.1 under `0.00` is `1.10`."""
    held = f"{number:f}"
    held_places = len(held.partition(".")[2])
    allowed_places = len(decimals_format)
    if held_places > allowed_places:
        return _shown_rounded(held=held + suffix, shown=f"{number:.{allowed_places}f}{suffix}")
    places = max(held_places, decimals_format.count("0"))
    whole, point, decimals = f"{abs(number):.{places}f}".partition(".")
    whole = whole.zfill(whole_format.count("0"))
    sign = "-" if number < 0 else ""
    return f"{sign}{whole}{point}{decimals}{suffix}"


def _shown_rounded(*, held: str, shown: str) -> UnclearCell:
    return UnclearCell(f"is shown as {shown} but holds {held}. Type the one that you mean, or show all of its digits.")
