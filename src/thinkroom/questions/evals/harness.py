"""Read what lm-evaluation-harness writes with `--log_samples`: one row for each document and filter."""

from collections.abc import Mapping
from json import JSONDecodeError

from msgspec.structs import replace

from thinkroom.questions.cells import as_text, cell_value, parse_json_cell
from thinkroom.questions.jsonvalue import parse_json
from thinkroom.questions.literals import python_list
from thinkroom.questions.table import CellError, InputTable, NumberedRow, Row, quote, row_error

IDENTIFYING_KEYS = {"doc_id", "resps"}
"""A table whose first row has all of these keys is taken for the harness's log."""


def translate(table: InputTable) -> InputTable:
    """Return a table with one row for each document, whose `texts` are its replies.

    A filter gives one answer for all the repeats, so the filters' answers are of no use as samples.
    """
    documents: dict[str | None, NumberedRow] = {}
    for number, logged in table.rows:
        try:
            row = _document_row(logged)
            document_id = as_text(row["id"], "'doc_id'")
        except CellError as error:
            raise row_error(table.name, number, error) from None
        first_number, first_row = documents.setdefault(document_id, (number, row))
        if first_row != row:
            raise row_error(
                table.name,
                number,
                f"document {quote(row['id'])} is also in row {first_number}, with other replies. "
                "Give the samples of one task and one run in each file.",
            )
    return replace(table, rows=list(documents.values()))


def _document_row(logged: Row) -> Row:
    """Return one logged row with its columns named by role.

    `arguments` holds the document's requests, each as a prompt and then its settings. `resps` holds a list of replies
    for each request.
    """
    requests = _as_list(parse_json_cell(logged.get("arguments"), "arguments"))
    arguments = _as_list(requests[0]) if requests else []
    replies_by_request = _as_list(parse_json_cell(logged.get("resps"), "resps"))
    replies = _as_list(replies_by_request[0]) if replies_by_request else []
    if not replies:
        raise CellError("'resps' holds no list of replies. Give the file as lm-evaluation-harness wrote it.")

    # A task that generates text makes one request, with an object of settings, and gets strings back.
    has_settings = any(isinstance(argument, Mapping) for argument in arguments[1:])
    asks_for_text = has_settings or not requests
    got_text = all(isinstance(reply, str | None) for reply in replies)
    if len(replies_by_request) > 1 or not asks_for_text or not got_text:
        raise CellError(
            "this lm-evaluation-harness task scores log-likelihoods, so it holds no samples. "
            "Run a generate_until task, such as gsm8k_cot_self_consistency, with repeats above 1."
        )
    return {
        "id": logged.get("doc_id"),
        "question": _question_text(arguments[0]) if arguments else None,
        "answer": _gold(logged.get("target")),
        "texts": replies,
    }


def _as_list(value: object) -> list[object]:
    """Return the entries of a list, or of the object with numbered keys that newer versions write in its place."""
    if isinstance(value, Mapping):
        return [value[key] for key in sorted(value, key=str)]
    value = cell_value(value)
    return value if isinstance(value, list) else []


def _question_text(prompt: object) -> str | None:
    """Return the prompt as it was sent or, if it is a chat, the user's last message."""
    if isinstance(prompt, list) and len(prompt) == 1:
        prompt = prompt[0]
    chat = prompt
    if isinstance(prompt, str) and prompt.startswith("[{"):  # A chat is stored as JSON in a string.
        try:
            chat = parse_json(prompt)
        except JSONDecodeError:
            return prompt
    text = prompt
    for message in _as_list(chat):
        if isinstance(message, Mapping) and message.get("role") == "user":
            text = message.get("content")
    return text if isinstance(text, str) else None


def _gold(target: object) -> object:
    """Return a target, which the harness stores as Python prints it if it is a list."""
    return (python_list(target) or target) if isinstance(target, str) else target
