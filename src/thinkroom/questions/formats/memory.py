"""Read rows that are held in memory, as mappings or as a data frame."""

from collections.abc import Iterable, Iterator, Mapping

from thinkroom.core.errors import InputError
from thinkroom.questions.table import InputTable, NumberedRow, collect_rows, quote, row_error

_NAME = "the given rows"
"""Messages use this in place of a file's name."""


def read(source: object) -> InputTable:
    """Return the rows of a data frame or of an iterable of mappings, numbered from 1."""
    records = _data_frame_records(source)
    if records is not None:
        source = records
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(f"Questions must be a path, a list of dicts or a data frame, not {type(source).__name__}.")
    return InputTable(_NAME, collect_rows(_NAME, _numbered_rows(source)))


def _data_frame_records(source: object) -> list[object] | None:
    """Return the rows of anything that has pandas' `to_dict("records")`, and otherwise None."""
    to_dict = getattr(source, "to_dict", None)
    if not callable(to_dict):
        return None
    try:
        records = to_dict("records")
    except (TypeError, ValueError):
        return None  # Some tables have a `to_dict` of another kind, and are iterable.
    return records if isinstance(records, list) else None


def _numbered_rows(source: Iterable[object]) -> Iterator[NumberedRow]:
    for number, row in enumerate(source, 1):
        if not isinstance(row, Mapping):
            problem = f'expected a dict such as {{"question": "...", "answer": "..."}}, but found {quote(row)}.'
            raise row_error(_NAME, number, problem)
        yield number, {str(column): cell for column, cell in row.items()}
