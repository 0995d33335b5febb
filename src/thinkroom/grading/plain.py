"""Short answers: numbers, formulas, the letter of an option, and a few words."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from thinkroom.core.question import Question
from thinkroom.grading import extraction, keys, symbolic
from thinkroom.grading.json_values import FENCED, as_json, container, value_key
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.markup import is_formula
from thinkroom.grading.reasoning import visible
from thinkroom.grading.reply import LONGEST
from thinkroom.grading.sections import answering_part


class PlainAnswers(AnswerKind):
    """`kind` is `number`, `choice`, `math` or `text`, or `auto` for any of those by the look of each reply."""

    def __init__(self, kind: str = "auto") -> None:
        self._kind = kind

    def extract(self, text: str, choices: Sequence[str] = ()) -> str | None:
        """Return the answer that a whole reply states, or None if it states none."""
        text = visible(text)
        return self.find(text, Question(0, choices=tuple(choices))) if text else None

    def find(self, text: str, question: Question) -> str | None:
        text = answering_part(text, question.text)
        if not text:
            return None
        if self._kind == "auto" and not question.choices and (data := _whole_object(text)):
            return data
        return extraction.extract(text, self._kind, question.choices) or None

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        if answer.startswith('{"') and (value := container(answer)):
            return value_key(value)
        if not choices and answer.isdigit() and answer.isascii():
            if self._kind == "text":
                return answer
            return answer.lstrip("0") or "0"
        return keys.key(answer, self._kind, tuple(choices))

    def same(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        verdict = self._compare_keys(first, second, choices)
        return verdict if isinstance(verdict, bool) else symbolic.equal(*verdict)

    async def asame(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        verdict = self._compare_keys(first, second, choices)
        if isinstance(verdict, bool):
            return verdict
        quick_verdict = symbolic.quick_verdict(*verdict)
        if quick_verdict is not None:
            return quick_verdict
        thread = _formula_thread(os.getpid())
        return await asyncio.get_running_loop().run_in_executor(thread, symbolic.equal, *verdict)

    def _compare_keys(self, first: str, second: str, choices: Sequence[str]) -> bool | tuple[str, str]:
        """Return whether two answers are equal where their keys settle it, and else the two formulas to compare."""
        first = self.key(first, choices)
        second = self.key(second, choices)
        if first == second:
            return True
        if first.isdigit() and second.isdigit() and (first + second).isascii():
            return False  # Most pairs in a large vote are whole numbers, which need none of the work below.
        are_words = self._kind in ("text", "choice") or (self._kind == "auto" and bool(choices))
        if are_words or first.startswith('{"') or max(len(first), len(second)) > LONGEST:
            return False

        # x=2 equals 2, but not y=2, so a name is dropped only where the other answer has none.
        first_is_named = keys.unnamed(first) != first
        second_is_named = keys.unnamed(second) != second
        if first_is_named and not second_is_named:
            first = self.key(keys.unnamed(first))
        elif second_is_named and not first_is_named:
            second = self.key(keys.unnamed(second))
        if first == second:
            return True
        if keys.is_number(first) and keys.is_number(second):
            return False
        if is_formula(first) and is_formula(second):
            return first, second
        return False


def _whole_object(text: str) -> str | None:
    """Return a reply that is one object of JSON, unless it has a field for the answer."""
    fenced = FENCED.fullmatch(text)
    value = container(fenced["code"].strip() if fenced else text)
    if not isinstance(value, dict) or any("answer" in key.lower() for key in value):
        return None
    return as_json(value)


@cache
def _formula_thread(process: int) -> ThreadPoolExecutor:
    """Return the thread that waits for this process's comparisons of formulas. A forked process needs its own.

    They run one at a time, so on the event loop's own pool a slow one would tie up every thread.
    """
    return ThreadPoolExecutor(1, "thinkroom-formulas")
