"""Excel workbooks (xlsx): finding the sheet with the questions, and its rows."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any

from thinkroom.core.errors import InputError, missing_extra
from thinkroom.questions import limits
from thinkroom.questions.columns import Header, listed
from thinkroom.questions.formats import grid
from thinkroom.questions.formats.shown import shown
from thinkroom.questions.table import Doubt, Row, Table, check_size, collect, place, too_long

Cells = dict[int, str | Doubt]
"""A row's filled cells, by column."""
_SHEET_ROWS = 2**20
_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_STALE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_UNCOMPUTED = Doubt(
    "is a formula with no saved result. Open the workbook in a spreadsheet and save it, or type the value."
)


def read(name: str, data: bytes, contents: Iterable[bytes], names: Header, part: str) -> Table:
    """`contents` are the archive's members."""
    try:
        import openpyxl
    except ImportError:
        raise missing_extra(f"Reading the workbook {name}", "xlsx") from None
    formulas = stale = False
    for content in contents:
        if b"<!ENTITY" in content:
            raise InputError(f"{name} defines XML entities, which could expand without limit. Save it again as xlsx.")
        formulas, stale = formulas or bool(_FORMULA.search(content)), stale or bool(_STALE.search(content))
    try:
        with warnings.catch_warnings(action="ignore"):
            # openpyxl gives a cell's formula or its saved result, never both.
            books = [
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)
                for results in ([True, False] if formulas else [True])
            ]
            return _Book(name, books, stale).table(names, part)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever bad XML leads to.
        raise InputError(f"{name}: the workbook is damaged ({type(error).__name__}). Save it again as xlsx.") from None


class _Book:
    def __init__(self, name: str, books: list[Any], stale: bool) -> None:
        self._name, self._books, self._stale = name, books, stale
        self._cells = self._characters = 0

    def table(self, names: Header, part: str) -> Table:
        sheets = self._books[0].worksheets
        titles = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            if f"{part}#".casefold().startswith(f"{sheet.title}#".casefold()):
                titles, part = [sheet.title], part[len(sheet.title) + 1 :]
                break
        title, start, header = self._choose(titles, names)
        name = f"{self._name}#{title}" if len(sheets) > 1 else self._name
        grid.check_header(place(name, start), header, names)
        rows: Iterator[tuple[int, Row]] = (
            (number, {column: cells.get(at) for at, column in enumerate(header) if column})
            for number, cells in self._records(title, len(header))
            if number > start and any(cells.get(at, "") != column for at, column in enumerate(header))
        )
        return Table(name, collect(name, rows).rows, part=part)

    def _choose(self, titles: list[str], names: Header) -> tuple[str, int, list[str]]:
        """The sheet, the number of its header's row, and the header. Two known columns count for more than one."""
        found: dict[tuple[bool, bool], list[tuple[str, int, list[str]]]] = {}
        widest: list[str] = []
        for title in titles:
            head = {number: _texts(cells) for number, cells in islice(self._records(title), limits.TITLE_ROWS + 2)}
            widest = max([widest, *head.values()], key=len)
            if best := min(grid.headers(islice(head.items(), limits.TITLE_ROWS + 1), names), default=None):
                start = best[1]
                rank = (start < max(head), sum(map(names.is_known, head[start])) > 1)
                found.setdefault(rank, []).append((title, start, head[start]))
        if not found:
            raise names.missing(self._name, list(filter(None, widest)))
        first, *others = found[max(found)]
        if others:
            raise InputError(
                f"{self._name} has several sheets that could be meant: {listed([first[0], *(o[0] for o in others)])}. "
                f"Name one, as in '{self._name}#{first[0]}'."
            )
        return first

    def _records(self, title: str, width: int = 0) -> Iterator[tuple[int, Cells]]:
        """The rows that are not empty. The size that a sheet declares is often wrong, and is ignored."""
        sheets = [book[title] for book in self._books]
        for sheet in sheets:
            sheet.reset_dimensions()
        typed = sheets[1].iter_rows() if len(sheets) > 1 else repeat(())
        for number, (row, sources) in enumerate(zip(sheets[0].iter_rows(), typed, strict=False), 1):
            cells = {at: text for at, cell in enumerate(row) if cell.value is not None and (text := shown(cell))}
            for at, source in enumerate(sources):
                if source.data_type == "f" and self._uncomputed(row[at]):
                    cells[at] = _UNCOMPUTED
            self._count(number, max(len(row), width if cells else 1), cells)
            if cells:
                yield number, cells

    def _uncomputed(self, cell: Any) -> bool:
        """A program that cannot compute formulas saves no result, or else 0 and a request to compute on opening."""
        return bool(cell.data_type != "str" if cell.value is None else self._stale and cell.value == 0)

    def _count(self, number: int, width: int, cells: Cells) -> None:
        self._cells += width
        if number > _SHEET_ROWS or self._cells > limits.SHEET_CELLS:
            raise InputError(
                f"{place(self._name, number)}: the limit is {_SHEET_ROWS:,} rows and {limits.SHEET_CELLS:,} cells, "
                "empty ones included. Copy the table to a new workbook, or save it as CSV."
            )
        if cells:
            size = sum(len(cell) for cell in cells.values() if isinstance(cell, str))
            if size > limits.ROW_CHARACTERS:
                raise too_long(self._name, number)
            self._characters += size
            check_size(self._name, self._characters, " of text")


def _texts(cells: Cells) -> list[str]:
    return [cell if isinstance(cell := cells.get(at, ""), str) else "?" for at in range(max(cells) + 1)]
