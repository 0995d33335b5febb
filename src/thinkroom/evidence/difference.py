"""A confidence sequence on the mean of paired differences, by betting."""

import math
from collections import Counter

import numpy as np
from scipy.optimize import brentq

from thinkroom.core.errors import InputError
from thinkroom.core.result import Interval
from thinkroom.evidence.rates import check_alpha, from_log

BETS = np.array([0.9, 0.65, 0.45, 0.3, 0.2, 0.12, 0.06, 0.03, 0.01])
"""Shares of wealth at stake. Wealth is split over them at the start, so nothing is tuned and no variance can be 0."""


class Difference:
    """Differences from -1 to 1, one for each question, in random order.

    Against a mean of m or less, a bet b multiplies wealth by 1 + b(d - m)/(1 + m), which is never negative and has a
    mean of at most 1. By Ville's inequality the wealth ever reaches 1/alpha with a chance of at most alpha.
    """

    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()

    def add(self, difference: float) -> None:
        if not -1 <= difference <= 1:
            raise InputError(f"A difference of {difference} is not from -1 to 1.")
        self._counts[difference] += 1

    @property
    def count(self) -> int:
        return self._counts.total()

    @property
    def mean(self) -> float:
        return sum(value * count for value, count in self._counts.items()) / max(1, self.count)

    @property
    def e_value(self) -> float:
        """The evidence that the mean is not 0."""
        return (from_log(self.log_evidence(1, 0)) + from_log(self.log_evidence(-1, 0))) / 2

    def log_evidence(self, side: int, bound: float, scale: float = 1.0) -> float:
        """That `side` times the mean is above `bound`; with `scale`, if there were so many times this data."""
        values, counts = side * np.fromiter(self._counts, float), np.fromiter(self._counts.values(), float)
        logs = scale * (np.log1p(BETS[:, None] * (values - bound) / (1 + bound)) @ counts)
        return float(logs.max() + math.log(np.exp(logs - logs.max()).mean()))

    def interval(self, alpha: float = 0.05) -> Interval:
        """Holds the true mean at every look, but with a chance of at most alpha."""
        check_alpha(alpha)

        def least(side: int) -> float:
            def excess(bound: float) -> float:
                return self.log_evidence(side, bound) - math.log(2 / alpha)

            return float(brentq(excess, -1 + 1e-9, 1, xtol=1e-7)) if excess(-1 + 1e-9) > 0 else -1.0

        return least(1), -least(-1)
