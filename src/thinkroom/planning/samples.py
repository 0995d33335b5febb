"""Drawing the probe's samples, and grading them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from msgspec import Struct

from thinkroom.core.question import Question
from thinkroom.forecast.probe import NO_ANSWER, RIGHT
from thinkroom.grading.groups import AnswerGroups
from thinkroom.grading.steps import PASS_MARK, Grading
from thinkroom.models.variant import Variant
from thinkroom.planning.problem import Problem
from thinkroom.runtime.answers import Outcome, outcome_of, recorded_grade, score_answer
from thinkroom.runtime.costs import mark_drafts
from thinkroom.runtime.scope import Scope, together
from thinkroom.strategies import Single
from thinkroom.strategies.context import StrategyContext, Turn, why_no_answer


class Sample(Struct, frozen=True, gc=False):
    """One graded reply. Whom it votes with, and how good it is, are two separate facts."""

    turn: Turn
    group: int | None
    """The same for equal answers to one question, whichever variant gave them. None where it gave no answer."""
    score: float | None
    """From 0 to 1, or None where the judge failed."""

    @property
    def is_right(self) -> bool:
        """Whether it counts as right, where only right and wrong are told apart."""
        return self.score is not None and self.score >= PASS_MARK

    @property
    def code(self) -> int:
        """The sample as the forecaster takes it: RIGHT, NO_ANSWER, or a number from 1 for each wrong answer."""
        if self.group is None:
            return NO_ANSWER
        return RIGHT if self.is_right else self.group + 1

    @property
    def outcome(self) -> Outcome:
        """Whether it is right or wrong, or else why it gave no answer."""
        return why_no_answer(self.turn.reply) if self.group is None else outcome_of(self.score)


class QuestionGrader:
    """Groups and scores all the replies to one question, from every variant and every later revision."""

    def __init__(self, question: Question, grading: Grading) -> None:
        self.grading = grading
        self._question = question
        self._groups = AnswerGroups(grading, question.choices)
        self._scores: dict[str, float | None] = {}

    async def grade(self, turns: Iterable[Turn], scope: Scope) -> list[Sample]:
        """Return the turns as graded samples. Each is scored by its own answer, whatever others in its group get."""
        turns = list(turns)
        if self.grading.judge:  # its calls go out together
            firsts = {turn.answer or id(turn): turn for turn in turns}
            await together(self.score(turn.answer, turn.text, scope) for turn in firsts.values())
        samples = []
        for turn in turns:
            if turn.answer is None:
                samples.append(Sample(turn, None, 0.0))
            else:
                score = recorded_grade(self.grading, self._question, turn)
                if score is None:
                    score = await self.score(turn.answer, turn.text, scope)
                samples.append(Sample(turn, await self._groups.group_of(turn.answer), score))
        return samples

    async def group_of(self, answer: str) -> int:
        """Return the group with which an answer from elsewhere would vote."""
        return await self._groups.group_of(answer)

    async def score(self, answer: str | None, text: str, scope: Scope) -> float | None:
        """Return an answer's score, which is worked out once."""
        if answer is None:
            return await score_answer(scope, self.grading, self._question, None, text)
        if answer not in self._scores:
            self._scores[answer] = await score_answer(scope, self.grading, self._question, answer, text)
        return self._scores[answer]


@dataclass(frozen=True)
class SampledQuestion:
    """One question of the probe."""

    question: Question
    by_variant: list[list[Sample]]
    """The samples of each variant, in the plan's order."""
    grader: QuestionGrader

    @property
    def samples(self) -> list[Sample]:
        """Those of all the variants."""
        return [sample for own in self.by_variant for sample in own]

    @cached_property
    def has_partly_right_group(self) -> bool:
        """Whether some answers that vote together are neither all wholly right nor all wholly wrong."""
        graded = {(sample.group, sample.score) for sample in self.samples}
        groups = {group for group, _ in graded}
        return len(groups) < len(graded) or any(score not in (0, 1) for _, score in graded)


def unsampled(problem: Problem, questions: Sequence[Question]) -> list[SampledQuestion]:
    """Return the questions with no samples yet."""
    inputs = problem.inputs
    return [
        SampledQuestion(question, [[] for _ in inputs.variants], QuestionGrader(question, inputs.grading))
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
    solver = replace(inputs.solver(call, inputs.variants), probes_scores=problem.may_use_scores)

    async def sample(row: int) -> tuple[int, SampledQuestion]:
        sampled = questions[row]
        asked = []
        for variant, have, total in zip(inputs.variants, sampled.by_variant, totals[row], strict=True):
            asked += [(variant, number) for number in range(len(have), total)]
        context = StrategyContext(solver, sampled.question, scope)
        graded = await sampled.grader.grade(await drafts_for_probe(problem, context, asked), scope)
        await mark_drafts(scope, context, [(sample.turn, sample.score) for sample in graded])
        in_order = iter(graded)
        by_variant = []
        for have, total in zip(sampled.by_variant, totals[row], strict=True):
            by_variant.append([*have, *islice(in_order, max(0, total - len(have)))])
        return row, replace(sampled, by_variant=by_variant)

    drawn = dict(await scope.each("Probing", list(totals), sample, inputs.models_and_judge))
    return [drawn.get(row, sampled) for row, sampled in enumerate(questions)]


async def drafts_for_probe(problem: Problem, context: StrategyContext, asked: list[tuple[Variant, int]]) -> list[Turn]:
    """Return these drafts, with the verifier's verdicts if any candidate could use them."""
    turns = await context.drafts(asked)
    return await context.verified(turns) if problem.may_use_scores else turns
