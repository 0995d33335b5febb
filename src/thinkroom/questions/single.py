"""Read one question that an application asks."""

from collections.abc import Mapping, Sequence
from typing import Any

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.cells import as_text_or_json
from thinkroom.questions.chats import SAMPLING_FIELDS, SHAPING_FIELDS, read_chat
from thinkroom.questions.choices import read_choices
from thinkroom.questions.table import CellError

Asked = str | Sequence[Mapping[str, Any]] | Mapping[str, Any]
"""A question's text, its messages, or a whole row with one of those and other values."""
OWN_KEYS = ("question", "messages", "choices", *SHAPING_FIELDS, *SAMPLING_FIELDS)
"""The keys of such a row that are parts of the question, and not values for a template."""


def read_question(asked: Asked, choices: Sequence[str] = (), values: Mapping[str, Any] | None = None) -> Question:
    """Return the question as a row of a file would give it, so that both are asked in the same words."""
    row: dict[str, Any] = dict(asked) if isinstance(asked, Mapping) else {"question": asked}
    row.update(values or {})
    cell = row.get("question", row.get("messages"))
    try:
        chat = read_chat(cell, row)
        options = read_choices(list(choices) or row.get("choices"), "choices")
        columns = {name: as_text_or_json(value, name) or "" for name, value in row.items() if name not in OWN_KEYS}
    except CellError as error:
        raise InputError(f"In the question, {error}") from None
    if chat:
        return Question(id=0, text=chat.asked, choices=options.texts, chat=chat, columns=columns)
    if not isinstance(cell, str) or not cell.strip():
        raise InputError("The question is empty, or is neither a string nor a list of messages.")
    return Question(id=0, text=cell.strip(), choices=options.texts, columns=columns)
