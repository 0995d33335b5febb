"""Read the decimal commas that spreadsheets write in files separated by semicolons."""

import re

from msgspec.structs import replace

from thinkroom.questions.table import InputTable, NumberedRow, quote, row_error

_COMMA_DECIMAL = re.compile(r"[-+−]?(\d+|\d{1,3}([. \xa0\u202f]\d{3})+),\d+([eE][-+]?\d+)? ?%?")
"""Matches a number with a decimal comma: `1,5`, `-1.234,5`, `2,5e3` or `12,5 %`."""
_POINT_DECIMAL = re.compile(r"[-+−]?\d*\.\d+")
"""Matches a number with a decimal point: `1.5` or `-.5`."""
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
"""Matches a number whose one mark could begin its decimals or separate its thousands: `1,500` or `12.345`."""
_THOUSANDS_SEPARATOR = re.compile(r"[. \xa0\u202f]")
"""Matches the point, or the space of any width, that groups digits beside a decimal comma, as in `1.234,5`."""


def with_decimal_points(table: InputTable, columns: list[str]) -> InputTable:
    """Return the table with `1,5` written as `1.5` in these columns.

    `1,500` is read only where the other numbers settle what its comma means, and otherwise raises `InputError`.
    """
    cells = _text_cells(table, columns)
    clear_texts = [text for _, _, text in cells if not _DECIMAL_OR_THOUSANDS.fullmatch(text)]
    has_commas = any(map(_COMMA_DECIMAL.fullmatch, clear_texts))
    has_points = any(map(_POINT_DECIMAL.fullmatch, clear_texts))
    changes: dict[int, dict[str, str]] = {}
    for number, column, text in cells:
        if _is_ambiguous(text, has_commas, has_points):
            whole_number = text.replace(".", "").replace(",", "")
            raise row_error(
                table.name,
                number,
                f"{quote(text)} could be a decimal or a number in the thousands. "
                f"Write {whole_number}, or save the file with commas between cells and points in decimals.",
            )
        if not has_commas or not _COMMA_DECIMAL.fullmatch(text):
            continue
        if has_points:
            raise row_error(
                table.name,
                number,
                f"{quote(text)} seems to have a decimal comma, but other rows have decimal points. "
                "Use points throughout, and put a space after a comma that separates values.",
            )
        changes.setdefault(number, {})[column] = _THOUSANDS_SEPARATOR.sub("", text).replace(",", ".")
    rows: list[NumberedRow] = [(number, {**row, **changes.get(number, {})}) for number, row in table.rows]
    return replace(table, rows=rows, decimal_commas=False)


def _text_cells(table: InputTable, columns: list[str]) -> list[tuple[int, str, str]]:
    """Return the row's number, the column and the stripped text of each cell of text in these columns."""
    cells = []
    for number, row in table.rows:
        for column in columns:
            cell = row.get(column)
            if isinstance(cell, str):
                cells.append((number, column, cell.strip()))
    return cells


def _is_ambiguous(text: str, has_commas: bool, has_points: bool) -> bool:
    """Return whether the decimal marks of the file's clear numbers leave this number in doubt."""
    if not _DECIMAL_OR_THOUSANDS.fullmatch(text):
        return False
    if "," in text:
        return has_commas == has_points  # `1,500` is settled only if the file uses exactly one of the two marks.
    return has_commas  # `1.500` stays as typed, unless decimal commas suggest that it is 1500.
