"""Give a column of its own to what a row holds deeper down, or spreads over several columns."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from msgspec.structs import replace

from thinkroom.questions.cells import cell_value, parse_json_cell
from thinkroom.questions.columns import REVEALING_ROLES, QuestionColumns, columns_behind, normalize_name
from thinkroom.questions.table import CellError, InputTable, Row

_WRAPPERS = ("question", "input", "inputs")
"""An object in one of these columns may hold the question, and its options or passage with it."""
_USUAL = QuestionColumns(None)
_ABSENT = object()


def with_named_cells(table: InputTable, given: Mapping[str, str]) -> InputTable:
    """Return the table with a column for each name such as `question.stem` or `opa,opb` that the user gave."""
    names = {role: name for role, name in given.items() if columns_behind(name) != [name] and name}
    if not names:
        return table
    present = {normalize_name(column) for _, row in table.rows for column in row if not column.isdigit()}
    names = {role: name for role, name in names.items() if normalize_name(name) not in present}
    # What holds a gold or a sample must not reach a template, and options are not to be taken for another role.
    hidden = {
        column
        for role in names
        if role in REVEALING_ROLES or role == "choices"
        for column in columns_behind(names[role])
    }
    hidden -= {*_WRAPPERS, *given.values()}

    def with_cells(row: Row) -> Row:
        cells = {name: _named_cell(row, name) for name in names.values()}
        kept = {column: cell for column, cell in row.items() if column not in hidden}
        return kept | {name: cell for name, cell in cells.items() if cell is not _ABSENT}

    return replace(table, rows=[(number, with_cells(row)) for number, row in table.rows])


def _named_cell(row: Row, name: str) -> object:
    columns = columns_behind(name)
    if len(columns) == 1:
        return _at_path(row, name.split("."))
    return [row.get(column) for column in columns] if columns[0] in row and columns[1] in row else _ABSENT


def _at_path(value: object, path: Iterable[str]) -> object:
    """Return what these keys and indexes lead to, through cells that write an object as text too."""
    for step in path:
        with suppress(CellError):
            value = parse_json_cell(value, step)
        if isinstance(value, Mapping) and step in value:
            value = value[step]
        elif isinstance(value, list) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value):
            value = value[int(step)]
        else:
            return _ABSENT
    return value


def unwrapped(table: InputTable, given: Mapping[str, str]) -> InputTable:
    """Return the table with the keys of a question that is an object, such as `stem` and `choices`, as columns."""
    _, first_row = table.rows[0]
    allowed = columns_behind(given["question"]) if "question" in given else _WRAPPERS
    wrappers = [column for column in first_row if column in allowed and _inner_cells(first_row[column])]
    if not wrappers or given.get("question") == wrappers[0]:
        return table
    wrapper = wrappers[0]

    # Beside the row's own gold, an `answer` within the question is a part of what is asked.
    has_gold = "answer" in given or bool(_USUAL.candidates("answer", first_row))

    def without_wrapper(row: Row) -> Row:
        inner = _inner_cells(row.get(wrapper))
        golds = _USUAL.candidates("answer", inner) if has_gold else []
        inner = {f"{wrapper}.{key}" if key in golds else key: cell for key, cell in inner.items()}
        return {**inner, **{column: cell for column, cell in row.items() if column != wrapper}} if inner else row

    origins = {
        key: f"{wrapper}.{key}" for key in _inner_cells(first_row[wrapper]) if key == wrapper or key not in first_row
    }
    origins |= {origin: origin for origin in origins.values()}
    rows = [(number, without_wrapper(row)) for number, row in table.rows]
    return replace(table, rows=rows, origins=table.origins | origins)


def _inner_cells(cell: object) -> Mapping[str, object]:
    """Return the keys of an object that holds a question. A chat's body is none, nor is a question about some JSON."""
    value = cell_value(cell)
    if isinstance(value, str) and value.startswith("{") and "stem" in value:
        with suppress(CellError):
            value = parse_json_cell(value, "")
    if not isinstance(value, Mapping) or "messages" in value or not all(isinstance(key, str) for key in value):
        return {}
    return value if _USUAL.candidates("question", value) else {}
