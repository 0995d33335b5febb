"""Put arms through the same questions in random order, look after every batch, and stop when the contest says so."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from thinkroom.comparison.arms import Arm
from thinkroom.comparison.preferences import BothOrders, Pair, Preferences, judge_pairs
from thinkroom.comparison.result import Look
from thinkroom.core.question import Question
from thinkroom.core.unknowns import mean_known
from thinkroom.evidence.contest import Contest
from thinkroom.evidence.difference import Difference
from thinkroom.grading.judge import Judge
from thinkroom.runtime.answers import Answer, AnswerTotals
from thinkroom.runtime.inputs import shuffled
from thinkroom.runtime.misreading import MisreadingTally
from thinkroom.runtime.mistakes import BreakdownTally, Examples
from thinkroom.runtime.scope import Scope, together

Unit = list[Question]
"""The rows that hold one question. Repeats of a question are not new questions."""

# A batch grows with the questions used so far, so that a late stop wastes only a small share of them.
REPLAYED_GROWTH = 50
LIVE_GROWTH = 10
"""Live batches are a tenth of those used, and replayed ones a fiftieth: live calls gain from going out together."""
FEWEST_LIVE = 10
FEWEST_IN_BATCH_API = 200
"""A round of a batch API can take a day, so each is large, and doubles the questions used."""
LOOKS_KEPT = 100
"""The points of a history, which are enough to plot."""


class Answered(NamedTuple):
    """What the arms made of one unit."""

    unit: Unit
    answers: dict[int, list[Answer]]
    """By arm: each row's answers, one after another."""
    preferences: dict[Pair, BothOrders]


def units_of(questions: Sequence[Question], seed: int, columns: Sequence[str] = ()) -> list[Unit]:
    """Return the distinct questions in random order, each with all its rows. `columns` are those that prompts name."""
    units: dict[object, Unit] = defaultdict(list)
    for question in questions:
        identity = (question.wording(columns), question.gold) if question.can_be_asked else question.id
        units[identity].append(question)
    return shuffled(units.values(), seed)


async def ask_arms(
    scope: Scope,
    arms: dict[int, Arm],
    units: Sequence[Unit],
    repeats: int = 1,
    of: tuple[int, int] | None = None,
    judge: Judge | None = None,
) -> list[Answered]:
    """Return each arm's answers to each unit. A judge also sets the arms' first answers side by side.

    Where the limit on spending stops some, only the unbroken run of units from the start is returned, since those
    that finish first are the easy ones.
    """

    async def ask_one(arm: Arm, unit: Unit) -> list[Answer]:
        return await together(arm.answer(scope, row, repeat) for row in unit for repeat in range(repeats))

    async def ask_all(index: int) -> tuple[int, Answered]:
        unit = units[index]
        answers = dict(zip(arms, await together(ask_one(arm, unit) for arm in arms.values()), strict=True))
        firsts = {arm: own[0] for arm, own in answers.items()}
        return index, Answered(unit, answers, await judge_pairs(scope, judge, unit[0], firsts) if judge else {})

    models = [model for arm in arms.values() for model in [*arm.models, *arm.grading.models]]
    done = await scope.each("Comparing", range(len(units)), ask_all, list(dict.fromkeys(models)), of)
    return [answered for place, (index, answered) in enumerate(done) if place == index]


class Trial:
    """One sequential comparison. Each arm answers each question `repeats` times, until it is beaten."""

    def __init__(
        self, scope: Scope, arms: Sequence[Arm], contest: Contest, repeats: int = 1, judge: Judge | None = None
    ) -> None:
        self.arms = arms
        self.contest = contest
        self.repeats = repeats
        self.settled = False
        self.totals = [AnswerTotals() for _ in arms]
        self.breakdowns = [BreakdownTally(arm.grading) for arm in arms]
        self.misreadings = [MisreadingTally(arm.grading) for arm in arms]
        self.examples = Examples()
        self.preferences = Preferences()
        self.unscored = 0
        """The questions that are left out, as the judge failed on some arm's answer."""
        self._judge = judge
        self._scope = scope
        self._scores: list[dict[int, float]] = []
        """For each question, the score of each arm that was still in."""

    @property
    def used(self) -> int:
        """The questions that are in the evidence so far."""
        return len(self._scores)

    async def run(self, units: Sequence[Unit]) -> None:
        """Go on until the contest is settled, the questions run out, or the limit on spending is reached."""
        while (asked := self.used + self.unscored) < len(units) and not self.settled and not self._scope.stopped:
            batch = units[asked : asked + self._batch_size()]
            active = {index: self.arms[index] for index in self.contest.active}
            for answered in await ask_arms(self._scope, active, batch, self.repeats, (asked, len(units)), self._judge):
                self._record(answered)
            self.settled = not self._scope.dry_run and self.contest.look()

    def scores(self, arm: int) -> list[float]:
        """Return the arm's score, from 0 to 1, on each question that it was in for."""
        return [scores[arm] for scores in self._scores if arm in scores]

    def accuracy(self, arm: int) -> float:
        """Return the arm's mean score."""
        return fmean(self.scores(arm))

    def history(self, arm: int, other: int) -> list[Look]:
        """Return the evidence that one arm differs from another, as it grew. The last look has all of it."""
        gaps = [scores[arm] - scores[other] for scores in self._scores if arm in scores and other in scores]
        every = len(gaps) // LOOKS_KEPT + 1
        difference = Difference()
        looks = []
        for count, gap in enumerate(gaps, 1):
            difference.add(gap)
            if count == len(gaps) or count % every == 0:
                low, high = difference.interval(self.contest.pair_alpha)
                looks.append(Look(count, difference.e_value, difference.mean, low, high))
        return looks

    def more_questions(self) -> int | None:
        """Return about how many more questions would settle it, or None if it is settled or no likely number would."""
        growth = None if self.settled else self.contest.growth_needed()
        return roughly(self.used * (growth - 1)) if growth else None

    def _batch_size(self) -> int:
        if all(model.is_recorded for arm in self.arms for model in [*arm.models, *arm.grading.models]):
            return max(1, self.used // REPLAYED_GROWTH)
        if self._scope.mode.batch:
            return max(FEWEST_IN_BATCH_API, self.used)
        return max(self._scope.runtime.concurrency or FEWEST_LIVE, self.used // LIVE_GROWTH)

    def _record(self, answered: Answered) -> None:
        self.preferences.add(answered.preferences)
        means = {arm: mean_known(answer.score for answer in own) for arm, own in answered.answers.items()}
        scores = {arm: mean for arm, mean in means.items() if mean is not None}
        if len(scores) < len(means):
            self.unscored += 1
            return
        self._scores.append(scores)
        self.contest.add(scores)
        rows = [row for row in answered.unit for _ in range(self.repeats)]
        for arm, own in answered.answers.items():
            for row, answer in zip(rows, own, strict=True):
                self.totals[arm].add(answer)
                self.breakdowns[arm].add(row, answer.answer, answer.outcome == "right")
                self.misreadings[arm].add(row, answer.text or "", answer.answer, answer.outcome, answer.score)
                self.examples.add(row, answer.text or "", answer.answer, answer.outcome, answer.score, by=f"arm {arm}")


def roughly(count: float) -> int:
    """Round a count to two significant digits, and to at least 1."""
    return int(float(f"{max(1, math.ceil(count)):.2g}"))
