"""CSV and its kin, separated by commas, tabs, semicolons or bars."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.columns import Header
from thinkroom.questions.formats import grid
from thinkroom.questions.table import Row, Table, collect, place, too_long

_DELIMITERS = ",\t;|"
_HEAD = 200_000
"""The characters in which the header is looked for."""

Record = tuple[int, list[str]]


class _QuotingError(InputError):
    pass


def read(name: str, text: str, names: Header) -> Table:
    if not re.search(r"[^\s,;]", text):
        return Table(name, [])
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    delimiter, start = _find_header(name, text[:_HEAD], names)
    try:
        rows = _rows(name, _records(name, text, delimiter), start, names)
        return collect(name, rows, decimal_commas=delimiter == ";")
    except _QuotingError:
        if delimiter != "\t":
            raise
    # Many programs join cells with tabs and never quote, so a quotation mark there is part of the text.
    return collect(name, _rows(name, _records(name, text, delimiter, quoted=False), start, names))


def _find_header(name: str, head: str, names: Header) -> tuple[str, int]:
    """The delimiter, and the number of the header's row."""
    found: list[tuple[bool, int, int, int]] = []
    widest: list[str] = []
    for rank, delimiter in enumerate(_DELIMITERS):
        records: list[Record] = []
        with suppress(_QuotingError):  # This is the wrong delimiter, or the full pass will report it.
            records.extend(islice(_records(name, head, delimiter), limits.TITLE_ROWS + 1))
        widest = max([widest, *(cells for _, cells in records[:1])], key=len)
        found += [(*header, rank) for header in grid.headers(records, names)]
    if not found:
        raise names.missing(name, widest)
    _, number, _, rank = min(found)
    return _DELIMITERS[rank], number


def _lines(name: str, text: str) -> Iterator[str]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > limits.ROW_CHARACTERS:
            raise too_long(name, number)
        yield line + "\n"


def _records(name: str, text: str, delimiter: str, *, quoted: bool = True) -> Iterator[Record]:
    """The rows that are not empty, numbered as a spreadsheet would."""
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
            joined = "".join(cells)
            if len(joined) > limits.ROW_CHARACTERS:
                raise too_long(name, number)
            if joined.strip():
                yield number, cells
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(name, number + 1) from None
        raise _QuotingError(
            f"{place(name, number + 1)}: a quotation mark is not closed, or text follows it. "
            'Put the whole cell in quotes, and write each quotation mark within it as "".'
        ) from None


def _rows(name: str, records: Iterator[Record], start: int, names: Header) -> Iterator[tuple[int, Row]]:
    header = next(([cell.strip() for cell in cells] for number, cells in records if number >= start), [])
    grid.check_header(place(name, start), header, names)
    needed = max((index + 1 for index, cell in enumerate(header) if names.is_known(cell)), default=0)
    named = max((index + 1 for index, cell in enumerate(header) if cell), default=0)
    for number, cells in records:
        if len(cells) < needed or any(cell.strip() for cell in cells[named:]):
            raise InputError(
                f"{place(name, number)}: the header names {named} column(s), but this row has {len(cells)} cell(s). "
                "Give each row one cell per column, and quote cells that hold the separator or a line break."
            )
        if [cell.strip().lstrip("\ufeff") for cell in cells] != header:  # Joined files repeat their header.
            yield number, dict(zip(header, cells, strict=False))
