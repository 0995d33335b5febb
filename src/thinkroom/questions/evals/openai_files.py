"""Read OpenAI's batch input files, and the rows of its Evals API, which both wrap what they hold."""

from collections.abc import Mapping

from msgspec.structs import replace

from thinkroom.questions.table import InputTable, Row, row_error

BATCH_KEYS = {"custom_id", "body"}
"""A table whose first row has all of these keys is taken for a batch's input."""
_BATCH_WRAPPING = ("custom_id", "method", "url", "body")


def translate_batch(table: InputTable) -> InputTable:
    """Return each request as a question. Other keys of its row, such as a gold answer, are kept."""
    rows = []
    for number, row in table.rows:
        body = row.get("body")
        if not isinstance(body, Mapping) or "messages" not in body:
            problem = "its 'body' has no 'messages'. Only requests to /v1/chat/completions can be read."
            raise row_error(table.name, number, problem)
        others = {key: value for key, value in row.items() if key not in _BATCH_WRAPPING}
        unwrapped: Row = {"id": row.get("custom_id"), "messages": body, **others}
        rows.append((number, unwrapped))
    return replace(table, rows=rows)


def is_item(row: Row) -> bool:
    """Say whether a row is just `{"item": {…}}`."""
    return list(row) == ["item"] and isinstance(row["item"], Mapping)


def translate_items(table: InputTable) -> InputTable:
    """Return the table with each item in place of its row."""
    rows = [(number, row["item"] if isinstance(row.get("item"), Mapping) else row) for number, row in table.rows]
    return replace(table, rows=rows)
