"""Read a request of the user's own from a row: its messages, and its tools and format if it has any."""

from collections.abc import Mapping
from json import JSONDecodeError
from typing import Any

from thinkroom.core.message import Message, calls_as_text
from thinkroom.core.question import Chat
from thinkroom.questions.cells import as_count, cell_value, plain_value
from thinkroom.questions.jsonvalue import parse_json
from thinkroom.questions.literals import python_value
from thinkroom.questions.table import CellError, Row, quote

ROLES = ("system", "developer", "user", "assistant", "tool")
SHAPING_FIELDS = ("tools", "tool_choice", "parallel_tool_calls", "response_format")
"""Columns with these names are parts of the request, whether the question is a chat or a text."""
SAMPLING_FIELDS = ("temperature", "top_p", "stop", "max_tokens", "max_completion_tokens")
"""These are too, but only beside a chat. Beside a text, `temperature` may well be the weather's."""
_NOT_SENT = ("messages", "model", "n", "seed", "stream", "stream_options", "max_tokens", "max_completion_tokens")
"""The fields of a body that thinkroom sets itself. One seed for all samples would make a vote of copies."""
_TYPES: dict[str, Any] = {
    "tools": list,
    "tool_choice": str | dict,
    "parallel_tool_calls": bool,
    "response_format": dict,
    "temperature": int | float,
    "top_p": int | float,
    "stop": str | list,
}


def read_chat(cell: object, row: Row) -> Chat | None:
    """Return the request of a row whose question is `cell`, or None where that is a text to be put in a prompt.

    The cell may hold a list of messages, or a whole body with its `messages`.
    """
    value = _structured(cell)
    if isinstance(value, dict) and "messages" in value:
        body = value
    elif isinstance(value, list) and value and _is_chat(value, was_text=isinstance(cell, str)):
        body = {"messages": value, **_fields_in(row, SHAPING_FIELDS + SAMPLING_FIELDS)}
    elif isinstance(cell, str) and cell.strip() and (fields := _fields_beside_text(row)):
        body = {"messages": [{"role": "user", "content": cell.strip()}], **fields}
    else:
        return None
    fields = {name: value for name, value in body.items() if name not in _NOT_SENT and value is not None}
    _check_fields(fields)
    cap = as_count(body.get("max_completion_tokens") or body.get("max_tokens"), "the request's limit on tokens")
    return Chat(_messages(body["messages"]), fields or None, cap or None)


def without_last_reply(chat: Chat) -> tuple[Chat, str | None]:
    """Return a chat without the assistant's turn that ends it, as in a fine-tuning file, and what that turn said."""
    *earlier, last = chat.messages
    if last.role != "assistant" or last.as_dict().get("prefix"):  # a prefix is the start of the reply, and is sent
        return chat, None
    if not earlier:
        raise CellError("the chat has only the assistant's reply. Add what it replies to.")
    said = calls_as_text(last.tool_calls) if last.tool_calls else last.content
    return Chat(tuple(earlier), chat.fields, chat.cap), said


def _structured(cell: object) -> object:
    """Return a cell in JSON's own types. A text that is a list or an object of JSON, as in CSV, is parsed."""
    if not isinstance(cell, str):
        return plain_value(cell)
    if not cell.lstrip().startswith(("[", "{")):
        return plain_value(cell)
    try:
        return plain_value(parse_json(cell))
    except JSONDecodeError:
        printed = python_value(cell) if "'role'" in cell or "'function'" in cell else None
        return cell if printed is None else plain_value(printed)


def _is_chat(entries: list[object], was_text: bool) -> bool:
    """Say whether a list is meant as messages. A text may be a question about any JSON, so it must look the part."""
    if was_text:
        return all(isinstance(entry, dict) and entry.get("role") in ROLES for entry in entries)
    return isinstance(entries[0], dict)


def _fields_in(row: Row, names: tuple[str, ...]) -> dict[str, Any]:
    """Return the row's cells with these names. In CSV, numbers and booleans are text."""
    fields = {}
    for name in names:
        if name not in row or cell_value(row[name]) is None:
            continue
        value = _structured(row[name])
        if isinstance(value, str) and name in ("temperature", "top_p", "parallel_tool_calls"):
            value = _structured(f"[{value.lower()}]")
            value = value[0] if isinstance(value, list) else row[name]
        if value != []:
            fields[name] = value
    return fields


def _fields_beside_text(row: Row) -> dict[str, Any]:
    """Return the tools and the format that go with a text. Columns of those names that hold anything else do not."""
    if "tools" not in row and "response_format" not in row:
        return {}
    fields = _fields_in(row, SHAPING_FIELDS)
    tools = fields.get("tools")
    has_tools = isinstance(tools, list) and all(isinstance(tool, dict) and "type" in tool for tool in tools)
    response_format = fields.get("response_format")
    has_format = isinstance(response_format, dict) and "type" in response_format
    return fields if has_tools or has_format else {}


def _check_fields(fields: Mapping[str, Any]) -> None:
    for name, wanted in _TYPES.items():
        if name in fields and not isinstance(fields[name], wanted):
            raise CellError(f"{name!r} is {quote(fields[name])}. Write it as in a request to OpenAI's chat API.")
    for tool in fields.get("tools", ()):
        is_typed = isinstance(tool, dict) and "type" in tool
        if not is_typed or (tool["type"] == "function" and not _has_name(tool.get("function"))):
            raise CellError('each tool must be as in OpenAI\'s format: {"type": "function", "function": {"name": …}}.')
    described = fields.get("response_format", {}).get("json_schema") or {}
    if not isinstance(described, dict) or not isinstance(described.get("schema", {}), dict):
        raise CellError("in 'response_format', 'json_schema' and its 'schema' must be objects.")


def _has_name(function: object) -> bool:
    return isinstance(function, dict) and isinstance(function.get("name"), str)


def _messages(turns: object) -> tuple[Message, ...]:
    if not isinstance(turns, list) or not turns:
        raise CellError(f"'messages' must be a list of at least one message, but is {quote(turns)}.")
    messages = []
    for number, turn in enumerate(turns, 1):
        if problem := _problem_with(turn):
            raise CellError(f"message {number} {problem}")
        # `weight` is for fine-tuning alone, and Parquet fills in with nulls the keys that only other turns have.
        kept = {
            key: value for key, value in turn.items() if key != "weight" and (value is not None or key == "content")
        }
        messages.append(Message.from_dict(kept))
    return tuple(messages)


def _problem_with(turn: object) -> str | None:
    """Return what keeps a turn from being a message in OpenAI's format, as the end of a sentence."""
    if not isinstance(turn, dict) or turn.get("role") not in ROLES:
        return f'needs a "role", which is one of {", ".join(ROLES)}, and a "content".'
    content = turn.get("content")
    calls = turn.get("tool_calls") or []
    if not isinstance(calls, list) or not all(
        isinstance(call, dict) and _has_name(call.get("function")) for call in calls
    ):
        return 'has a tool call that is not as in OpenAI\'s format: {"id": …, "function": {"name": …, "arguments": …}}.'
    if content is None and not calls and not isinstance(turn.get("refusal"), str):
        return 'has no "content". Add it, or remove the message.'
    if isinstance(content, list) and not all(map(_is_part, content)):
        return 'has a part that is not as in OpenAI\'s format: {"type": "text", "text": …}.'
    if not isinstance(content, str | list | None):
        return f"has {quote(content)} for its content, which must be text or a list of parts."
    return None


def _is_part(part: object) -> bool:
    if not isinstance(part, dict) or not isinstance(part.get("type"), str):
        return False
    return part["type"] != "text" or isinstance(part.get("text"), str)
