"""Decimal commas, as spreadsheets write them in files separated by semicolons."""

import re

from thinkroom.core.errors import InputError
from thinkroom.questions.table import Row, Table, place, quote

_COMMA = re.compile(r"[-+−]?(\d+|\d{1,3}([. \xa0\u202f]\d{3})+),\d+([eE][-+]?\d+)? ?%?")
_POINT = re.compile(r"[-+−]?\d*\.\d+")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def with_decimal_points(table: Table, columns: list[str]) -> Table:
    """Write `1,5` as `1.5` in these columns. `1,500` is read only where the other numbers settle it."""
    cells = [
        (number, column, cell.strip())
        for number, row in table.rows
        for column in columns
        if isinstance(cell := row.get(column), str)
    ]
    clear = [cell for _, _, cell in cells if not _THOUSANDS.fullmatch(cell)]
    commas, points = any(map(_COMMA.fullmatch, clear)), any(map(_POINT.fullmatch, clear))
    changes: dict[int, dict[str, str]] = {}
    for number, column, cell in cells:
        if _THOUSANDS.fullmatch(cell) and (commas == points if "," in cell else commas):
            raise InputError(
                f"{place(table.name, number)}: {quote(cell)} could be a decimal or a number in the thousands. "
                f"Write {re.sub('[.,]', '', cell)}, or save the file with commas between cells and points in decimals."
            )
        if commas and _COMMA.fullmatch(cell):
            if points:
                raise InputError(
                    f"{place(table.name, number)}: {quote(cell)} seems to have a decimal comma, but other rows have "
                    "decimal points. Use points throughout, and put a space after a comma that separates values."
                )
            changes.setdefault(number, {})[column] = re.sub(r"[. \xa0\u202f]", "", cell).replace(",", ".")
    rows: list[tuple[int, Row]] = [(number, {**row, **changes.get(number, {})}) for number, row in table.rows]
    return Table(table.name, rows)
