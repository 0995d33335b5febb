"""Drawing the probe's samples, and grading them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from thinkroom.core.question import Question
from thinkroom.forecast.probe import NO_ANSWER, RIGHT
from thinkroom.grading import AnswerGroups, Grader
from thinkroom.models.variant import Variant
from thinkroom.planning.problem import Problem
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single
from thinkroom.strategies.context import StrategyContext, Turn

PROBE_CALLS = 800
"""What the default probe asks of each variant: 4 samples of 200 questions."""
FEWEST_SAMPLES = 4
"""Fewer hardly show whether a question's errors repeat."""
MOST_SAMPLES = 8
"""Where there are too few questions to fill the probe. Past this, more samples do not make up for them."""


@dataclass(frozen=True)
class Sample:
    """One graded reply. Whom it votes with, and whether it is right, are two separate facts."""

    turn: Turn
    group: int | None
    """The same for equal answers to one question, whichever variant gave them. None where it gave no answer."""
    is_right: bool

    @property
    def code(self) -> int:
        """The sample as the forecaster takes it: RIGHT, NO_ANSWER, or a number from 1 for each wrong answer."""
        if self.group is None:
            return NO_ANSWER
        return RIGHT if self.is_right else self.group + 1


class QuestionGrader:
    """Groups and scores all the replies to one question, from every variant and every later revision."""

    def __init__(self, question: Question, grader: Grader) -> None:
        self._question = question
        self._grader = grader
        self._groups = AnswerGroups(grader, question.choices)
        self._is_right: dict[int, bool] = {}

    async def grade(self, turns: Iterable[Turn]) -> list[Sample]:
        """Return the turns as graded samples. As in a run, a group is scored by its answer as first written."""
        samples = []
        for turn in turns:
            if turn.answer is None:
                samples.append(Sample(turn, None, is_right=False))
                continue
            group = await self._groups.group_of(turn.answer)
            if group not in self._is_right:
                self._is_right[group] = await self._grader.score(self._question, turn.answer)
            samples.append(Sample(turn, group, self._is_right[group]))
        return samples


@dataclass(frozen=True)
class SampledQuestion:
    """One question of the probe."""

    question: Question
    by_variant: list[list[Sample]]
    """The samples of each variant, in the plan's order."""
    grader: QuestionGrader


def default_samples(questions: int) -> int:
    """Return how many samples of each of so many questions a live probe draws."""
    return min(MOST_SAMPLES, max(FEWEST_SAMPLES, PROBE_CALLS // questions))


async def draw_samples(
    scope: Scope, problem: Problem, questions: Sequence[Question], call: Single
) -> list[SampledQuestion]:
    """Sample every variant on the questions, each time as `call` says. A recorded file gives all that it has.

    Questions that the limit on spending left unfinished are left out.
    """
    inputs = problem.inputs
    solver = inputs.solver(call, inputs.variants)

    def wanted(question: Question, variant: Variant) -> int:
        if problem.samples:
            return problem.samples
        if variant.model.is_recorded:
            return variant.model.recorded_samples(question) or 1  # asking for one gives the error that there is none
        return default_samples(len(questions))

    async def sample(question: Question) -> SampledQuestion:
        asked = [(variant, number) for variant in inputs.variants for number in range(wanted(question, variant))]
        turns = await StrategyContext(solver, question, scope).drafts(asked)
        grader = QuestionGrader(question, inputs.grader)
        by_variant = [await grader.grade(turn for turn in turns if turn.variant is each) for each in inputs.variants]
        return SampledQuestion(question, by_variant, grader)

    return await scope.each("Probing", questions, sample, inputs.models)
