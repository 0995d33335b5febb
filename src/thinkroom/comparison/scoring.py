"""What a comparison scores answers by: their own grades, a reference model, or the user's labels."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, cast

from thinkroom.core.question import Question
from thinkroom.grading.groups import AnswerGroups, are_same
from thinkroom.grading.steps import Grading
from thinkroom.models import Model
from thinkroom.questions.label_sheet import Label
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.labelling import Labels, score_by_label
from thinkroom.runtime.reference import Reference
from thinkroom.runtime.scope import Scope

Unit = list[Question]
"""The rows that hold one question. Repeats of a question are not new questions."""
ByArm = Mapping[int, Sequence[Answer]]
Basis = Literal["grades", "reference", "label", "agreed", "waiting", "left_out"]
"""What a question's scores rest on. `agreed` needs no label, as all arms answer alike; `waiting` lacks one."""


@dataclass(frozen=True)
class Variety:
    """The distinct answers to one question, and how often each arm gave each."""

    shown: dict[int, str]
    """One answer of each group of equal ones."""
    counts: dict[int, Counter[int | None]]
    """By arm, and then by group. None stands for no answer."""

    def distance(self, arm: int, other: int) -> float:
        """Return the share of one arm's answers that the other's do not match. Their scores differ by no more."""
        return (self.counts[arm] - self.counts[other]).total() / self.counts[arm].total()

    def differs_among(self, arms: Sequence[int]) -> bool:
        """Say whether a label could tell any two of these arms apart."""
        return any(self.distance(arms[0], other) for other in arms[1:])


@dataclass(frozen=True)
class Scored:
    """The scores of the arms' answers to one question."""

    basis: Basis
    scores: dict[int, list[float]] = field(default_factory=dict)
    """By arm, one for each of its answers. It is empty where they are unknown."""
    gold: str | None = None
    """The gold answer or the label, to show."""
    variety: Variety | None = None
    """It is known only where labels may be asked for."""


class Scorer(Protocol):
    """Scores all arms' answers to one question."""

    @property
    def models(self) -> Sequence[Model]: ...

    async def score(self, scope: Scope, unit: Unit, answers: ByArm) -> Scored: ...


class ByGrades:
    """Takes the scores that the answers come with, from a gold answer, a file, a function or a judge."""

    models: Sequence[Model] = ()

    async def score(self, scope: Scope, unit: Unit, answers: ByArm) -> Scored:
        return _by_grades(unit, answers)


@dataclass(frozen=True)
class ByReference:
    """An answer scores 1 if it equals the reference's. A question that the reference leaves open is left out."""

    reference: Reference
    grading: Grading

    @property
    def models(self) -> Sequence[Model]:
        return [self.reference.model]

    async def score(self, scope: Scope, unit: Unit, answers: ByArm) -> Scored:
        turn = await self.reference.turn(scope, unit[0])
        if turn is None or turn.answer is None:
            return Scored("left_out")
        expected = turn.answer

        async def agrees(answer: str | None) -> float:
            return float(answer is not None and await are_same(self.grading, answer, expected, unit[0].choices))

        return Scored("reference", {arm: [await agrees(each.answer) for each in own] for arm, own in answers.items()})


@dataclass(frozen=True)
class ByLabels:
    """Scores by the user's labels, but for the questions that keep their own grades."""

    labels: Labels
    grading: Grading
    keeps_grades: Callable[[Unit], bool]
    models: Sequence[Model] = ()

    def label_of(self, unit: Unit) -> Label | None:
        """Return the label of any of a question's rows."""
        return next((self.labels[str(row.id)] for row in unit if str(row.id) in self.labels), None)

    async def score(self, scope: Scope, unit: Unit, answers: ByArm) -> Scored:
        variety = await _variety_of(self.grading, unit[0], answers)
        if self.keeps_grades(unit):
            return _by_grades(unit, answers, variety)
        label = self.label_of(unit)
        scores = await self._scores(scope, unit[0], label, answers) if label else {}
        if not variety.differs_among(list(answers)):
            return Scored("agreed", scores, variety=variety)
        if not label or not scores:
            return Scored("waiting", variety=variety)
        gold = label.typed if label.picked is None else " | ".join(label.picked)
        return Scored("label", scores, gold or None, variety)

    async def _scores(self, scope: Scope, question: Question, label: Label, answers: ByArm) -> dict[int, list[float]]:
        """Return every answer's score, or nothing if the label is silent on one of them."""
        distinct = dict.fromkeys(each.answer for own in answers.values() for each in own)
        score_of = {answer: await score_by_label(scope, self.grading, question, label, answer) for answer in distinct}
        if None in score_of.values():
            return {}
        return {arm: [cast(float, score_of[each.answer]) for each in own] for arm, own in answers.items()}


def _by_grades(unit: Unit, answers: ByArm, variety: Variety | None = None) -> Scored:
    """An answer that the judge failed on counts as that arm's others do. If it has none, the question is left out."""
    scores = {}
    for arm, own in answers.items():
        known = [answer.score for answer in own if answer.score is not None]
        if not known:
            return Scored("left_out", variety=variety)
        scores[arm] = [sum(known) / len(known) if answer.score is None else answer.score for answer in own]
    return Scored("grades", scores, " | ".join(unit[0].accepted or unit[0].golds) or None, variety)


async def _variety_of(grading: Grading, question: Question, answers: ByArm) -> Variety:
    groups = AnswerGroups(grading, question.choices)
    group_of: dict[str | None, int | None] = {None: None}
    shown: dict[int, str] = {}
    # They are sorted, so that the spelling which is shown does not tell which arm gave it.
    for text in sorted({each.answer for own in answers.values() for each in own if each.answer is not None}):
        group_of[text] = group = await groups.group_of(text)
        shown.setdefault(group, text)
    return Variety(shown, {arm: Counter(group_of[each.answer] for each in own) for arm, own in answers.items()})
