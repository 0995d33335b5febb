"""Read JSON Lines, and JSON documents that hold a list of rows."""

import json
import re
from collections.abc import Iterator
from json import JSONDecodeError

from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.columns import ColumnMatcher
from thinkroom.questions.jsonvalue import parse_json
from thinkroom.questions.table import (
    CellError,
    InputTable,
    NumberedRow,
    Row,
    collect_rows,
    quote,
    row_error,
    row_too_long_error,
)
from thinkroom.questions.text import BYTE_ORDER_MARK

_FIRST_LINE = re.compile(r"\s*(.*)\s*")
r"""Captures the first line that is not blank, and ends where the next such line begins: the `{}` of `\n{}\n\n{}`."""


def read(name: str, text: str, matcher: ColumnMatcher) -> InputTable:
    """Return the rows, numbered by their line in JSON Lines and by their position in a document."""
    match = _FIRST_LINE.match(text)
    assert match is not None  # The pattern matches any text.
    first_line = match[1].rstrip()
    if not first_line:
        return InputTable(name, [])
    next_character = text[match.end() : match.end() + 1]
    if _is_json_lines(first_line, next_character):
        return InputTable(name, collect_rows(name, _line_rows(name, text)))
    return InputTable(name, collect_rows(name, _document_rows(name, text, matcher)))


def _is_json_lines(first_line: str, next_character: str) -> bool:
    """Tell JSON Lines from one document, by the first line and the first character of the next, if there is one."""
    if not next_character:
        return False
    if first_line.startswith("[") or first_line.endswith("["):
        return False
    # If the first line is a damaged row, the second still begins an object.
    return first_line.endswith("}") or next_character == "{"


def _line_rows(name: str, text: str) -> Iterator[NumberedRow]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > limits.ROW_CHARACTERS:
            raise row_too_long_error(name, number)
        content = line.strip().lstrip(BYTE_ORDER_MARK)  # Files that were joined end to end keep their marks.
        if not content:
            continue
        try:
            value = parse_json(content)
        except JSONDecodeError as error:
            problem = f"not valid JSON ({_describe(error)}). Each line must be one whole JSON object."
            raise row_error(name, number, problem) from None
        except CellError as error:
            raise row_error(name, number, error) from None
        yield number, _as_row(name, number, value)


def _document_rows(name: str, text: str, matcher: ColumnMatcher) -> Iterator[NumberedRow]:
    try:
        document = parse_json(text)
    except JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({_describe(error)}). "
            "The file must be one list of objects, or have one object on each line."
        ) from None
    except CellError as error:
        raise InputError(f"{name}: {error}") from None
    # Measuring a row means encoding it again, so that is done only where one could be too long.
    measure_rows = len(text) > limits.ROW_CHARACTERS
    for number, value in enumerate(_row_values(name, document, matcher), 1):
        if measure_rows and len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) > limits.ROW_CHARACTERS:
            raise row_too_long_error(name, number)
        yield number, _as_row(name, number, value)


def _row_values(name: str, document: object, matcher: ColumnMatcher) -> list[object]:
    """Return the document's rows. It is a list of them, or holds one under a key such as `data`, or is one row."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    is_one_row = "custom_id" in document or any(_is_question(key, value, matcher) for key, value in document.items())
    if is_one_row:
        return [document]
    keys = [key for key, value in document.items() if _is_list_of_rows(value, matcher)]
    if not keys:
        return [document]
    if len(keys) > 1:
        raise InputError(f"{name} has rows under both {quote(keys[0])} and {quote(keys[1])}. Keep one list.")
    rows = list(document[keys[0]])
    if isinstance(instruction := document.get("task_prefix"), str):  # BIG-bench puts this before every example.
        rows = [{"passage": instruction, **row} if isinstance(row, dict) else row for row in rows]
    return rows


def _is_question(key: str, value: object, matcher: ColumnMatcher) -> bool:
    """Return whether this entry of an object is one question's text or chat."""
    is_chat = isinstance(value, list) and bool(value) and isinstance(value[0], dict) and "role" in value[0]
    return matcher.is_main(key) and (isinstance(value, str) or is_chat)


def _is_list_of_rows(value: object, matcher: ColumnMatcher) -> bool:
    """Return whether this is a list whose first entry is an object with a main column."""
    if not isinstance(value, list) or not value:
        return False
    return isinstance(value[0], dict) and ("vars" in value[0] or any(map(matcher.is_main, value[0])))


def _as_row(name: str, number: int, value: object) -> Row:
    if isinstance(value, dict):
        return value
    problem = f'expected an object such as {{"question": "...", "answer": "..."}}, but found {quote(value)}.'
    raise row_error(name, number, problem)


def _describe(error: JSONDecodeError) -> str:
    """Return the parser's complaint with its place in the line. Some of its messages already end in "at"."""
    return f"{error.msg.removesuffix(' at')} at character {error.colno}"
