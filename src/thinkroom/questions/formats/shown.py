"""A spreadsheet's cell -> the text that its author typed, as far as its value and its format tell."""

import datetime
import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

from thinkroom.questions.table import Doubt

_AS_TEXT = "Format the column as text, and type the value again."
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_DIGITS = re.compile(r"([#0,]*)(?:\.([0#?]+))?")


def shown(cell: Any) -> str | Doubt:
    value = cell.value
    if cell.data_type == "e":
        return Doubt(f"is the spreadsheet's error {value}. Correct the cell.")
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("_x000D_", "\n").replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    style = _LITERAL.sub("", (cell.number_format or "")[:255]).partition(";")[0].lower()
    if isinstance(value, int | float):
        return _number(value, style)
    # Spreadsheets turn 1/2 and 3-4 into dates, and 3:4 into a time. Only a date typed year first is shown that way.
    if isinstance(value, datetime.date) and re.match(r"y+-?m+-?d+", style):
        return str(value).removesuffix(" 00:00:00")
    held = str(value).removesuffix(" 00:00:00")
    return Doubt(f"is stored as the date or time {held}, but may have been typed as 1/2, 3-4 or 3:4 is. {_AS_TEXT}")


def _number(value: float, style: str) -> str | Doubt:
    if abs(value) >= 1e15 or not math.isfinite(value):
        return Doubt(f"is a number of over 15 digits, of which a spreadsheet keeps the first 15. {_AS_TEXT}")
    number = Decimal(f"{value:.15g}")
    if fraction := re.search(r"/(\?{1,6}|[1-9]\d{0,5})", style):
        most = int(fraction[1]) if fraction[1].isdigit() else 10 ** len(fraction[1]) - 1
        near = Fraction(value).limit_denominator(most)
        return str(near) if math.isclose(near, value, rel_tol=1e-13) else _rounded(f"{number:f}", str(near))
    sign = "%" if "%" in style else ""
    number = (number * 100 if sign else number).normalize()
    digits = next((match for match in _DIGITS.finditer(style) if "0" in match[0] or "#" in match[0]), None)
    if digits is None or "e+" in style or "e-" in style:
        return f"{number:f}{sign}"
    decimals = digits[2] or ""
    places = len(f"{number:f}".partition(".")[2])
    if places > len(decimals):
        return _rounded(f"{number:f}{sign}", f"{number:.{len(decimals)}f}{sign}")
    whole, point, rest = f"{abs(number):.{max(places, decimals.count('0'))}f}".partition(".")
    return "-" * (number < 0) + whole.zfill(digits[1].count("0")) + point + rest + sign


def _rounded(held: str, seen: str) -> Doubt:
    return Doubt(f"is shown as {seen} but holds {held}. Type the one that you mean, or show all of its digits.")
