"""The one object that the rest of thinkroom grades with."""

import asyncio
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading import custom, extraction, keys, symbolic
from thinkroom.grading.kinds import KINDS
from thinkroom.grading.markup import is_formula
from thinkroom.grading.reply import LONGEST, visible


class Grader:
    """Extracts answers from replies, says which are the same, and scores them against the gold answer.

    `spec` is one of KINDS, `regex:PATTERN`, `module:function`, `file.py:function`, or a function
    `(answer, gold) -> bool`, which may be async. A pattern changes only the extraction, and a function the scoring.
    """

    def __init__(self, spec: str | custom.Scorer = "auto") -> None:
        self.name: str = spec if isinstance(spec, str) else "custom"
        self._kind = "auto"
        self._pattern: re.Pattern[str] | None = None
        self._scorer: custom.Scorer | None = None
        if callable(spec):
            self._scorer = spec
        elif spec in KINDS:
            self._kind = spec
        elif isinstance(spec, str) and spec.startswith("regex:"):
            self._pattern = custom.pattern(spec.removeprefix("regex:"))
        elif isinstance(spec, str) and re.fullmatch(r".+:\w+", spec):
            self.name = "custom"
            self._scorer = custom.load(spec)
        else:
            raise InputError(
                f"There is no grader {spec!r}. Use {', '.join(KINDS)}, regex:PATTERN, module:function "
                "or file.py:function."
            )

    def extract(self, text: str, choices: Sequence[str] = ()) -> str | None:
        """Return the answer that a reply states, or None if it states none."""
        text = visible(text)
        if not text:
            return None
        if self._pattern:
            return custom.last_match(self._pattern, text)
        if answer := extraction.extract(text, self._kind, tuple(choices)):
            return answer
        return text if self._scorer else None  # the user's function may make sense of the whole reply

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        """Return a cheap normal form of an answer. Equal keys mean equal answers."""
        if not choices and answer.isdigit() and answer.isascii():
            if self._kind == "text":
                return answer
            return answer.lstrip("0") or "0"
        return keys.key(answer, self._kind, tuple(choices))

    def same(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        """Say whether two answers are equal. Formulas can take seconds, so code on an event loop uses `asame`."""
        verdict = self._compare_keys(first, second, choices)
        return verdict if isinstance(verdict, bool) else symbolic.equal(*verdict)

    async def asame(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        """Say whether two answers are equal, and leave the event loop free while formulas are compared."""
        verdict = self._compare_keys(first, second, choices)
        if isinstance(verdict, bool):
            return verdict
        thread = _formula_thread(os.getpid())
        return await asyncio.get_running_loop().run_in_executor(thread, symbolic.equal, *verdict)

    async def score(self, question: Question, answer: str) -> bool:
        """Say whether an extracted answer is right, for a question that has a gold answer."""
        gold = question.gold or ""
        if self._scorer:
            return await custom.score(self._scorer, answer, gold)
        return await self.asame(answer, gold, question.choices)

    def _compare_keys(self, first: str, second: str, choices: Sequence[str]) -> bool | tuple[str, str]:
        """Return whether two answers are equal where their keys settle it, and else the two formulas to compare."""
        first = self.key(first, choices)
        second = self.key(second, choices)
        if first == second:
            return True
        are_words = self._kind in ("text", "choice") or (self._kind == "auto" and bool(choices))
        if are_words or max(len(first), len(second)) > LONGEST:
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


@cache
def _formula_thread(process: int) -> ThreadPoolExecutor:
    """Return the thread that waits for this process's comparisons of formulas. A forked process needs its own.

    They run one at a time, so on the event loop's own pool a slow one would tie up every thread.
    """
    return ThreadPoolExecutor(1, "thinkroom-formulas")
