"""A judge's difference between two arms on all the questions, corrected by labels on the first of them.

This is prediction-powered inference (Angelopoulos and others, 2023), with confidence sequences in place of normal
intervals. So it holds for any judge, with few labels, and wherever the labelling stops.
"""

from collections.abc import Sequence

import numpy as np

from thinkroom.core.result import Interval
from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.one_look import OneLook

TRUST = 0.75
"""The judge's weight in the interval. It is fixed, since one tuned on the labels would void the proof. A weight below
1 takes in less of a middling judge's noise, and loses little with a perfect one."""
_RANGE = 1 + TRUST
"""A label's difference less the weighted judge's is at most this far from 0."""
LABELS_ALONE, JUDGE_ALONE, CORRECTION = 0.5, 0.1, 0.4
"""The shares of alpha. The labels alone get half, so that a useless judge costs little."""


class Corrected:
    """The evidence on the difference that labels on every question would show.

    `judged` holds the judge's difference on each question, in random order. Add the labels' differences in that order.
    `test` weighs the labels.
    """

    def __init__(self, judged: Sequence[float], test: type[AnyLook] = AnyLook) -> None:
        self._judged = judged
        self._labelled: list[float] = []
        self._labels_alone = test()
        self._correction = test()
        self._judge_alone = OneLook()  # all its scores are in before the first label
        for difference in judged:
            self._judge_alone.add(difference)

    def add(self, difference: float) -> None:
        """Record the next question's difference by its label."""
        self._correction.add((difference - TRUST * self._judged[self.count]) / _RANGE)
        self._labels_alone.add(difference)
        self._labelled.append(difference)

    @property
    def count(self) -> int:
        """The questions with a known difference."""
        return len(self._labelled)

    @property
    def mean(self) -> float:
        """The estimate of PPI++, which gives the judge the weight that makes it most precise."""
        judged = np.array(self._judged)
        if self.count < 2 or not judged.var():
            return self._labels_alone.mean
        beside_labels = judged[: self.count]
        weight = np.clip(np.cov(self._labelled, beside_labels)[0, 1] / judged.var(ddof=1), 0, 1)
        return float(np.clip(self._labels_alone.mean + weight * (judged.mean() - beside_labels.mean()), -1, 1))

    def proves(self, side: int, bound: float, alpha: float, scale: float = 1.0) -> bool:
        """Say whether `side` times the true mean is shown to be above the bound, with `scale` times the labels."""
        if self._labels_alone.proves(side, bound, LABELS_ALONE * alpha, scale):
            return True
        least_judged = min(side * end for end in self._judge_alone.interval(JUDGE_ALONE * alpha))
        return self._correction.proves(side, (bound - TRUST * least_judged) / _RANGE, CORRECTION * alpha, scale)

    def interval(self, alpha: float) -> Interval:
        """Return the means that neither the labels alone nor the corrected judge rule out."""
        alone = self._labels_alone.interval(LABELS_ALONE * alpha)
        judged = self._judge_alone.interval(JUDGE_ALONE * alpha)
        correction = self._correction.interval(CORRECTION * alpha)
        low = max(alone[0], TRUST * judged[0] + _RANGE * correction[0])
        high = min(alone[1], TRUST * judged[1] + _RANGE * correction[1])
        return (low, high) if low <= high else alone
