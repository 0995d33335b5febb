"""Read the samples that are recorded in one row. "Recorded samples" in `docs/files.md` describes the columns."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar, cast

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question, Recording
from thinkroom.questions.cells import COUNT_LIMIT, as_count, as_text, as_text_or_json, cell_value, parse_json_cell
from thinkroom.questions.measure_cells import UNKNOWN_WORDS
from thinkroom.questions.table import CellError, Row, quote

T = TypeVar("T")

_LIST_ROLES = ("answers", "texts", "tokens", "finish_reasons")
"""In a row that is a whole question, a column with one of these roles has one entry for each sample."""
_DECIMAL_COMMA = re.compile(r"\d+,\d+")
"""A duration such as `1,250`. No call takes a thousand seconds and is timed so roughly."""
_MIN_ROWS_WITHOUT_REPEATS = 5
"""Fewer rows could be a model's samples that happen to include the gold and never repeat. More would miss small sets
of accepted answers."""


def read_single_sample(row: Row, columns: Mapping[str, str]) -> Recording:
    """Return the recording of a row that is one sample. `columns` maps roles to the row's columns."""

    def read_cell(role: str, convert: Callable[[object, str], T]) -> T | None:
        if role not in columns:
            return None
        column = columns[role]
        return convert(row[column], quote(column))

    return Recording(
        answers=[read_cell("prediction", as_text_or_json)],
        texts=[read_cell("response", as_text_or_json)],
        tokens=[read_cell("tokens", as_count)],
        input_tokens=read_cell("input_tokens", as_count),
        finish_reasons=[read_cell("finish_reasons", as_text)],
        seconds=[read_cell("seconds", _as_seconds)],
    )


def read_sample_lists(row: Row, columns: Mapping[str, str]) -> Recording:
    """Return the recording of a row that lists all of a question's samples. `columns` maps roles to its columns."""
    has_gold = "answer" in columns and cell_value(row[columns["answer"]]) is not None
    lists = {}
    for role in _LIST_ROLES:
        if role in columns:
            entries = _read_list(row[columns[role]], columns[role], role, has_gold)
            if entries is not None:
                lists[role] = entries
    if not lists.get("answers") and not lists.get("texts"):
        raise CellError(
            "the row has no recorded samples. In a file with 'answers' or 'texts', every row needs at least one: "
            "add them or remove the row. To read the questions alone, pass --column answers= --column texts=."
        )
    samples = len(lists.get("answers") or lists["texts"])
    if seconds := _listed_seconds(row, columns.get("seconds"), samples):
        lists["seconds"] = seconds
    distinct_lengths = set(map(len, lists.values()))
    if len(distinct_lengths) > 1:
        lengths = ", ".join(f"{quote(columns[role])} has {len(entries)}" for role, entries in lists.items())
        raise CellError(f"the lists differ in length ({lengths}). Give each one entry per sample, null if unknown.")
    return Recording(
        answers=_stripped_texts(lists.get("answers"), "each recorded answer"),
        texts=_reply_texts(lists.get("texts")),
        tokens=_token_counts(lists.get("tokens")),
        input_tokens=_input_tokens(row, columns.get("input_tokens")),
        finish_reasons=_stripped_texts(lists.get("finish_reasons"), "each finish reason"),
        seconds=[_as_seconds(entry, "each duration") for entry in seconds] if seconds else None,
    )


def _listed_seconds(row: Row, column: str | None, samples: int) -> list[object] | None:
    """Return each sample's duration. One number for several could be their sum or their mean, and is not used."""
    value = None if column is None else parse_json_cell(row[column], column)
    if isinstance(value, list):
        return value
    return [value] if value is not None and samples == 1 else None


def _as_seconds(cell: object, subject: str) -> float | None:
    """Return a duration, or None if it is missing."""
    text = as_text(cell, subject)
    if text is None or text.lower() in UNKNOWN_WORDS:
        return None
    with suppress(ValueError):
        if 0 <= (seconds := float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)) < math.inf:
            return seconds
    raise CellError(
        f"{subject} must be a number of seconds, but is {quote(text)}. To ignore the column, pass --column seconds=."
    )


