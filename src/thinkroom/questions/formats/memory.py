"""Rows held in memory: mappings, or a data frame."""

from collections.abc import Iterable, Iterator, Mapping

from thinkroom.core.errors import InputError
from thinkroom.questions.table import Row, Table, collect, place, quote

NAME = "the given rows"


def read(source: object) -> Table:
    if callable(to_dict := getattr(source, "to_dict", None)):
        try:
            records = to_dict("records")
        except (TypeError, ValueError):
            records = None  # Some tables have a `to_dict` of another kind, and are iterable.
        if isinstance(records, list):
            source = records
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(f"Questions must be a path, a list of dicts or a data frame, not {type(source).__name__}.")
    return collect(NAME, _rows(source))


def _rows(source: Iterable[object]) -> Iterator[tuple[int, Row]]:
    for number, row in enumerate(source, 1):
        if not isinstance(row, Mapping):
            raise InputError(
                f'{place(NAME, number)}: expected a dict such as {{"question": "...", "answer": "..."}}, '
                f"but found {quote(row)}."
            )
        yield number, {str(key): value for key, value in row.items()}
