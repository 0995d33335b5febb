"""JSON Lines, and JSON documents that hold a list of rows."""

import re
from collections.abc import Iterator
from json import JSONDecodeError

import msgspec

from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.columns import Header
from thinkroom.questions.jsonvalue import parse
from thinkroom.questions.table import CellError, Row, Table, collect, place, quote, too_long

_FIRST_LINE = re.compile(r"\s*(.*)\s*")


def read(name: str, text: str, names: Header) -> Table:
    first = _FIRST_LINE.match(text)
    assert first is not None
    line = first[1].rstrip()
    if not line:
        return Table(name, [])
    # A document's first line is all of it, or else is left open.
    several = first.end() < len(text)
    if several and line[0] != "[" and (line[-1] == "}" or text[first.end()] == "{") and line[-1] != "[":
        return collect(name, _lines(name, text))
    return collect(name, _document(name, text, names))


def _lines(name: str, text: str) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > limits.ROW_CHARACTERS:
            raise too_long(name, number)
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            yield number, _row(name, number, parse(line))
        except JSONDecodeError as error:
            raise InputError(
                f"{place(name, number)}: not valid JSON ({_cause(error)}). Each line must be one whole JSON object."
            ) from None
        except CellError as error:
            raise InputError(f"{place(name, number)}: {error}") from None


def _document(name: str, text: str, names: Header) -> Iterator[tuple[int, Row]]:
    try:
        value = parse(text)
    except JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({_cause(error)}). "
            "The file must be one list of objects, or have one object on each line."
        ) from None
    except CellError as error:
        raise InputError(f"{name}: {error}") from None
    for number, item in enumerate(_items(name, value, names), 1):
        if len(text) > limits.ROW_CHARACTERS and len(msgspec.json.encode(item).decode()) > limits.ROW_CHARACTERS:
            raise too_long(name, number)
        yield number, _row(name, number, item)


def _items(name: str, value: object, names: Header) -> list[object]:
    """The document's rows: itself, or the list under a key such as `data`."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if any(isinstance(cell, str) and names.is_main(key) for key, cell in value.items()):
        return [value]
    lists = [
        key
        for key, items in value.items()
        if isinstance(items, list) and items and isinstance(items[0], dict) and any(map(names.is_main, items[0]))
    ]
    if len(lists) > 1:
        raise InputError(f"{name} has rows under both {quote(lists[0])} and {quote(lists[1])}. Keep one list.")
    return list(value[lists[0]]) if lists else [value]


def _row(name: str, number: int, value: object) -> Row:
    if not isinstance(value, dict):
        raise InputError(
            f'{place(name, number)}: expected an object such as {{"question": "...", "answer": "..."}}, '
            f"but found {quote(value)}."
        )
    return value


def _cause(error: JSONDecodeError) -> str:
    return f"{error.msg.removesuffix(' at')} at character {error.colno}"
