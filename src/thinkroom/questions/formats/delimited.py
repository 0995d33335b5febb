"""Read CSV and similar text, with cells separated by commas, tabs, semicolons or bars."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.columns import ColumnMatcher
from thinkroom.questions.formats.header import HeaderRow, NumberedCells, check_distinct_columns, find_header
from thinkroom.questions.formats.positions import numbered_header
from thinkroom.questions.table import (
    InputTable,
    NumberedRow,
    collect_rows,
    row_error,
    row_location,
    row_too_long_error,
)
from thinkroom.questions.text import BYTE_ORDER_MARK

_DELIMITERS = (",", "\t", ";", "|")
"""Where two of these give an equally likely header, the earlier is used."""
_DELIMITERS_WITHOUT_HEADER = ("\t", ";", "|", ",")
"""With no names to go by, those come first that are least often a part of the text."""
_HEADER_SEARCH_CHARACTERS = 200_000
"""The header is looked for in this much of the text. That allows long titles, yet is quick for every delimiter."""
_CONTENT = re.compile(r"[^\s,;]")
"""Matches any character but white space, commas and semicolons. An empty sheet is saved with none, as in `,,,`."""


class _QuotingError(InputError):
    """The quotation marks do not follow the rules of CSV, which may only mean that the delimiter is wrong."""


def read(name: str, text: str, matcher: ColumnMatcher) -> InputTable:
    """Return the rows below the header, numbered as a spreadsheet would show them."""
    if not _CONTENT.search(text):
        return InputTable(name, [])
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    head = text[:_HEADER_SEARCH_CHARACTERS]
    delimiter, header = _find_positions(name, head, matcher) or _find_delimiter_and_header(name, head, matcher)

    def read_rows(*, quoted: bool) -> list[NumberedRow]:
        split_rows = _split_rows(name, text, delimiter, quoted=quoted)
        return collect_rows(name, _named_rows(name, split_rows, header, matcher))

    try:
        rows = read_rows(quoted=True)
    except _QuotingError:
        if delimiter != "\t":
            raise
        # Many programs join cells with tabs and never quote, so a quotation mark there is part of the text.
        rows = read_rows(quoted=False)
    return InputTable(name, rows, decimal_commas=delimiter == ";", lists_are_text=True)


def _find_positions(name: str, head: str, matcher: ColumnMatcher) -> tuple[str, HeaderRow] | None:
    """Return the delimiter under which the user's positions are columns, and a header that numbers the columns."""
    if not matcher.positions:
        return None
    even: list[tuple[str, HeaderRow]] = []
    ragged: list[tuple[str, HeaderRow]] = []
    for delimiter in _DELIMITERS_WITHOUT_HEADER:
        rows = _first_rows(name, head, delimiter, quoted=delimiter != "\t")
        if header := numbered_header(rows, matcher):
            widths = {len(cells) for _, cells in rows}
            is_even = len(widths) == 1 and widths != {1}
            (even if is_even else ragged).append((delimiter, header))
        elif find_header(rows[:1], matcher):  # The numbers are the names in its header.
            return None
    return next(iter(even + ragged), None)


def _find_delimiter_and_header(name: str, head: str, matcher: ColumnMatcher) -> tuple[str, HeaderRow]:
    """Return the delimiter that gives the likeliest header in the start of the text, and that header."""
    headers: dict[str, HeaderRow] = {}
    widest_first_row: list[str] = []
    for delimiter in _DELIMITERS:
        rows = _first_rows(name, head, delimiter)
        if not rows:
            continue
        _, first_row = rows[0]
        widest_first_row = max(widest_first_row, first_row, key=len)
        header = find_header(rows, matcher)
        if header is not None:
            headers[delimiter] = header
    if not headers:
        raise matcher.missing_columns_error(name, widest_first_row)
    best_delimiter = min(headers, key=lambda delimiter: headers[delimiter].rank())
    return best_delimiter, headers[best_delimiter]


def _first_rows(name: str, head: str, delimiter: str, *, quoted: bool = True) -> list[NumberedCells]:
    """Return the rows among which the header may be, as far as they can be split with this delimiter."""
    rows = []
    with suppress(_QuotingError):  # Either this is the wrong delimiter, or the full pass will report the error.
        for row in islice(_split_rows(name, head, delimiter, quoted=quoted), limits.TITLE_ROWS + 1):
            rows.append(row)
    return rows


def _lines(name: str, text: str) -> Iterator[str]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > limits.ROW_CHARACTERS:
            raise row_too_long_error(name, number)
        yield line + "\n"


def _split_rows(name: str, text: str, delimiter: str, *, quoted: bool) -> Iterator[NumberedCells]:
    """Yield the cells of each row that is not empty. Unless `quoted`, a quotation mark is an ordinary character."""
    reader = csv.reader(
        _lines(name, text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            content = "".join(cells)
            if len(content) > limits.ROW_CHARACTERS:
                raise row_too_long_error(name, number)
            if content.strip():
                yield number, cells
    except csv.Error as error:
        failed_number = number + 1
        if "field limit" in str(error):
            raise row_too_long_error(name, failed_number) from None
        raise _QuotingError(
            f"{row_location(name, failed_number)}: a quotation mark is not closed, or text follows it. "
            'Put the whole cell in quotes, and write each quotation mark within it as "".'
        ) from None


def _named_rows(
    name: str, rows: Iterator[NumberedCells], header_row: HeaderRow, matcher: ColumnMatcher
) -> Iterator[NumberedRow]:
    """Yield each row below the header, with its cells under the names of their columns."""
    header = [cell.strip() for cell in header_row.cells]
    check_distinct_columns(row_location(name, header_row.number), header, matcher)
    # A row may stop after the last column that has a use, but it may not fill a cell past the last that has a name.
    required_width = _width_through_last(header, matcher.is_known)
    named_width = _width_through_last(header, bool)
    for number, cells in rows:
        if number <= header_row.number:
            continue
        if len(cells) < required_width or any(cell.strip() for cell in cells[named_width:]):
            raise row_error(
                name,
                number,
                f"the header names {named_width} column(s), but this row has {len(cells)} cell(s). "
                "Give each row one cell per column, and quote cells that hold the separator or a line break.",
            )
        # Files that were joined end to end repeat their header.
        repeats_header = [cell.strip().lstrip(BYTE_ORDER_MARK) for cell in cells] == header
        if not repeats_header:
            yield number, dict(zip(header, cells, strict=False))


def _width_through_last(header: list[str], counts: Callable[[str], bool]) -> int:
    """Return how many columns there are up to and including the last one that counts."""
    return max((width for width, column in enumerate(header, 1) if counts(column)), default=0)
