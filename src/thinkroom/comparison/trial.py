"""Put arms through the same questions in random order, look after every batch, and stop when the contest says so."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import fmean

from thinkroom.comparison.arms import Arm
from thinkroom.comparison.asking import Answered, ask_arms, models_called
from thinkroom.comparison.result import Look
from thinkroom.comparison.scoring import Basis, ByGrades, Scorer, Unit
from thinkroom.comparison.tally import Tally
from thinkroom.evidence.contest import Contest
from thinkroom.evidence.difference import Difference
from thinkroom.grading.judge import Judge
from thinkroom.runtime.scope import Scope

# A batch grows with the questions used so far, so that a late stop wastes only a small share of them.
REPLAYED_GROWTH = 50
LIVE_GROWTH = 10
"""Live batches are a tenth of those used, and replayed ones a fiftieth: live calls gain from going out together."""
FEWEST_LIVE = 10
FEWEST_IN_BATCH_API = 200
"""A round of a batch API can take a day, so each is large, and doubles the questions used."""
LOOKS_KEPT = 100
"""The points of a history, which are enough to plot."""


class Trial:
    """One comparison. Each arm answers each question `repeats` times, until it is beaten.

    Questions enter the evidence strictly in order. So the first that needs a label and lacks one ends the trial: to
    pass over it would count all the questions on which arms agree, and only some of the others.
    """

    def __init__(
        self,
        scope: Scope,
        arms: Sequence[Arm],
        contest: Contest,
        repeats: int = 1,
        judge: Judge | None = None,
        scorer: Scorer | None = None,
    ) -> None:
        self.arms = arms
        self.contest = contest
        self.repeats = repeats
        self.scorer = scorer or ByGrades()
        self.tally = Tally(arms, repeats)
        self.settled = False
        self.ahead: deque[Answered] = deque()
        """The questions that are answered, and not yet in the evidence."""
        self.contenders = list(contest.active)
        """The arms that would still be in at the next question, if the trial were run again with more labels."""
        self.needs_labels = False
        """Whether a lack of labels has kept questions out of the evidence."""
        self._judge = judge
        self._scope = scope
        self._asked = 0
        self._scores: list[dict[int, float]] = []
        """For each question, the score of each arm that was still in. Where they agree, unscored, all have 0."""
        self._bases: list[Basis] = []

    @property
    def used(self) -> int:
        """The questions that are in the evidence so far."""
        return len(self._scores)

    @property
    def labels_used(self) -> int:
        """Those of them that needed a label."""
        return self._bases.count("label")

    @property
    def unlabelled(self) -> list[Unit]:
        """The answered questions that need a label and lack one."""
        return [answered.unit for answered in self.ahead if answered.scored.basis == "waiting"]

    @property
    def has_scores(self) -> bool:
        """Whether any question in the evidence was scored, and not just agreed on."""
        return any(basis != "agreed" for basis in self._bases)

    @property
    def is_free(self) -> bool:
        """Whether all answers and scores are replayed."""
        return all(model.is_recorded for model in models_called(self.arms, self.scorer))

    async def run(self, units: Sequence[Unit]) -> None:
        """Go on until the contest is settled, or the questions, the labels or the money run out."""
        while self._asked < len(units) and not (self.settled or self.needs_labels or self._scope.stopped):
            await self.ask(units, len(units) if self._scope.dry_run else self._batch_size())
            self.take_answered()
            self.look()

    async def run_to_the_end(self, units: Sequence[Unit]) -> None:
        """Ask all the questions, and look once. Without all their answers and labels, do not look at all."""
        await self.ask(units, len(units))
        self.needs_labels = bool(self.unlabelled)
        if not self.needs_labels and not self._scope.stopped:
            self.take_answered()
            self.look()

    async def ask(self, units: Sequence[Unit], count: int) -> None:
        """Put so many more of the units to the contenders. A dry run keeps none of its imagined answers."""
        batch = units[self._asked : self._asked + count]
        arms = {index: self.arms[index] for index in self.contenders}
        progress = (self._asked, len(units))
        answered = await ask_arms(self._scope, arms, batch, self.scorer, self.repeats, progress, self._judge)
        self._asked += len(answered)
        if not self._scope.dry_run:
            self.ahead += answered
            for each in answered:
                self.tally.add_answers(each)

    def take_answered(self) -> None:
        """Add the answered questions to the evidence, as far as they have the labels that they need."""
        while self.ahead and self.ahead[0].scored.basis != "waiting":
            answered = self.ahead.popleft()
            scored = answered.scored
            if scored.basis == "left_out":
                continue
            scores = {arm: fmean(scored.scores.get(arm, [0])) for arm in answered.answers}
            self._scores.append(scores)
            self._bases.append(scored.basis)
            self.contest.add(scores)
            self.tally.add_scores(answered)
        self.needs_labels = bool(self.ahead)

    def look(self) -> None:
        """Drop the arms that are beaten, and see whether the contest is settled."""
        self.settled = not self._scope.dry_run and self.contest.look()
        if not self.needs_labels:  # else the look came within a batch, where a run with more labels will take none
            self.contenders = list(self.contest.active)

    def scores(self, arm: int) -> list[float]:
        """Return the arm's score, from 0 to 1, on each question that it was in for."""
        return [scores[arm] for scores in self._scores if arm in scores]

    def gaps(self, arm: int, other: int) -> list[float]:
        """Return one arm's score less the other's, on each question that both were in for."""
        return [scores[arm] - scores[other] for scores in self._scores if arm in scores and other in scores]

    def accuracy(self, arm: int) -> float:
        """Return the arm's mean score, where every question was scored."""
        return fmean(self.scores(arm))

    def history(self, arm: int, other: int) -> list[Look]:
        """Return the evidence that one arm differs from another, as it grew. The last look has all of it."""
        gaps = self.gaps(arm, other)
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
        growth = None if self.settled or not self.used else self.contest.growth_needed()
        return roughly(self.used * (growth - 1)) if growth else None

    def _batch_size(self) -> int:
        if self.is_free:
            return max(1, self.used // REPLAYED_GROWTH)
        if self._scope.mode.batch:
            return max(FEWEST_IN_BATCH_API, self.used)
        return max(self._scope.runtime.concurrency or FEWEST_LIVE, self.used // LIVE_GROWTH)


def roughly(count: float) -> int:
    """Round a count to two significant digits, and to at least 1."""
    return int(float(f"{max(1, math.ceil(count)):.2g}"))
