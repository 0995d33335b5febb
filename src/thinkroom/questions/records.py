"""Small tables other than questions, in any of the same formats: one typed record for each row."""

import os
from typing import TypeVar

import msgspec
from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions.cells import as_text
from thinkroom.questions.columns import fold, listed
from thinkroom.questions.formats import read_table
from thinkroom.questions.parts import refuse_part
from thinkroom.questions.table import CellError, Row, place

S = TypeVar("S", bound=Struct)
_TRUTH = {"yes": "true", "y": "true", "no": "false", "n": "false"}


class _Fields:
    def __init__(self, kind: type[Struct]) -> None:
        self.by_name = {fold(field.name): field for field in msgspec.structs.fields(kind)}

    def is_known(self, column: str) -> bool:
        return fold(column) in self.by_name

    is_main = is_known

    def missing(self, name: str, columns: list[str]) -> InputError:
        needed = [field.name for field in self.by_name.values() if field.required]
        return InputError(f"{name} needs the columns {listed(needed)}, but has {listed(columns)}.")

    def cells(self, row: Row, decimal_commas: bool) -> dict[str, str]:
        cells = {}
        for column, cell in row.items():
            if (field := self.by_name.get(fold(column))) and (text := as_text(cell, field.name)) is not None:
                if field.type is not str:
                    text = _TRUTH.get(text.lower(), text.replace(",", ".") if decimal_commas else text)
                cells[field.name] = text
        return cells


def read_records(path: str | os.PathLike[str], kind: type[S]) -> list[S]:
    fields = _Fields(kind)
    table = read_table(os.fsdecode(path), fields)
    refuse_part(table)
    records = []
    for number, row in table.rows:
        try:
            if cells := fields.cells(row, table.decimal_commas):
                records.append(msgspec.convert(cells, kind, strict=False))
        except (CellError, msgspec.ValidationError) as error:
            raise InputError(f"{place(table.name, number)}: {str(error).replace('$.', '').rstrip('.')}.") from None
    if not records:
        empty = InputError(f"{table.name} has no rows. Add one for each record.")
        raise fields.missing(table.name, list(table.rows[0][1])) if table.rows else empty
    return records
