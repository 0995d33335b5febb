"""The user's own functions, for any of the three steps of grading."""

import asyncio
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading.json_values import as_json


@dataclass(frozen=True)
class Grader:
    """Grades by functions of your own. Each is optional, and may be async. thinkroom never runs a model's code itself.

    A plain function is called on the thread that runs the command, so it may use an SQLite connection or signals. It
    holds up the calls in flight, so a slow one should be async.

    Args:
        extract: `extract(text)` returns the answer in a reply, or None if it has none.
        key: `key(answer)` returns what the answer does, such as a query's rows. Answers with equal keys vote together,
            and one whose key is None votes alone. Without `score`, an answer is right if the gold has the same key.
        score: `score(question, answer, gold)` returns a bool, or a number from 0 to 1. The question is its text, with
            the attributes `id`, `messages` and `columns`. The gold is a text, a list of texts, or None.

    Example:
        >>> import sqlite3, thinkroom
        >>> def rows(query):
        ...     return sqlite3.connect(":memory:").execute(query).fetchall()
        >>> questions = [{"question": "Select four.", "answer": "SELECT 4"}]
        >>> def model(prompt):
        ...     return "Answer: SELECT 2 + 2"
        >>> thinkroom.run(questions, model, strategy="single", grader=thinkroom.Grader(key=rows), ledger=None).accuracy
        1.0
    """

    extract: Callable[[str], Any] | None = None
    key: Callable[[Any], Any] | None = None
    score: Callable[[Any, Any, Any], Any] | None = None

    def __post_init__(self) -> None:
        for name, function in vars(self).items():
            if function is not None and not callable(function):
                raise InputError(f"A Grader's {name} must be a function, but is {function!r:.60}.")


@dataclass(frozen=True)
class TwoArguments:
    """A function of an answer and a gold, as the `score` of a Grader. Of several accepted golds, the best counts."""

    function: Callable[[str, str], Any]

    async def __call__(self, question: object, answer: str, gold: str | list[str]) -> float:
        golds = gold if isinstance(gold, list) else [gold]
        return max([_as_score(self.function, await called(self.function, answer, each)) for each in golds])


class QuestionText(str):
    """A question as a user's `score` gets it: its text, with the rest of its row."""

    id: str | int
    messages: list[dict[str, Any]] | None
    choices: tuple[str, ...]
    columns: dict[str, str]

    @classmethod
    def of(cls, question: Question) -> Self:
        text = cls(question.text)
        text.id = question.id
        text.messages = question.chat.as_list() if question.chat else None
        text.choices = question.choices
        text.columns = dict(question.columns or {})
        return text


class _Extracted(str):
    """The text of an answer that a user's `extract` returned as another type. Their other functions get that back."""

    value: object


async def extracted(extract: Callable[[str], Any], text: str) -> str | None:
    """Return the answer that the user's function finds in a reply."""
    value = await called(extract, text)
    if value is None or isinstance(value, str):
        return str(value).encode(errors="replace").decode() if value and value.strip() else None
    try:
        answer = _Extracted(as_json(value))
    except (TypeError, ValueError):
        answer = _Extracted(value)
    answer.value = value
    return answer


async def key_of(key: Callable[[Any], Any], answer: str) -> object:
    """Return the user's key for an answer."""
    return await called(key, as_extracted(answer))


def same_key(first: Any, second: Any) -> bool:
    """Say whether two of the user's keys are equal. They need not be hashable."""
    try:
        return bool(first == second)
    except (TypeError, ValueError) as error:
        raise InputError(f"The grader's keys cannot be compared ({error}). Return a text, a tuple or a list.") from None


async def has_key_of_a_gold(grader: Grader, question: Question, answer: str) -> bool:
    """Say whether an answer does what a gold does, by the user's `key`."""
    assert grader.key
    key = await key_of(grader.key, answer)
    for gold in question.golds if key is not None else ():
        if isinstance(answer, _Extracted) and grader.extract:  # `key` takes another type, which the gold must have too
            gold = await extracted(grader.extract, gold) or gold
        if same_key(key, await key_of(grader.key, gold)):
            return True
    return False


async def score_of(score: Callable[[Any, Any, Any], Any], question: Question, answer: str) -> float:
    """Return the user's score for an answer, from 0 to 1."""
    return _as_score(score, await called(score, QuestionText.of(question), as_extracted(answer), question.shown_gold))


def as_extracted(answer: str) -> object:
    """Return an answer as the user's `extract` gave it."""
    return answer.value if isinstance(answer, _Extracted) else answer


async def called(
    function: Callable[..., Any], *arguments: object, role: str = "grader", in_thread: bool = False
) -> Any:
    """Return what a plain or async function gives. If it raises, the command stops and says what it was given."""
    try:
        result = await asyncio.to_thread(function, *arguments) if in_thread else function(*arguments)
        return await result if inspect.isawaitable(result) else result
    except InputError:
        raise
    except Exception as error:
        given = ", ".join(f"{argument!r:.60}" for argument in arguments)
        raise InputError(
            f"The {role} {name_of(function)} raised {type(error).__name__}: {error} (it was given {given}). "
            "Make it take any reply that a model may write."
        ) from error


def _as_score(function: object, verdict: Any) -> float:
    if verdict is None or isinstance(verdict, re.Match):
        return float(bool(verdict))
    try:
        if not isinstance(verdict, str) and 0 <= verdict <= 1:
            return float(verdict)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"The grader {name_of(function)} returned {verdict!r:.60}. Make it return True, False or a number from 0 to 1."
    )


def name_of(function: object) -> str:
    """Return what an error calls a function."""
    return getattr(function, "__name__", "function")
