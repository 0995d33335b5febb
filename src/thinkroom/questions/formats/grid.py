"""The header of a table whose cells are laid out as in a spreadsheet."""

from collections.abc import Iterable, Iterator

from thinkroom.core.errors import InputError
from thinkroom.questions.columns import Header, fold
from thinkroom.questions.table import quote


def headers(records: Iterable[tuple[int, list[str]]], names: Header) -> Iterator[tuple[bool, int, int]]:
    """Rows that name a column of questions or samples, as (one cell only, number, -cells): the least is the best.

    A row of one cell comes last, since it may be a title such as "Questions".
    """
    above, seen = 0, False
    for number, cells in records:
        width = sum(bool(cell.strip()) for cell in cells)
        # Below a possible header or rows as wide as itself, one known name is more likely a value than a header.
        likely = not seen and above < max(width, 2)
        if any(map(names.is_main, cells)) and (likely or sum(map(names.is_known, cells)) > 1):
            yield width < 2, number, -len(cells)
            seen = True
        above = max(above, width)


def check_header(where: str, header: list[str], names: Header) -> None:
    known = [fold(cell) for cell in header if names.is_known(cell)]
    if len(set(known)) < len(known):
        twice = next(cell for cell in known if known.count(cell) > 1)
        raise InputError(f"{where}: two columns are named {quote(twice)}. Rename one of them.")
