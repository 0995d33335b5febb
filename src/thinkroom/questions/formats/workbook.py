"""Read Excel workbooks (xlsx): find the sheet with the questions, and then its rows."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any

from msgspec import Struct

from thinkroom.core.errors import InputError, missing_extra
from thinkroom.questions import limits
from thinkroom.questions.columns import ColumnMatcher
from thinkroom.questions.formats.header import (
    HeaderRow,
    NumberedCells,
    check_distinct_columns,
    find_header,
    has_several_known_columns,
)
from thinkroom.questions.formats.positions import numbered_header
from thinkroom.questions.formats.workbook_cells import cell_text
from thinkroom.questions.table import (
    InputTable,
    NumberedRow,
    UnclearCell,
    check_size,
    collect_rows,
    quote_names,
    row_error,
    row_location,
    row_too_long_error,
)

_FilledCells = dict[int, str | UnclearCell]
"""This holds the cells of a row that are not empty, by the index of their column."""

_MAX_SHEET_ROWS = 2**20
"""This is Excel's own limit. A higher row number would have openpyxl make up all the empty rows before it."""
_FORMULA_TAG = re.compile(rb"<(\w+:)?f[ >/]")
"""Matches the XML tag of a formula, with or without a namespace: `<f>` or `<x:f t="shared"/>`."""
_RECALCULATE_FLAG = re.compile(rb'fullCalcOnLoad="(1|true)"')
"""Matches a workbook's request to compute all formulas when it is opened: `fullCalcOnLoad="1"`."""

# openpyxl gives these as the `data_type` of a formula, and of a formula's result that is text.
_FORMULA_TYPE = "f"
_TEXT_RESULT_TYPE = "str"

_UNCOMPUTED_FORMULA = UnclearCell(
    "is a formula with no saved result. Open the workbook in a spreadsheet and save it, or type the value."
)


def read(name: str, data: bytes, contents: Iterable[bytes], matcher: ColumnMatcher, part: str) -> InputTable:
    """Return the rows of the sheet that `part` names, or else of the one sheet that has a header.

    `data` is the whole archive, and `contents` are its decompressed members.
    """
    try:
        import openpyxl
    except ImportError:
        raise missing_extra(f"Reading the workbook {name}", "xlsx") from None
    has_formulas, asks_to_recalculate = _scan_xml(name, contents)

    def load(*, data_only: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)

    try:
        with warnings.catch_warnings(action="ignore"):
            # openpyxl gives a cell's formula or its saved result, never both.
            values = load(data_only=True)
            formulas = load(data_only=False) if has_formulas else None
            reader = _SheetReader(name, values, formulas, asks_to_recalculate)
            return _read_table(name, values.worksheets, reader, matcher, part)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever bad XML leads to.
        raise InputError(f"{name}: the workbook is damaged ({type(error).__name__}). Save it again as xlsx.") from None


def _scan_xml(name: str, contents: Iterable[bytes]) -> tuple[bool, bool]:
    """Refuse unsafe XML, and return whether the workbook has formulas and whether it asks to compute them again."""
    has_formulas = False
    asks_to_recalculate = False
    for content in contents:
        if b"<!ENTITY" in content:
            raise InputError(f"{name} defines XML entities, which could expand without limit. Save it again as xlsx.")
        if not has_formulas:
            has_formulas = bool(_FORMULA_TAG.search(content))
        if not asks_to_recalculate:
            asks_to_recalculate = bool(_RECALCULATE_FLAG.search(content))
    return has_formulas, asks_to_recalculate


class _SheetReader:
    """Reads the cells of a workbook's sheets, and holds all that it has read to the limits.

    `values` is the openpyxl workbook with saved results, and `formulas` is the same with formulas, if it has any.
    """

    def __init__(self, name: str, values: Any, formulas: Any, asks_to_recalculate: bool) -> None:
        self._name = name
        self._values = values
        self._formulas = formulas
        self._asks_to_recalculate = asks_to_recalculate
        self._cell_count = 0
        self._character_count = 0

    def filled_rows(self, title: str, header_width: int = 0) -> Iterator[tuple[int, _FilledCells]]:
        """Yield the number and cells of each row that is not empty. Each counts as at least `header_width` cells."""
        value_rows = _all_rows(self._values[title])
        formula_rows = repeat(()) if self._formulas is None else _all_rows(self._formulas[title])
        for number, (value_row, formula_row) in enumerate(zip(value_rows, formula_rows, strict=False), 1):
            cells = self._filled_cells(value_row, formula_row)
            min_width = header_width if cells else 1
            self._count_cells(number, max(len(value_row), min_width))
            if cells:
                self._count_characters(number, cells)
                yield number, cells

    def _filled_cells(self, value_row: tuple[Any, ...], formula_row: tuple[Any, ...]) -> _FilledCells:
        cells: _FilledCells = {}
        for index, cell in enumerate(value_row):
            if cell.value is None:
                continue
            text = cell_text(cell)
            if text:
                cells[index] = text
        for index, cell in enumerate(formula_row):
            if cell.data_type == _FORMULA_TYPE and self._is_uncomputed(value_row[index]):
                cells[index] = _UNCOMPUTED_FORMULA
        return cells

    def _is_uncomputed(self, result: Any) -> bool:
        """Return whether a formula's saved result is only a placeholder.

        A program that cannot compute formulas saves no result, or else 0 and a request to compute on opening.
        """
        if result.value is None:
            return bool(result.data_type != _TEXT_RESULT_TYPE)  # A result of empty text has no value either.
        return self._asks_to_recalculate and bool(result.value == 0)

    def _count_cells(self, number: int, width: int) -> None:
        self._cell_count += width
        if number > _MAX_SHEET_ROWS or self._cell_count > limits.SHEET_CELLS:
            raise row_error(
                self._name,
                number,
                f"the limit is {_MAX_SHEET_ROWS:,} rows and {limits.SHEET_CELLS:,} cells, "
                "empty ones included. Copy the table to a new workbook, or save it as CSV.",
            )

    def _count_characters(self, number: int, cells: _FilledCells) -> None:
        characters = sum(len(cell) for cell in cells.values() if isinstance(cell, str))
        if characters > limits.ROW_CHARACTERS:
            raise row_too_long_error(self._name, number)
        self._character_count += characters
        check_size(self._name, self._character_count, qualifier="of text")


