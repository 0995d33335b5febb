"""A request that a server recorded: how it is stored, and the id by which it is known."""

import hashlib
import json
import re
from typing import Any

from msgspec.structs import replace

from thinkroom.core.message import Message
from thinkroom.core.question import Chat, Question

BOOKKEEPING_FIELDS = ("metadata", "store", "user", "safety_identifier", "prompt_cache_key")
"""They say who asked, and not what. They are not stored, so no probe is ever made in an end user's name."""
SAMPLES_APART = 10**7
"""The samples of each repeat of a request are numbered from the next multiple of this, which no question reaches."""
_REQUEST_ID = re.compile(r"req-[0-9a-f]{12}(-[0-9]+)?")


def without_bookkeeping(fields: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return the fields of a request that can change its reply."""
    return {name: value for name, value in (fields or {}).items() if name not in BOOKKEEPING_FIELDS} or None


def with_request_id(question: Question) -> Question:
    """Return the question with an id made from what it asks, so that it has the same one in every ledger."""
    asked = [question.wording(), question.columns or {}]
    digest = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
    return replace(question, id=f"req-{digest[:12]}")


def is_request_id(name: object) -> bool:
    """Say whether an id is one that `with_request_id` makes, with or without the number of a repeat."""
    return _REQUEST_ID.fullmatch(str(name)) is not None


def encode_request(question: Question) -> str:
    """Return the JSON in which a ledger holds a request."""
    chat = question.chat
    assert chat is not None
    stored = {
        "messages": chat.as_list(),
        "fields": chat.fields,
        "cap": chat.cap,
        "bare": chat.is_bare,
        "choices": question.choices,
        "columns": question.columns,
    }
    return json.dumps(stored)


def decode_request(text: str) -> Question:
    """Return the question in the JSON of `encode_request`."""
    stored = json.loads(text)
    chat = Chat(tuple(map(Message.from_dict, stored["messages"])), stored["fields"], stored["cap"], stored["bare"])
    return Question(0, chat.asked, choices=tuple(stored["choices"]), chat=chat, columns=stored["columns"])
