"""Read promptfoo's tests: a table with `__expected` columns, or objects with `vars` and `assert`."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from thinkroom.grading.assertions import BETWEEN, assertion_in
from thinkroom.questions.cells import as_text_or_json, cell_value
from thinkroom.questions.table import CellError, InputTable, Row, row_error

_EXPECTED = re.compile(r"__expected\d*")


def is_test(row: Row) -> bool:
    """Say whether a row is one of promptfoo's tests."""
    return isinstance(row.get("vars"), Mapping) or any(_EXPECTED.fullmatch(column) for column in row)


def translate(table: InputTable) -> InputTable:
    """Return each test with its assertions as its gold. Where none names a type, they are ordinary golds."""
    expected = {}
    for number, row in table.rows:
        try:
            expected[number] = _expected(row)
        except CellError as error:
            raise row_error(table.name, number, error) from None
    has_types = any(len(texts) > 1 or any(map(assertion_in, texts)) for texts in expected.values())

    rows = []
    for number, row in table.rows:
        texts = [f"equals:{text}" if has_types and not assertion_in(text) else text for text in expected[number]]
        cells = {column: cell for column, cell in row.items() if not _EXPECTED.fullmatch(column) and column != "assert"}
        variables = cells.pop("vars") if isinstance(cells.get("vars"), Mapping) else {}
        assert isinstance(variables, Mapping)
        gold = {"__expected": BETWEEN.join(texts)} if texts else {}
        translated: Row = {**cells, **variables, **gold}
        rows.append((number, translated))
    return replace(table, rows=rows)


def _expected(row: Row) -> list[str]:
    """Return the row's assertions, each as a cell of CSV would write it."""
    cells = [as_text_or_json(cell, repr(column)) for column, cell in row.items() if _EXPECTED.fullmatch(column)]
    listed = cell_value(row.get("assert")) or []
    if not isinstance(listed, list) or not all(isinstance(each, Mapping) and "type" in each for each in listed):
        raise CellError("""'assert' must be a list such as [{"type": "contains", "value": "Lima"}].""")
    for each in listed:
        text = f"{each['type']}:{as_text_or_json(each.get('value'), 'the value') or ''}"
        if not assertion_in(text):
            raise CellError(f"the assertion {each['type']!r} is unsupported. Remove it.")
        cells.append(text)
    return [cell for cell in cells if cell]
