"""The two kinds of arm in a comparison: a solver, and the answers of an earlier run."""

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import msgspec

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading import Grader
from thinkroom.models import Model
from thinkroom.runtime.answers import Answer, answer_question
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

    async def answer(self, scope: Scope, question: Question, repeat: int) -> Answer: ...


@dataclass(frozen=True)
class SolverArm:
    """A strategy on given variants."""

    name: str
    solver: Solver

    @property
    def models(self) -> Sequence[Model]:
        return self.solver.models

    async def answer(self, scope: Scope, question: Question, repeat: int) -> Answer:
        return await answer_question(scope, self.solver, question, repeat)


@dataclass(frozen=True)
class FileArm:
    """A file that `run -o` wrote. Answers that were not graded then are graded now."""

    name: str
    answers: dict[str, Answer]
    """By the question's id."""
    grader: Grader
    models: Sequence[Model] = ()

    async def answer(self, scope: Scope, question: Question, repeat: int) -> Answer:
        answer = self.answers[str(question.id)]
        if answer.outcome != "ungraded":
            return answer
        if question.gold is None:
            raise InputError(f"{self.name}: the answer to {question.id} is ungraded. Add the file of gold answers.")
        is_right = await self.grader.score(question, answer.answer or "")
        return msgspec.structs.replace(answer, outcome="right" if is_right else "wrong")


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
