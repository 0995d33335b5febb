"""What a trial notes of the answers besides their evidence: costs, mistakes, and where the arms part ways."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from thinkroom.comparison.arms import Arm
from thinkroom.comparison.asking import Answered
from thinkroom.comparison.preferences import Preferences
from thinkroom.comparison.scoring import Basis, Unit, Variety
from thinkroom.core.mistakes import Change, shortened
from thinkroom.runtime.answers import AnswerTotals
from thinkroom.runtime.misreading import MisreadingTally
from thinkroom.runtime.mistakes import BreakdownTally, Examples


class Seen(NamedTuple):
    """A question that was answered, in a comparison that may ask for labels."""

    unit: Unit
    basis: Basis
    variety: Variety


class Tally:
    """Is told of each question when it is answered, and again if it enters the evidence."""

    def __init__(self, arms: Sequence[Arm], repeats: int) -> None:
        self.totals = [AnswerTotals() for _ in arms]
        self.asked = [0 for _ in arms]
        """The questions that each arm answered."""
        self.breakdowns = [BreakdownTally(arm.grading) for arm in arms]
        self.misreadings = [MisreadingTally(arm.grading) for arm in arms]
        self.examples = Examples()
        self.preferences = Preferences()
        self.left_out = 0
        """The questions on which the judge failed for some arm, or the reference gave no answer."""
        self.seen: list[Seen] = []
        self.labels_matching_nothing = 0
        self.has_partial_scores = False
        self._repeats = repeats
        self._scores: list[list[tuple[Basis, float | None]]] = [[] for _ in arms]
        self._changed: list[Answered] = []

    def add_answers(self, answered: Answered) -> None:
        """Note a question that the arms have answered."""
        scored = answered.scored
        self.preferences.add(answered.preferences)
        if scored.variety:
            self.seen.append(Seen(answered.unit, scored.basis, scored.variety))
        for arm in answered.answers:
            self.asked[arm] += 1
        if scored.basis == "left_out":
            self.left_out += 1
            return
        rows = [row for row in answered.unit for _ in range(self._repeats)]
        for arm, own in answered.answers.items():
            for row, answer in zip(rows, own, strict=True):
                self.totals[arm].add(answer)
                text = answer.text or ""
                if scored.basis == "grades":
                    self.breakdowns[arm].add(row, answer.answer, answer.outcome == "right")
                    self.misreadings[arm].add(row, text, answer.answer, answer.outcome, answer.score)
                    self.examples.add(row, text, answer.answer, answer.outcome, answer.score, by=f"arm {arm}")
                else:
                    outcome = answer.outcome if answer.answer is None else "ungraded"
                    self.misreadings[arm].add(row, text, answer.answer, outcome, None)

    def add_scores(self, answered: Answered) -> None:
        """Note a question that has entered the evidence."""
        scored = answered.scored
        means = {arm: fmean(own) for arm, own in scored.scores.items()}
        for arm in answered.answers:
            self._scores[arm].append((scored.basis, means.get(arm)))
        self.has_partial_scores |= any(0 < score < 1 for own in scored.scores.values() for score in own)
        self.labels_matching_nothing += scored.basis == "label" and not any(means.values())
        if len(set(means.values())) > 1:
            self._changed.append(answered)

    def fair_scores(self, arm: int) -> list[float]:
        """Return the scores that an arm's accuracy can rest on, which may be none.

        Labels on just the questions where arms differ cannot show it, since those are the hard ones.
        """
        known = [score for _, score in self._scores[arm] if score is not None]
        if len(known) == len(self._scores[arm]):
            return known
        return [score for basis, score in self._scores[arm] if basis == "grades" and score is not None]

    def changed(self, arm: int, other: int) -> list[Change]:
        """Return the questions on which two arms' scores differ."""
        changes = []
        for answered in self._changed:
            scores = answered.scored.scores
            if arm in scores and other in scores and fmean(scores[arm]) != fmean(scores[other]):
                changes.append(self._change(answered, best=max(fmean(scores[arm]), fmean(scores[other]))))
        return changes

    def _change(self, answered: Answered, best: float) -> Change:
        """Of several samples, an arm with the `best` mean shows its highest scoring answer, and others their lowest."""
        answers: list[str | None] = [None for _ in self.totals]
        means: list[float | None] = [None for _ in self.totals]
        for arm, scores in answered.scored.scores.items():
            means[arm] = mean = fmean(scores)
            telling = answered.answers[arm][scores.index(max(scores) if mean >= best else min(scores))].answer
            answers[arm] = None if telling is None else shortened(telling)
        question, gold = answered.unit[0], answered.scored.gold
        return Change(question.id, shortened(question.text), gold and shortened(gold), answers, means)
