"""A confidence sequence on the mean of paired differences, by betting."""

import math
from collections import Counter

import numpy as np
from scipy.optimize import brentq

from thinkroom.core.errors import InputError
from thinkroom.core.result import Interval
from thinkroom.evidence.e_values import check_alpha, from_log, two_sided_log_threshold

BETS = np.array([0.9, 0.65, 0.45, 0.3, 0.2, 0.12, 0.06, 0.03, 0.01])
"""Shares of wealth to stake. Large ones prove a large difference soon, and small ones prove a small difference at all.

Wealth is split evenly over them at the start, so nothing is tuned to the data and no variance has to be estimated.
"""
_LOWEST_BOUND = -1 + 1e-9
"""Where the search for an interval's end begins. At -1 itself the payoff would divide by zero."""
_BOUND_TOLERANCE = 1e-7
"""The precision of an interval's ends, which is far finer than any figure that is shown."""


class Difference:
    """The evidence on the mean difference between two arms, which you may look at after every question.

    Add one difference for each question, in random order.

    Against a mean of m or less, a bet b on a difference d multiplies wealth by 1 + b(d - m)/(1 + m). That factor is
    never negative and has a mean of at most 1. So by Ville's inequality, the chance that the wealth ever reaches
    1/alpha is at most alpha.

    Example:
        >>> from thinkroom.evidence import Difference
        >>> new_minus_old = Difference()
        >>> for difference in [1, 0, 0, 1, 0, -1, 0, 1, 0, 0] * 10:
        ...     new_minus_old.add(difference)
        >>> new_minus_old.count, new_minus_old.mean
        (100, 0.2)
        >>> low, high = new_minus_old.interval()
        >>> low > 0
        True
    """

    def __init__(self) -> None:
        # The bets are fixed, so the wealth depends on how often each difference came and not on their order.
        self._counts: Counter[float] = Counter()

    def add(self, difference: float) -> None:
        """Record one question.

        Args:
            difference: One arm's score on the question less the other's, from -1 to 1.
        """
        if not -1 <= difference <= 1:
            raise InputError(f"A difference of {difference} is not from -1 to 1.")
        self._counts[difference] += 1

    @property
    def count(self) -> int:
        """The number of differences so far."""
        return self._counts.total()

    @property
    def mean(self) -> float:
        """The mean of the differences so far, or 0 if there are none."""
        total = sum(difference * count for difference, count in self._counts.items())
        return total / max(1, self.count)

    @property
    def e_value(self) -> float:
        """The evidence that the true mean is not 0."""
        above_zero = from_log(self.log_evidence(1, 0))
        below_zero = from_log(self.log_evidence(-1, 0))
        return (above_zero + below_zero) / 2

    def log_evidence(self, side: int, bound: float, scale: float = 1.0) -> float:
        """Return the evidence that `side` times the true mean is above `bound`.

        Args:
            side: 1 for a claim about the mean, or -1 for a claim about its negative.
            bound: The value to exceed, which must be above -1.
            scale: Count every difference so many times, to forecast the evidence that more such data would give.

        Returns:
            The logarithm of the e-value.
        """
        differences = side * np.fromiter(self._counts.keys(), float)
        counts = np.fromiter(self._counts.values(), float)
        log_payoffs = np.log1p(BETS[:, None] * (differences - bound) / (1 + bound))  # (bets, distinct differences)
        log_wealths = scale * (log_payoffs @ counts)  # (bets,)
        largest = log_wealths.max()  # It is taken out of the mean so that the exponential cannot overflow.
        return float(largest + math.log(np.exp(log_wealths - largest).mean()))

    def interval(self, alpha: float = 0.05) -> Interval:
        """Return an interval on the true mean that stays valid however often you ask for it.

        Args:
            alpha: The greatest chance that the interval ever misses the true mean.

        Returns:
            The lowest and the highest mean that are not rejected.
        """
        check_alpha(alpha)
        return self._proven_bound(1, alpha), -self._proven_bound(-1, alpha)

    def _proven_bound(self, side: int, alpha: float) -> float:
        """Return the highest value that `side` times the true mean is proven to exceed, or -1 if there is none."""
        threshold = two_sided_log_threshold(alpha)

        def excess_evidence(bound: float) -> float:
            return self.log_evidence(side, bound) - threshold

        if excess_evidence(_LOWEST_BOUND) <= 0:
            return -1.0
        return float(brentq(excess_evidence, _LOWEST_BOUND, 1, xtol=_BOUND_TOLERANCE))