def _read_list(cell: object, column: str, role: str, has_gold: bool) -> list[object] | None:
    """Return the list in a cell, or None if the cell is empty."""
    value = cell if type(cell) is list else parse_json_cell(cell, column)
    if role == "answers" and _holds_objects(value) and not (has_gold and isinstance(value, list)):
        raise CellError(
            f"{quote(column)} holds objects, as a set of accepted gold answers does, and not a model's recorded "
            f"answers. If they are gold, pass --column answer={column}. To ignore them, pass --column answers=."
        )
    if value is None or isinstance(value, list):
        return value
    if role == "answers":
        advice = f"If it is the gold answer, pass --column answer={column}."
    else:
        advice = f"To ignore it, pass --column {role}= (with no name)."
    raise CellError(f"{quote(column)} must be a JSON list with one entry per sample, but is {quote(value)}. {advice}")


def _holds_objects(value: object) -> bool:
    """Return whether this is an object, or a list that begins with one."""
    if isinstance(value, list) and value:
        return isinstance(value[0], Mapping)
    return isinstance(value, Mapping)


def _stripped_texts(entries: list[object] | None, subject: str) -> list[str | None] | None:
    """Return each entry as text without the white space around it, with None for an empty one."""
    if entries is None:
        return None
    # A file can hold millions of entries, so the usual list, which has only strings, is stripped in one call.
    try:
        texts: list[str | None] = list(map(str.strip, cast(list[str], entries)))
    except TypeError:
        texts = [entry.strip() if type(entry) is str else as_text_or_json(entry, subject) for entry in entries]
    if all(texts):
        return texts
    return [text or None for text in texts]


def _reply_texts(entries: list[object] | None) -> list[str | None] | None:
    """Return each reply as text. A string is kept exactly as the model wrote it."""
    if entries is None:
        return None
    return [entry if type(entry) is str else as_text(entry, "each recorded text") for entry in entries]


def _token_counts(entries: list[object] | None) -> list[int | None] | None:
    if entries is None:
        return None
    # The usual list, which has only integers, is checked as a whole for speed.
    if set(map(type, entries)) == {int}:
        counts = cast(list[int], entries)
        if min(counts) >= 0 and max(counts) < COUNT_LIMIT:
            return list(counts)
    return [as_count(entry, "each count of tokens") for entry in entries]


def _input_tokens(row: Row, column: str | None) -> int | None:
    """Return the question's input tokens, which a row may give once or repeat for each sample."""
    if column is None:
        return None
    value = parse_json_cell(row[column], column)
    entries = value if isinstance(value, list) else [value]
    counts = {as_count(entry, quote(column)) for entry in entries}
    counts.discard(None)
    if len(counts) > 1:
        raise CellError(f"{quote(column)} differs between samples. Give one count for the question.")
    return counts.pop() if counts else None


def check_not_accepted_answers(questions: list[Question], column: str) -> None:
    """Raise `InputError` if the `answers` column seems to list accepted gold answers, and not a model's samples."""
    if not all(map(_could_list_accepted_answers, questions)):
        return
    has_golds = any(question.gold is not None for question in questions)
    rows_with_several = sum(len(question.recording or ()) > 1 for question in questions)
    if has_golds and rows_with_several < _MIN_ROWS_WITHOUT_REPEATS:
        return
    raise InputError(
        f"{questions[0].source}: {quote(column)} looks like a list of accepted gold answers, not a model's "
        f"samples, because no row repeats an answer. If they are samples, pass --column answers={column}. If they "
        f"are gold, pass --column answer={column}, or ignore them with "
        "--column answers= (with no name)."
    )


def _could_list_accepted_answers(question: Question) -> bool:
    """Return whether the row shows no sign of a model, which repeats itself, fails to answer or misses the gold."""
    recording = question.recording
    if recording is None or not question.text:
        return False
    has_only_answers = recording == Recording(answers=recording.answers)
    if not has_only_answers:
        return False
    answers = recording.answers or []
    if None in answers or len(set(answers)) < len(answers):
        return False
    return question.gold is None or question.gold in answers
