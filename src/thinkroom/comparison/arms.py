"""The two kinds of arm in a comparison: a solver, and the answers of an earlier run."""

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

import msgspec

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading.passages import WholeAnswers
from thinkroom.grading.reasoning import visible
from thinkroom.grading.steps import Grading
from thinkroom.models import Model
from thinkroom.runtime.answers import Answer, answer_question, outcome_of
from thinkroom.runtime.options import Source
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import Solver

LONGEST_ROW = 10_000_000
"""In bytes. A file with no line ends is then refused without being read whole."""
_KEYS_OF_AN_ANSWER = (b'"agreement"', b'"outcome"', b'"calls"')
"""A first row with all of these is a damaged answer, and not a question."""


class Arm(Protocol):
    """Something that answers questions."""

    @property
    def name(self) -> str: ...

    @property
    def models(self) -> Sequence[Model]: ...

    @property
    def grading(self) -> Grading: ...

    def can_score(self, question: Question) -> bool: ...

    async def answer(self, scope: Scope, question: Question, repeat: int) -> Answer: ...


@dataclass(frozen=True)
class SolverArm:
    """A strategy on given variants."""

    name: str
    solver: Solver

    @property
    def models(self) -> Sequence[Model]:
        return self.solver.models

    @property
    def grading(self) -> Grading:
        return self.solver.grading

    def can_score(self, question: Question) -> bool:
        return self.grading.can_score(question)

    async def answer(self, scope: Scope, question: Question, repeat: int) -> Answer:
        return await answer_question(scope, self.solver, question, repeat)


@dataclass(frozen=True)
class FileArm:
    """A file that `run -o` wrote. Answers that were not graded then are graded now, and a judge scores them all."""

    name: str
    answers: dict[str, Answer]
    """By the question's id."""
    grading: Grading
    models: Sequence[Model] = ()

    def can_score(self, question: Question) -> bool:
        answer = self.answers[str(question.id)]
        if self.grading.can_score(question) or answer.score is not None or answer.outcome in ("right", "wrong"):
            return True
        return answer.answer is None and self._is_graded_throughout  # earlier releases wrote no score

    def read_anew(self, grading: Grading) -> "FileArm":
        """Return the arm with each answer found again in its reply, where the file has that."""

        def found_again(answer: Answer) -> Answer:
            found = answer.answer and answer.text and grading.kind.find(visible(answer.text), Question(answer.id))
            return msgspec.structs.replace(answer, answer=found) if found else answer

        return replace(self, answers={name: found_again(row) for name, row in self.answers.items()}, grading=grading)

    @cached_property
    def _is_graded_throughout(self) -> bool:
        return all(answer.outcome != "ungraded" for answer in self.answers.values())

    async def answer(self, scope: Scope, question: Question, repeat: int) -> Answer:
        answer = self.answers[str(question.id)]
        if answer.answer is None:
            return msgspec.structs.replace(answer, score=0.0)
        if answer.outcome != "ungraded" and not self.grading.judge:
            was_right = float(answer.outcome == "right")  # earlier releases wrote no score
            return msgspec.structs.replace(answer, score=was_right if answer.score is None else answer.score)
        if not self.grading.can_score(question):
            return answer
        judges_whole_text = self.grading.judge and isinstance(self.grading.kind, WholeAnswers) and answer.text
        stated = visible(answer.text or "") if judges_whole_text else answer.answer
        score = await self.grading.score(question, stated, scope)
        return msgspec.structs.replace(answer, answer=stated, outcome=outcome_of(score), score=score)


def read_answers(source: Source) -> dict[str, Answer] | None:
    """Return the rows of a file that `run -o` wrote, by id, or None for any other source."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return None
    answers: dict[str, Answer] = {}
    with Path(source).open("rb") as file:
        lines = iter(lambda: file.readline(LONGEST_ROW), b"")
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                answer = msgspec.json.decode(line.removeprefix(codecs.BOM_UTF8), type=Answer)
            except (ValueError, RecursionError) as error:
                if not answers and not all(key in line for key in _KEYS_OF_AN_ANSWER):
                    return None
                raise InputError(f"{source}, row {number}: {error}. Write the file again with run -o.") from None
            if str(answer.id) in answers:
                raise InputError(f"{source}, row {number}: the id {answer.id} stands twice. Keep one row for it.")
            answers[str(answer.id)] = answer
    return answers or None