def _all_rows(sheet: Any) -> Iterable[tuple[Any, ...]]:
    """Return an openpyxl sheet's rows. The size that a sheet declares is often wrong, so it is ignored."""
    sheet.reset_dimensions()
    rows: Iterable[tuple[Any, ...]] = sheet.iter_rows()
    return rows


class _SheetWithHeader(Struct, frozen=True):
    """A sheet that could be the one that is meant."""

    title: str
    header: HeaderRow
    strength: tuple[bool, bool]
    """This says whether rows follow the header, and whether it has several known columns. The greatest wins."""


def _read_table(name: str, sheets: list[Any], reader: _SheetReader, matcher: ColumnMatcher, part: str) -> InputTable:
    titles, unused_part = _titles_to_search(sheets, part)
    sheet = _choose_sheet(name, titles, reader, matcher)
    table_name = f"{name}#{sheet.title}" if len(sheets) > 1 else name
    check_distinct_columns(row_location(table_name, sheet.header.number), sheet.header.cells, matcher)
    rows = collect_rows(table_name, _named_rows(sheet, reader))
    return InputTable(table_name, rows, part=unused_part, lists_are_text=True)


def _titles_to_search(sheets: list[Any], part: str) -> tuple[list[str], str]:
    """Return the sheet that `part` names, or else all that are visible, and what is left of `part`.

    `book.xlsx#Test#gpt-5` names the sheet `Test`, and leaves `gpt-5` to name a model.
    """
    for sheet in sheets:
        prefix = f"{sheet.title}#"
        if f"{part}#".casefold().startswith(prefix.casefold()):
            return [sheet.title], part[len(prefix) :]
    return [sheet.title for sheet in sheets if sheet.sheet_state == "visible"], part


def _choose_sheet(name: str, titles: list[str], reader: _SheetReader, matcher: ColumnMatcher) -> _SheetWithHeader:
    """Return the sheet that looks most like the wanted table. If none does, or two do equally, raise `InputError`."""
    header_rows = limits.TITLE_ROWS + 1
    sheets = []
    widest_row: list[str] = []
    for title in titles:
        # One more row shows whether anything follows a header in the last possible place.
        rows = _first_rows(reader, title, header_rows + 1)
        for _, cells in rows:
            widest_row = max(widest_row, cells, key=len)
        header = numbered_header(rows, matcher) or find_header(rows[:header_rows], matcher)
        if header is not None:
            last_number, _ = rows[-1]
            strength = (last_number > header.number, has_several_known_columns(header.cells, matcher))
            sheets.append(_SheetWithHeader(title, header, strength))
    if not sheets:
        raise matcher.missing_columns_error(name, [cell for cell in widest_row if cell])
    best_strength = max(sheet.strength for sheet in sheets)
    best_sheets = [sheet for sheet in sheets if sheet.strength == best_strength]
    if len(best_sheets) > 1:
        best_titles = [sheet.title for sheet in best_sheets]
        raise InputError(
            f"{name} has several sheets that could be meant: {quote_names(best_titles)}. "
            f"Name one, as in '{name}#{best_titles[0]}'."
        )
    return best_sheets[0]


def _first_rows(reader: _SheetReader, title: str, count: int) -> list[NumberedCells]:
    """Return a sheet's first rows that are not empty as lists of text, with "?" for an unclear cell."""
    rows = []
    for number, cells in islice(reader.filled_rows(title), count):
        texts = [""] * (max(cells) + 1)
        for index, cell in cells.items():
            texts[index] = cell if isinstance(cell, str) else "?"
        rows.append((number, texts))
    return rows


def _named_rows(sheet: _SheetWithHeader, reader: _SheetReader) -> Iterator[NumberedRow]:
    """Yield each row below the header, with its cells under the names of their columns."""
    columns = sheet.header.cells
    for number, cells in reader.filled_rows(sheet.title, len(columns)):
        if number <= sheet.header.number:
            continue
        repeats_header = all(cells.get(index, "") == column for index, column in enumerate(columns))
        if not repeats_header:
            yield number, {column: cells.get(index) for index, column in enumerate(columns) if column}
