"""The table of named cells that every format is turned into, and the wording of errors about it."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions import limits

Row = Mapping[str, object]
"""A row maps each column's name to its cell."""
NumberedRow = tuple[int, Row]
"""A row comes with the number that its author would look for, counted from 1."""

_QUOTED_CHARACTERS = 60
"""A message shows this much of a cell: enough to find it, and little enough to leave the message readable."""
_QUOTED_COLUMNS = 15
"""A message lists this many names, for the same reason."""
_ELLIPSIS = "..."


class CellError(Exception):
    """Something is wrong within one row. The caller that knows the row's number passes this to `row_error`."""


class UnclearCell(Struct, frozen=True):
    """A spreadsheet's cell whose value cannot be told. It is an error only in a column that is used."""

    reason: str
    """This completes a sentence about the cell ("is a formula with..."), and says what to do."""
    number: float | None = None
    """This is the number that it holds, where the only doubt is which of its digits were meant."""


class InputTable(Struct, frozen=True):
    """The rows of a user's file, before any meaning is given to its columns."""

    name: str
    """Messages call the table by this name."""
    rows: list[NumberedRow]
    decimal_commas: bool = False
    """This is true where `1,5` may stand for 1.5."""
    part: str = ""
    """This is what follows `#` in the file's name, until it has been used to pick a sheet or a model."""
    lists_are_text: bool = False
    """This is true of a format with no lists of its own, in which a cell writes one as JSON."""
    origins: dict[str, str] = {}
    """This maps a column that was made of others to their names in the file."""
    unread: list[str] = []
    """These columns of text were passed over, by a format in which that saves reading them."""
    one_option_is_enough: bool = False
    """This is true where several right options mean that any of them is right, and not that all must be picked."""


def first_cell(row: Row, columns: Iterable[str]) -> object:
    """Return the cell in the first of these columns that the row has, or None if it has none of them."""
    for column in columns:
        if column in row:
            return row[column]
    return None


def collect_rows(name: str, rows: Iterable[NumberedRow]) -> list[NumberedRow]:
    """Return the rows as a list, and raise `InputError` as soon as there are too many."""
    collected: list[NumberedRow] = []
    for number, row in rows:
        if len(collected) == limits.ROWS:
            raise row_error(name, number, f"the limit is {limits.ROWS:,} rows. Use a sample of them.")
        collected.append((number, row))
    return collected


def check_size(name: str, size: int, *, qualifier: str = "", limit: int | None = None) -> None:
    """Raise `InputError` if `size` bytes is over the limit, which is that of a file unless another is given.

    `qualifier` tells the user what was measured, as in "once decompressed".
    """
    limit = limit or limits.FILE_BYTES
    if size <= limit:
        return
    amount = f"{limit // limits.MEBIBYTE:,} MiB"
    if qualifier:
        amount += f" {qualifier}"
    raise InputError(f"{name} is over the limit of {amount}. Use a sample of its rows.")


def row_location(name: str, number: int) -> str:
    """Return a row's place as messages and `Question.source` give it: `questions.csv, row 7`."""
    return f"{name}, row {number}"


def without_file(location: str) -> str:
    """Return the `row 7` of `questions.csv, row 7`, for a message that has already named the file."""
    return location.rpartition(", ")[2]


def row_error(name: str, number: int, problem: str | CellError) -> InputError:
    """Return an error that says where the problem is, and then what it is."""
    return InputError(f"{row_location(name, number)}: {problem}")


def row_too_long_error(name: str, number: int) -> InputError:
    """Return the error for a row that is over `limits.ROW_CHARACTERS`."""
    return row_error(
        name,
        number,
        f"the row is over the limit of {limits.ROW_CHARACTERS:,} characters. "
        "Shorten it, or leave out columns that are not needed.",
    )


def quote(value: object) -> str:
    """Return a cell as messages show it: short, and on one line."""
    if isinstance(value, str):
        if len(value) > _QUOTED_CHARACTERS:
            value = value[: _QUOTED_CHARACTERS - len(_ELLIPSIS)] + _ELLIPSIS
        return repr(value)
    if value is None or isinstance(value, float):
        return repr(value)
    if isinstance(value, int) and abs(value) < 10**_QUOTED_CHARACTERS:
        return repr(value)
    if isinstance(value, Mapping):
        return "an object"
    return f"a value of type {type(value).__name__}"


def quote_names(names: list[str]) -> str:
    """Return the names of columns, sheets or models as a message lists them."""
    if not names:
        return "no columns"
    quoted = [quote(name) for name in names[:_QUOTED_COLUMNS]]
    if len(names) > _QUOTED_COLUMNS:
        quoted.append(_ELLIPSIS)
    return ", ".join(quoted)
