"""How one task's replies are graded. The rest of thinkroom grades through this one object."""

from dataclasses import dataclass, field
from typing import Literal

from thinkroom.core.call import Reply
from thinkroom.core.question import Question
from thinkroom.core.task import JSON_KINDS, Task
from thinkroom.grading import custom
from thinkroom.grading.assertions import AssertionAnswers
from thinkroom.grading.custom import Grader, TwoArguments
from thinkroom.grading.judge import Judge
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.labels import LabelAnswers, OpenLabelAnswers
from thinkroom.grading.passages import AnswersForFunction, CodeAnswers, WholeAnswers
from thinkroom.grading.pattern import PREFIX, PatternAnswers
from thinkroom.grading.plain import PlainAnswers
from thinkroom.grading.reasoning import visible
from thinkroom.grading.sets import SetAnswers
from thinkroom.grading.structured import FieldAnswers, JsonAnswers
from thinkroom.grading.verifier import Verifier
from thinkroom.models.base import CanCall, Model

RecordedGrades = Literal["ignored", "first", "last"]
"""Where a file's own grades stand: `first` wins over a gold, and `last` serves only where there is none."""
PASS_MARK = 0.5
"""An answer with this score or more is counted among the right ones, where outcomes are counted."""


@dataclass(frozen=True)
class Grading:
    """A kind of answer, with the user's functions and the judge that take over some of its steps."""

    kind: AnswerKind = field(default_factory=PlainAnswers)
    own: Grader = field(default_factory=Grader)
    judge: Judge | None = None
    is_scored: bool = True
    """It is not in an application, nor where only a judge could score the task and none was named."""
    verifier: Verifier | None = None
    """It scores samples for a strategy to choose by, and has no part in saying which are right."""
    recorded_grades: RecordedGrades = "ignored"

    @classmethod
    def of(
        cls, task: Task, own: Grader | None = None, judge: Judge | None = None, verifier: Verifier | None = None
    ) -> "Grading":
        """Return the grading of a task whose kind has been settled."""
        own = own or Grader()
        is_compared_by_us = own.key is None and own.score is None and task.judge is None
        kind = _kind_of(task, by_field=is_compared_by_us)
        if own.score and not task.schema and task.field is None:
            kind = AnswersForFunction(kind, golds_are_numbers=task.kind in ("number", "math", "choice"))
        is_scored = task.judge is None or judge is not None or own.score is not None
        return cls(kind, own, judge, is_scored, verifier)

    @property
    def models(self) -> list[Model]:
        """The models that scoring and verifying call."""
        return [caller.model for caller in (self.judge, self.verifier) if caller and caller.model]

    @property
    def is_short(self) -> bool:
        """Whether an answer is a few words, which a prompt can ask for after "Answer:"."""
        return self.kind.is_short and self.own.extract is None

    @property
    def compares_with_gold(self) -> bool:
        """Whether an answer is right just if it equals a gold, so that the two should look alike."""
        is_ours = self.own.score is None and self.own.key is None and self.judge is None
        return is_ours and not isinstance(self.kind, AssertionAnswers)

    def can_score(self, question: Question) -> bool:
        """Say whether there is anything to score an answer to this question by."""
        if self.can_score_any_answer(question):
            return True
        grades = question.recording.right if question.recording and self.recorded_grades != "ignored" else None
        return any(grade is not None for grade in grades or ())

    def recorded_grade(self, question: Question, model: Model, sample: int) -> float | None:
        """Return the grade that a file gave one of a model's samples, if that is the one which counts."""
        if self.recorded_grades == "ignored":
            return None
        if self.recorded_grades == "last" and self.can_score_any_answer(question):
            return None
        return model.recorded_grade(question, sample)

    def can_score_any_answer(self, question: Question) -> bool:
        """Say whether there is a gold, a judge or a function to score by, and not just the grades in a file."""
        if not self.is_scored:
            return False
        needs_no_gold = self.own.score is not None and not isinstance(self.own.score, TwoArguments)
        return question.gold is not None or self.judge is not None or needs_no_gold

    async def extract(self, reply: Reply, question: Question) -> str | None:
        """Return the answer that a reply gives, or None if it gives none or did not end by itself."""
        if reply.finish != "stop" or reply.answer == "":
            return None
        if reply.answer is not None:  # a recorded file gave it ready extracted
            return self.kind.recorded(reply.answer, question)
        text = reply.said if reply.tool_calls else visible(reply.text)
        if not text:
            return None
        if self.own.extract:
            is_valid = not isinstance(self.kind, JsonAnswers | FieldAnswers) or self.kind.allows(text, question)
            return await custom.extracted(self.own.extract, text) if is_valid else None
        if reply.tool_calls and not self.kind.reads_tool_calls:
            return None
        return self.kind.find(text, question)

    async def score(self, question: Question, answer: str, scope: CanCall) -> float | None:
        """Return an answer's score from 0 to 1, or None where the judge failed to give one."""
        if self.judge:
            return await self.judge.score(question, answer, scope)
        if self.own.score:
            return await custom.score_of(self.own.score, question, answer)
        if self.own.key:
            return float(await custom.has_key_of_a_gold(self.own, question, answer))
        return float(await self.kind.is_right(question, answer))


def _kind_of(task: Task, by_field: bool) -> AnswerKind:
    name = task.kind or ("auto" if task.grader == "custom" else task.grader)
    if task.field is not None:
        inner = JsonAnswers() if name in JSON_KINDS else _simple_kind(name, task)
        return FieldAnswers(task.field, inner, task.schema)
    if name in JSON_KINDS:
        return JsonAnswers(task.schema, task.ungraded_fields, by_field and name == "json")
    if task.grader == "custom" and name in ("number", "math", "choice"):
        return PlainAnswers()  # a function of the user's may accept more than the kind would find
    return _simple_kind(name, task)


def _simple_kind(name: str, task: Task) -> AnswerKind:
    if name.startswith(PREFIX):
        return PatternAnswers(name)
    if name == "label":
        is_open = task.is_from_replies or not task.labels
        return OpenLabelAnswers(task.labels) if is_open else LabelAnswers(task.labels)
    kinds: dict[str, type[AnswerKind]] = {
        "set": SetAnswers,
        "code": CodeAnswers,
        "whole": WholeAnswers,
        "assertions": AssertionAnswers,
    }
    return kinds[name]() if name in kinds else PlainAnswers(name)
