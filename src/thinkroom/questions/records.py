"""Read small tables other than questions, in any of the same formats, as one typed record for each row."""

import os
from typing import TypeVar

import msgspec
from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions.cells import as_text
from thinkroom.questions.columns import normalize_name
from thinkroom.questions.formats import read_table
from thinkroom.questions.parts import check_no_part
from thinkroom.questions.table import CellError, Row, quote_names, row_error

RecordT = TypeVar("RecordT", bound=Struct)

_BOOLEAN_WORDS = {"yes": "true", "y": "true", "no": "false", "n": "false"}
"""People type the words on the left, and msgspec reads those on the right."""


def read_records(path: str | os.PathLike[str], kind: type[RecordT]) -> list[RecordT]:
    """Return one `kind` for each row of a file whose columns are named after its fields.

    Other columns are ignored, and so are rows that fill none of the fields. Bad input raises `InputError`.
    """
    matcher = _RecordColumns(kind)
    table = read_table(os.fsdecode(path), matcher)
    check_no_part(table)
    if not table.rows:
        raise InputError(f"{table.name} has no rows. Add one for each record.")
    records = []
    for number, row in table.rows:
        try:
            texts = matcher.field_texts(row, table.decimal_commas)
            if texts:
                records.append(msgspec.convert(texts, kind, strict=False))
        except (CellError, msgspec.ValidationError) as error:
            problem = str(error).replace("$.", "").rstrip(".")  # msgspec calls a field `$.name`.
            raise row_error(table.name, number, f"{problem}.") from None
    if not records:
        _, first_row = table.rows[0]
        raise matcher.missing_columns_error(table.name, list(first_row))
    return records


class _RecordColumns:
    """A `ColumnMatcher` for the fields of one type of record."""

    def __init__(self, kind: type[Struct]) -> None:
        self.positions: list[int] = []
        self._fields = {normalize_name(field.name): field for field in msgspec.structs.fields(kind)}

    def is_known(self, column: str) -> bool:
        return normalize_name(column) in self._fields

    def is_main(self, column: str) -> bool:
        return self.is_known(column)

    def wanted_columns(self, columns: list[str]) -> list[str]:
        return [column for column in columns if self.is_known(column)]

    def missing_columns_error(self, name: str, columns: list[str]) -> InputError:
        required = [field.name for field in self._fields.values() if field.required]
        return InputError(f"{name} needs the columns {quote_names(required)}, but has {quote_names(columns)}.")

    def field_texts(self, row: Row, decimal_commas: bool) -> dict[str, str]:
        """Return the text of each field that the row fills, in a form that msgspec can convert to the field's type."""
        texts = {}
        for column, cell in row.items():
            field = self._fields.get(normalize_name(column))
            if field is None:
                continue
            text = as_text(cell, field.name)
            if text is None:
                continue
            texts[field.name] = text if field.type is str else _standard_spelling(text, decimal_commas)
        return texts


def _standard_spelling(text: str, decimal_commas: bool) -> str:
    """Return a boolean or a number as JSON spells it."""
    if text.lower() in _BOOLEAN_WORDS:
        return _BOOLEAN_WORDS[text.lower()]
    return text.replace(",", ".") if decimal_commas else text
