"""A judge's scores on every question, corrected by labels on the first of them."""

from collections.abc import Sequence
from statistics import fmean

from thinkroom.comparison.asking import Answered
from thinkroom.core.shares import Share, wilson
from thinkroom.core.unknowns import mean_known
from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.corrected import Corrected
from thinkroom.evidence.one_look import OneLook
from thinkroom.grading.steps import PASS_MARK

_NO_VERDICT = 0.5
"""It stands in for a score that the judge failed to give. Any value would do, since the labels correct it."""
_ALPHA = 0.05
"""An arm's own interval is a 95% one, whatever the alpha of the comparison."""


class Judged:
    """All the questions of a comparison, in order, as every arm answered them and the judge scored them."""

    def __init__(self, answered: Sequence[Answered], test: type[AnyLook]) -> None:
        self._test = test
        self._answered = list(answered)

    def test_for(self, first: int, second: int) -> Corrected:
        """Return the test of two arms, to which the labels are still to be added."""
        gaps = [ours - theirs for ours, theirs in zip(self._scores(first), self._scores(second), strict=True)]
        return Corrected(gaps, self._test)

    def gap(self, arm: int, other: int) -> float:
        """Return one arm's mean score less the other's, by the judge alone."""
        return fmean(self._scores(arm)) - fmean(self._scores(other))

    def mean_score(self, arm: int, by_labels: Sequence[float]) -> Share:
        """Return an arm's corrected mean score, from its scores by the labels of the first questions."""
        corrected = Corrected([2 * score - 1 for score in self._scores(arm)], OneLook)  # it works from -1 to 1
        for score in by_labels:
            corrected.add(2 * score - 1)
        low, high = corrected.interval(_ALPHA)
        mean = min(max(corrected.mean, low), high)
        return Share((mean + 1) / 2, ((low + 1) / 2, (high + 1) / 2))

    @property
    def failures(self) -> int:
        """The questions on which the judge failed for some answer."""
        return sum(any(each.score is None for own in one.answers.values() for each in own) for one in self._answered)

    def agreement(self) -> Share | None:
        """Return the share of the labelled answers that the judge calls right or wrong as the label does."""
        by_question = [matches for answered in self._answered if (matches := _matches(answered))]
        if not by_question:
            return None
        share = fmean(match for matches in by_question for match in matches)
        return Share(share, wilson(share, len(by_question)))  # the verdicts on one question go together

    def _scores(self, arm: int) -> list[float]:
        means = (mean_known(answer.score for answer in answered.answers[arm]) for answered in self._answered)
        return [_NO_VERDICT if mean is None else mean for mean in means]


def _matches(answered: Answered) -> list[bool]:
    """Say of each distinct answer that has both a label and a judge's score whether the two agree."""
    matches = {}
    for arm, scores in answered.scored.scores.items():
        for answer, by_label in zip(answered.answers[arm], scores, strict=True):
            if answer.answer is not None and answer.score is not None:
                matches[answer.answer] = (answer.score >= PASS_MARK) == (by_label >= PASS_MARK)
    return list(matches.values())
