"""Find and check the header of a table that is laid out as in a spreadsheet, where titles may come before it."""

from collections.abc import Iterable

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions.columns import ColumnMatcher, normalize_name
from thinkroom.questions.table import quote

NumberedCells = tuple[int, list[str]]
"""This is a row's number and its cells, before the columns have names."""


class HeaderRow(Struct, frozen=True):
    """A row that could be the table's header."""

    number: int
    cells: list[str]

    def rank(self) -> tuple[bool, int, int]:
        """Return a key by which the likeliest header sorts first: the earliest, and then the widest.

        A row with one filled cell comes after all others, since it may be a title such as "Questions".
        """
        has_one_cell = _count_filled(self.cells) <= 1
        return has_one_cell, self.number, -len(self.cells)


def find_header(rows: Iterable[NumberedCells], matcher: ColumnMatcher) -> HeaderRow | None:
    """Return the likeliest header among the first rows of a table, or None if none names a main column."""
    candidates: list[HeaderRow] = []
    widest_above = 0
    for number, cells in rows:
        width = _count_filled(cells)
        if any(map(matcher.is_main, cells)):
            # Below a possible header or a row of data, one known name is more likely a value than a header.
            only_titles_above = widest_above <= 1 or widest_above < width
            could_be_first = only_titles_above and not candidates
            if could_be_first or has_several_known_columns(cells, matcher):
                candidates.append(HeaderRow(number, cells))
        widest_above = max(widest_above, width)
    return min(candidates, key=HeaderRow.rank, default=None)


def has_several_known_columns(cells: list[str], matcher: ColumnMatcher) -> bool:
    """Return whether two or more cells name a known column, which a row of data seldom does."""
    return sum(map(matcher.is_known, cells)) > 1


def _count_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def check_distinct_columns(location: str, columns: list[str], matcher: ColumnMatcher) -> None:
    """Raise `InputError` if two known columns have the same name. Columns that have no use may repeat."""
    names = [normalize_name(column) for column in columns if matcher.is_known(column)]
    if len(set(names)) == len(names):
        return
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{location}: two columns are named {quote(name)}. Rename one of them.")
