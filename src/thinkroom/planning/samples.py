"""Drawing the probe's samples, and grading them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from thinkroom.core.question import Question
from thinkroom.forecast.probe import NO_ANSWER, RIGHT
from thinkroom.grading import AnswerGroups, Grader
from thinkroom.planning.problem import Problem
from thinkroom.runtime.answers import Outcome
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single
from thinkroom.strategies.context import StrategyContext, Turn, why_no_answer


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

    @property
    def outcome(self) -> Outcome:
        """Whether it is right or wrong, or else why it gave no answer."""
        if self.group is None:
            return why_no_answer(self.turn.reply)
        return "right" if self.is_right else "wrong"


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


def unsampled(problem: Problem, questions: Sequence[Question]) -> list[SampledQuestion]:
    """Return the questions with no samples yet."""
    inputs = problem.inputs
    return [
        SampledQuestion(question, [[] for _ in inputs.variants], QuestionGrader(question, inputs.grader))
        for question in questions
    ]


async def draw_up_to(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], totals: Mapping[int, Sequence[int]], call: Single
) -> list[SampledQuestion]:
    """Return the questions with more samples, each drawn as `call` says.

    `totals` gives, for some of the questions by their places, how many samples each variant is to have in all. A
    question that the limit on spending left unfinished comes back as it was.
    """
    inputs = problem.inputs
    solver = inputs.solver(call, inputs.variants)

    async def sample(row: int) -> tuple[int, SampledQuestion]:
        sampled = questions[row]
        asked = []
        for variant, have, total in zip(inputs.variants, sampled.by_variant, totals[row], strict=True):
            asked += [(variant, number) for number in range(len(have), total)]
        turns = await StrategyContext(solver, sampled.question, scope).drafts(asked)
        by_variant = []
        for variant, have in zip(inputs.variants, sampled.by_variant, strict=True):
            by_variant.append(have + await sampled.grader.grade(turn for turn in turns if turn.variant is variant))
        return row, replace(sampled, by_variant=by_variant)

    drawn = dict(await scope.each("Probing", list(totals), sample, inputs.models))
    return [drawn.get(row, sampled) for row, sampled in enumerate(questions)]
