"""The samples recorded in a row."""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question, Recording
from thinkroom.questions.cells import as_count, as_text, unpack
from thinkroom.questions.table import CellError, Row, quote

T = TypeVar("T")


def read_recording(row: Row, columns: Mapping[str, str]) -> Recording:
    """`columns` maps our names to the row's."""
    lists = {
        ours: items
        for ours in ("answers", "texts", "tokens", "finish_reasons")
        if ours in columns and (items := _list(row[columns[ours]], columns[ours], ours)) is not None
    }
    if not (lists.get("answers") or lists.get("texts")):
        raise CellError(
            "the row has no recorded samples. In a file with 'answers' or 'texts', every row needs at least one: "
            "add them or remove the row. To read the questions alone, pass --column answers= --column texts=."
        )
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{quote(columns[ours])} has {len(items)}" for ours, items in lists.items())
        raise CellError(f"the lists differ in length ({lengths}). Give each one entry per sample, null if unknown.")
    return Recording(
        answers=_words(lists.get("answers"), "each recorded answer"),
        texts=_texts(lists.get("texts")),
        tokens=_counts(lists.get("tokens")),
        input_tokens=_input_tokens(row, columns.get("input_tokens")),
        finish_reasons=_words(lists.get("finish_reasons"), "each finish reason"),
    )


def read_sample(row: Row, columns: Mapping[str, str]) -> Recording:
    """A row that is one sample."""

    def cell(ours: str, read: Callable[[object, str], T]) -> T | None:
        return read(row[columns[ours]], quote(columns[ours])) if ours in columns else None

    return Recording(
        answers=[cell("prediction", as_text)],
        texts=[cell("response", as_text)],
        tokens=[cell("tokens", as_count)],
        input_tokens=cell("input_tokens", as_count),
        finish_reasons=[cell("finish_reasons", as_text)],
    )


def _list(value: object, column: str, ours: str) -> list[object] | None:
    if type(value) is not list:
        value = unpack(value, column)
    first = value[0] if isinstance(value, list) and value else value
    if ours == "answers" and isinstance(first, Mapping):
        raise CellError(
            f"{quote(column)} holds objects, as a set of accepted gold answers does, and not a model's recorded "
            "answers. Put one gold answer in an 'answer' column, and pass --column answers= to ignore this one."
        )
    if value is None or isinstance(value, list):
        return value
    cure = f"If it is the gold answer, pass --column answer={column}."
    raise CellError(
        f"{quote(column)} must be a JSON list with one entry per sample, but is {quote(value)}. "
        + (cure if ours == "answers" else f"To ignore it, pass --column {ours}= (with no name).")
    )


def _words(items: list[object] | None, what: str) -> list[str | None] | None:
    if items is None:
        return None
    try:
        words: list[str | None] = list(map(str.strip, cast(list[str], items)))
    except TypeError:
        return [(item.strip() or None) if type(item) is str else as_text(item, what) for item in items]
    return words if all(words) else [word or None for word in words]


def _texts(items: list[object] | None) -> list[str | None] | None:
    if items is None:
        return None
    return [item if type(item) is str else as_text(item, "each recorded text") for item in items]


def _counts(items: list[object] | None) -> list[int | None] | None:
    if items is None:
        return None
    numbers = cast(list[int], items)
    if set(map(type, items)) == {int} and min(numbers) >= 0 and max(numbers) < 10**15:
        return list(numbers)
    return [as_count(item, "each count of tokens") for item in items]


def _input_tokens(row: Row, column: str | None) -> int | None:
    if column is None:
        return None
    value = unpack(row[column], column)
    counts = {as_count(item, quote(column)) for item in (value if isinstance(value, list) else [value])} - {None}
    if len(counts) > 1:
        raise CellError(f"{quote(column)} differs between samples. Give one count for the question.")
    return counts.pop() if counts else None


def refuse_accepted_answers(questions: list[Question], column: str) -> None:
    """Stop where `answers` seems to list right answers. A model repeats itself or errs; such a list does neither."""
    several = 0
    for question in questions:
        recording = question.recording
        if recording is None or recording != Recording(answers=recording.answers) or not question.text:
            return
        answers = recording.answers or []
        if None in answers or len(set(answers)) < len(answers):
            return
        if question.gold is not None and question.gold not in answers:
            return
        several += len(answers) > 1
    if several >= 5 or all(question.gold is None for question in questions):
        raise InputError(
            f"{questions[0].source}: {quote(column)} looks like a list of accepted gold answers, not a model's "
            f"samples, because no row repeats an answer. If they are samples, pass --column answers={column}. If they "
            f"are gold, keep one for each question and pass --column answer={column}, or ignore them with "
            "--column answers= (with no name)."
        )
