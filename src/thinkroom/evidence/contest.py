"""Arms on the same questions: who is beaten, and when to stop. The error rate is held over all pairs and all looks."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Literal

import numpy as np

from thinkroom.evidence.difference import Difference
from thinkroom.evidence.rates import check_alpha

Verdict = Literal["better", "equivalent", "undecided"]


class Contest:
    """With `gating`, the question is only whether the second of two arms is worse by more than the margin."""

    def __init__(self, arms: int, alpha: float, margin: float, gating: bool = False) -> None:
        check_alpha(alpha)
        self.margin, self.gating = margin, gating
        self.pairs = {pair: Difference() for pair in combinations(range(arms), 2)}
        self.pair_alpha = alpha / len(self.pairs)
        self.active = list(range(arms))
        self.beaten_by: dict[int, int] = {}

    def add(self, scores: Mapping[int, float]) -> None:
        for first, second in combinations(sorted(scores), 2):
            self.pairs[first, second].add(scores[first] - scores[second])

    def look(self) -> bool:
        """Drop the arms that are beaten, and say whether to stop."""
        if self.gating:
            return self.regressed() is not None
        for arm in list(self.active):
            if (winner := next((o for o in self.active if o != arm and self.proven(o, arm, 0)), None)) is not None:
                self.active.remove(arm)
                self.beaten_by[arm] = winner
        return self._settled(1)

    def proven(self, arm: int, other: int, bound: float, scale: float = 1.0) -> bool:
        """Whether an arm's accuracy less the other's is shown to be above the bound."""
        pair = self.pairs[min(arm, other), max(arm, other)]
        return pair.log_evidence(1 if arm < other else -1, bound, scale) >= math.log(2 / self.pair_alpha)

    def regressed(self, scale: float = 1.0) -> bool | None:
        return (
            True if self.proven(0, 1, self.margin, scale) else False if self.proven(1, 0, -self.margin, scale) else None
        )

    @property
    def winner(self) -> int | None:
        return self._winner(1)

    @property
    def verdict(self) -> Verdict:
        return "better" if self.winner is not None else "equivalent" if self._alike(1) else "undecided"

    def growth_needed(self) -> float | None:
        """By what factor the data must grow to settle things, if it went on as it has. None is over 10,000."""
        return next((float(scale) for scale in np.geomspace(1.05, 1e4, 120) if self._settled(scale)), None)

    def _settled(self, scale: float) -> bool:
        if self.gating:
            return self.regressed(scale) is not None
        return self._winner(scale) is not None or self._alike(scale)

    def _winner(self, scale: float) -> int | None:
        return next((a for a in self.active if all(self.proven(a, b, 0, scale) for b in self.active if a != b)), None)

    def _alike(self, scale: float) -> bool:
        pairs = ((a, b) for a in self.active for b in self.active if a != b)
        return self.margin > 0 and all(self.proven(a, b, -self.margin, scale) for a, b in pairs)
