"""Rows of named cells: what every format is turned into."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions import limits

Row = Mapping[str, object]


class CellError(Exception):
    """Something is wrong within one row. Whoever knows the row adds its place and raises `InputError`."""


class Doubt(Struct, frozen=True):
    """A cell whose value cannot be told. It is an error only in a column that is used."""

    why: str
    """Completes a sentence about the cell, and gives the cure."""


class Table(Struct, frozen=True):
    name: str
    rows: list[tuple[int, Row]]
    """Each row with the number that its author would look for, counted from 1."""
    decimal_commas: bool = False
    """Whether `1,5` may stand for 1.5."""
    part: str = ""
    """What follows `#` in the file's name, where the format had no use for it."""


def place(name: str, number: int) -> str:
    return f"{name}, row {number}"


def first_of(row: Row, columns: Iterable[str]) -> object:
    """The cell in the first of these columns that the row has."""
    return next((row[column] for column in columns if column in row), None)


def collect(name: str, rows: Iterable[tuple[int, Row]], *, decimal_commas: bool = False) -> Table:
    """Gather rows, and stop as soon as there are too many."""
    kept: list[tuple[int, Row]] = []
    for row in rows:
        if len(kept) == limits.ROWS:
            raise InputError(f"{place(name, row[0])}: the limit is {limits.ROWS:,} rows. Use a sample of them.")
        kept.append(row)
    return Table(name, kept, decimal_commas)


def too_long(name: str, number: int) -> InputError:
    return InputError(
        f"{place(name, number)}: the row is over the limit of {limits.ROW_CHARACTERS:,} characters. "
        "Shorten it, or leave out columns that are not needed."
    )


def check_size(name: str, size: int, when: str = "", most: int | None = None) -> None:
    most = most or limits.FILE_BYTES
    if size > most:
        raise InputError(f"{name} is over the limit of {most // 2**20:,} MiB{when}. Use a sample of its rows.")


def quote(value: object) -> str:
    """A cell as messages show it: short, and on one line."""
    if isinstance(value, str):
        return repr(value if len(value) <= 60 else value[:57] + "...")
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**60):
        return repr(value)
    return "an object" if isinstance(value, Mapping) else f"a value of type {type(value).__name__}"
