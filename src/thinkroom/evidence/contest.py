"""Several arms on the same questions: which are beaten, and when to stop."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from itertools import combinations, permutations
from typing import Literal

import numpy as np

from thinkroom.core.result import Interval
from thinkroom.evidence.any_look import AnyLook, PairedTest
from thinkroom.evidence.e_values import check_alpha

Verdict = Literal["better", "equivalent", "undecided"]

_GROWTH_FACTORS: list[float] = np.geomspace(1.05, 10_000, 120).tolist()
"""The multiples of the data so far that `growth_needed` tries. They are 8% apart, which suits a rough forecast."""
_OLD_ARM = 0
_NEW_ARM = 1


class Contest:
    """A sequential comparison of arms, which are numbered from 0.

    The chance of any false claim is at most `alpha`, over all pairs and all looks. Arms whose mean scores are within
    `margin` of each other are equivalent. With `gating` there are two arms, the old and then the new, and the only
    question is whether the new one is worse by more than the margin. `test_for` makes the test of a pair of arms.

    Where a method takes `scale`, it answers as if there were so many times the data so far.
    """

    def __init__(
        self,
        arms: int,
        alpha: float,
        margin: float,
        gating: bool = False,
        test_for: Callable[[int, int], PairedTest] = lambda first, second: AnyLook(),
    ) -> None:
        check_alpha(alpha)
        self.margin = margin
        self.gating = gating
        self.pairs = {pair: test_for(*pair) for pair in combinations(range(arms), 2)}
        """For each pair of arms, the scores of the lower-numbered one less those of the other."""
        self.pair_alpha = alpha / len(self.pairs)
        self.active = list(range(arms))
        """The arms that are not beaten."""
        self.beaten_by: dict[int, int] = {}
        """For each arm that has dropped out, the arm that beat it."""
        self._widest = dict.fromkeys(self.pairs, 1.0)

    def add(self, scores: Mapping[int, float]) -> None:
        """Record one question, from the score of each arm that answered it."""
        for first, second in combinations(sorted(scores), 2):
            self.pairs[first, second].add(scores[first] - scores[second])

    def limit(self, arm: int, other: int, widest: float) -> None:
        """Record that two arms are proven to be at most so far apart, whichever is ahead."""
        self._widest[min(arm, other), max(arm, other)] = widest

    def test_of(self, arm: int, other: int) -> PairedTest:
        """Return the test of two arms, whose differences are the lower-numbered one's scores less the other's."""
        return self.pairs[min(arm, other), max(arm, other)]

    def gap(self, arm: int, other: int) -> tuple[float, Interval]:
        """Return an arm's mean score less the other's, and the interval on it."""
        test = self.test_of(arm, other)
        widest = self._widest[min(arm, other), max(arm, other)]
        low, high = (min(max(end, -widest), widest) for end in test.interval(self.pair_alpha))
        mean = min(max(test.mean, low), high)
        return (mean, (low, high)) if arm < other else (0.0 - mean, (-high, -low))

    def look(self) -> bool:
        """Drop the arms that are beaten, and return whether to stop."""
        if not self.gating:
            self._drop_beaten_arms()
        return self._is_settled()

    def proven(self, arm: int, other: int, bound: float, scale: float = 1.0) -> bool:
        """Return whether an arm's mean score less the other's is shown to be above the bound."""
        if -self._widest[min(arm, other), max(arm, other)] > bound:
            return True
        side = 1 if arm < other else -1
        return self.test_of(arm, other).proves(side, bound, self.pair_alpha, scale)

    def regressed(self, scale: float = 1.0) -> bool | None:
        """Return True if the new arm is proven worse by more than the margin, False if proven not to be, else None."""
        if self.proven(_OLD_ARM, _NEW_ARM, self.margin, scale):
            return True
        if self.proven(_NEW_ARM, _OLD_ARM, -self.margin, scale):
            return False
        return None

    @property
    def winner(self) -> int | None:
        """The arm that has beaten all the others, if one has."""
        return self._winner()

    @property
    def verdict(self) -> Verdict:
        """What is proven so far: that one arm is better, that the arms left are equivalent, or neither."""
        if self.winner is not None:
            return "better"
        if self._are_equivalent():
            return "equivalent"
        return "undecided"

    def growth_needed(self) -> float | None:
        """Return the factor by which data like that so far must grow to settle things, or None if over 10,000."""
        first = bisect_left(_GROWTH_FACTORS, True, key=self._is_settled)
        return _GROWTH_FACTORS[first] if first < len(_GROWTH_FACTORS) else None

    def _drop_beaten_arms(self) -> None:
        for arm in list(self.active):
            for rival in self._rivals(arm):
                if self.proven(rival, arm, 0):
                    self.active.remove(arm)
                    self.beaten_by[arm] = rival
                    break

    def _rivals(self, arm: int) -> list[int]:
        return [other for other in self.active if other != arm]

    def _is_settled(self, scale: float = 1.0) -> bool:
        if self.gating:
            return self.regressed(scale) is not None
        return self._winner(scale) is not None or self._are_equivalent(scale)

    def _winner(self, scale: float = 1.0) -> int | None:
        for arm in self.active:
            if all(self.proven(arm, rival, 0, scale) for rival in self._rivals(arm)):
                return arm
        return None

    def _are_equivalent(self, scale: float = 1.0) -> bool:
        """Return whether every active arm is proven to be within the margin of every other."""
        if self.margin <= 0:
            return False
        return all(self.proven(arm, other, -self.margin, scale) for arm, other in permutations(self.active, 2))
