"""Read files in the style of AQuA and MathQA, which give the right option's letter under `correct`."""

import re

from msgspec.structs import replace

from thinkroom.questions.table import InputTable, NumberedRow

_GOLD = "correct"


def is_in_style(table: InputTable) -> bool:
    """Say whether `correct` holds letters beside options. In a log of replies, that name marks the right ones."""
    _, first_row = table.rows[0]
    if "options" not in first_row:
        return False
    return all(re.fullmatch("[A-Ea-e]", str(row.get(_GOLD))) for _, row in table.rows)


def translate(table: InputTable) -> InputTable:
    """Return the table with those letters under a usual name of the gold."""
    rows: list[NumberedRow] = []
    for number, row in table.rows:
        others = {column: cell for column, cell in row.items() if column != _GOLD}
        rows.append((number, {"correct_option": row[_GOLD], **others}))
    return replace(table, rows=rows, origins={"correct_option": _GOLD})
