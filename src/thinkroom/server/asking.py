"""From the body of a chat request to the question that it asks."""

import re
from collections.abc import Collection
from string import ascii_uppercase
from typing import Any

from msgspec.structs import replace

from thinkroom.core.call import asks_for_json
from thinkroom.core.plan import PlanData
from thinkroom.core.question import Chat, Question
from thinkroom.questions.cells import as_text_or_json
from thinkroom.questions.chats import read_chat
from thinkroom.questions.choices import read_choices
from thinkroom.questions.columns import normalize_name
from thinkroom.questions.table import CellError
from thinkroom.server.errors import bad_request, unsupported

Body = dict[str, Any]

ROUTING_FIELDS = ("api_base", "base_url", "api_key", "extra_headers", "fallbacks", "models", "route")
"""A gateway such as LiteLLM or OpenRouter would let these choose another server, key or model. They are never sent."""
UNCAPPING_FIELDS = ("n_predict", "n_cmpl", "best_of", "max_output_tokens", "max_new_tokens")
"""Some servers would write more than the cap for these. They are not sent under a plan, or a limit on spending."""
COLUMNS = "thinkroom_columns"
"""Each chat request that we made from another kind has this. It holds values for templates, and is never sent."""
_TYPES: dict[str, tuple[type, str]] = {
    "model": (str, "a string"),
    "messages": (list, "a list of messages"),
    "metadata": (dict, "an object"),
    COLUMNS: (dict, "an object"),
    "stream": (bool, "true or false"),
    "stream_options": (dict, "an object"),
    "n": (int, "a whole number"),
    "max_tokens": (int, "a whole number"),
    "max_completion_tokens": (int, "a whole number"),
}
"""The fields that the server reads itself."""
_OPTION = re.compile(r"^[ \t]*\(?([A-Z])[.):][ \t]*(\S.*)$", re.M)
"""A line that offers a lettered option, such as `B. Paris` or `(B) Paris`."""


def checked(body: Body) -> Body:
    """Return a body without what its caller may not choose. Raises ApiError if a field that we read is malformed."""
    for name, (wanted, in_words) in _TYPES.items():
        if body.get(name) is not None and not isinstance(body[name], wanted):
            raise bad_request(f"{name!r} must be {in_words}.", name)
    if not body.get("messages"):
        raise bad_request("'messages' must be a list of at least one message.", "messages")
    return without(body, ROUTING_FIELDS)


def without(body: Body, names: Collection[str]) -> Body:
    """Return the body without the fields of these names."""
    return {name: value for name, value in body.items() if name not in names}


def require_one_choice(body: Body, why: str) -> None:
    """Raise ApiError if the body asks for several completions."""
    if body.get("n") not in (None, 1):
        raise unsupported("n", f"{why} Send a request for each.")


def question_in(body: Body) -> Question:
    """Return the request as a question, whose columns are its `metadata`. Raises ApiError if it is malformed."""
    metadata = _metadata(body)
    try:
        chat = read_chat(without(body, [COLUMNS]), {})
        columns = {name: as_text_or_json(value, name) or "" for name, value in metadata.items()}
    except CellError as error:
        raise bad_request(f"In the request, {error}") from None
    assert chat is not None
    return Question(0, chat.asked, chat=chat, columns=columns)


def question_for_plan(body: Body, plan: PlanData) -> Question:
    """Return the request as a question like those of the plan's probe."""
    require_one_choice(body, "A plan gives one answer.")
    question = question_in(without(body, UNCAPPING_FIELDS))
    assert question.chat is not None
    chat = question.chat
    metadata = _metadata(body)

    in_templates = set(map(normalize_name, plan.task.columns))
    given = set(map(normalize_name, metadata))
    for name in plan.task.columns:
        if normalize_name(name) not in given:
            raise bad_request(f"The plan's prompt needs {{{name}}}. Give it in the request's metadata.", "metadata")
    sendable = body.get("metadata") or {}
    for_upstream = {name: value for name, value in sendable.items() if normalize_name(name) not in in_templates}

    choices: tuple[str, ...] = ()
    if (plan.task.kind or plan.task.grader) in ("choice", "set"):
        choices = _given_options(metadata.get("choices")) or _options_in(question.text)
        for_upstream.pop("choices", None)
    fields = without(chat.fields or {}, ["metadata"]) | ({"metadata": for_upstream} if for_upstream else {})
    is_bare = _is_bare(chat, plan)
    text = question.text.strip() if is_bare else question.text
    return replace(question, text=text, choices=choices, chat=replace(chat, fields=fields or None, is_bare=is_bare))


def _metadata(body: Body) -> dict[str, Any]:
    return body.get(COLUMNS) or body.get("metadata") or {}


def _is_bare(chat: Chat, plan: PlanData) -> bool:
    """Say whether a request stands for a text, which the probe put into our default prompt."""
    if chat.messages[-1].role != "user" or chat.has_tools or asks_for_json(chat.fields):
        return False
    if plan.of_requests is None:  # an older plan does not say
        return len(chat.messages) == 1
    return not plan.of_requests


def _given_options(cell: object) -> tuple[str, ...]:
    try:
        return read_choices(cell, "choices").texts
    except CellError as error:
        raise bad_request(f"In the request's metadata, {error}", "metadata") from None


def _options_in(text: str) -> tuple[str, ...]:
    """Return the options that a text lists, one on a line and lettered from A."""
    options: list[str] = []
    for letter, option in _OPTION.findall(text):
        if letter == "A":
            options = []
        if ascii_uppercase.index(letter) == len(options):
            options.append(option.strip())
    return tuple(options) if len(options) > 1 else ()
