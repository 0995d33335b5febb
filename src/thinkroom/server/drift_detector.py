"""A sequential test of whether a mean has moved from what was forecast, however late that happens.

It is a Shiryaev-Roberts detector made of bets (an e-detector: Shin, Ramdas and Rinaldo, arXiv 2203.03532). Each
request adds a little to some stakes, each of which grows only if the mean has moved by about its own factor. The
forecast has an error of its own, so the baseline starts at the forecast and learns from the traffic, but never leaves
the range which that error allows. docs/benchmarks/serving.md has the false alarms and the delays.

It is not in `evidence`, whose import of SciPy would add a third to the memory of a server.
"""

import math

from thinkroom.core.expectations import Expected

RISES = (1.5, 2.0, 4.0)
FALL = 0.4
"""The factors on the baseline that are bet on."""
ALARM_AT = 200
"""The wealth, as a multiple of all that is staked over the horizon, which an unchanged mean reaches once in so many."""
HORIZON = 100_000
"""The requests over which half of the stakes are spread evenly. The other half goes to the early ones."""
EARLY = 20
"""The early stakes fall away after so many requests. A plan that was wrong from the start is caught by them."""
ERRORS = 3.3
"""The baseline stays within so many standard errors of the forecast, which miss the truth once in a thousand."""
LARGEST_BET = 0.5
"""The share of a stake that one request may lose."""
RAREST = 0.005
"""A share is never held to less than this, or a handful of rare events would be a drift."""
WARM_UP = 20
"""The requests that only show how widely an amount varies, before anything is bet on it."""
UNFORECAST_WARM_UP = 200
"""The requests that set the baseline where there is no forecast."""
RECENT = 50
"""About how many of the latest requests `recent` is the mean of."""


class DriftDetector:
    """Watches the mean of values that are never negative. Once it has alarmed, it stays so.

    Args:
        expected: The forecast. With None, the first values stand in for it.
        is_share: Whether each value is 0 or 1.
        tolerance: A move by less than this share of the baseline is no drift.
        minds_a_fall: Whether a lower mean is a drift too.
    """

    def __init__(
        self, expected: Expected | None, *, is_share: bool, tolerance: float = 0.0, minds_a_fall: bool = True
    ) -> None:
        self.expected = expected
        self.count = 0
        self.recent = 0.0
        self.direction = 0
        """1 once the mean has been found to have risen, and -1 to have fallen."""
        self._is_share = is_share
        self._tolerance = tolerance
        self._minds_a_fall = minds_a_fall
        self._sum = 0.0
        self._sum_of_squares = 0.0
        self._rises = [0.0 for _ in RISES]
        self._fall = 0.0

    def add(self, value: float) -> None:
        """Take in one request's value."""
        if self.direction:
            return
        if self.expected and (self._is_share or self.count >= WARM_UP):
            self._bet(value, self.expected)
        self.count += 1
        self._sum += value
        self._sum_of_squares += value * value
        self.recent += (value - self.recent) / min(self.count, RECENT)
        if self.expected is None and self.count == UNFORECAST_WARM_UP:
            self.expected = Expected((self._sum + 0.5 * self._is_share) / (self.count + self._is_share), self.count)

    def _bet(self, value: float, expected: Expected) -> None:
        """Settle each bet on a value. Its terms come from the earlier values alone."""
        baseline = self._baseline(expected)
        if not baseline:
            return
        spread = self._relative_variance(baseline)
        stake = (1 / HORIZON + EARLY / (EARLY + self.count) / (EARLY + self.count + 1)) / 2

        excess = value / (max(baseline, RAREST * self._is_share) * (1 + self._tolerance)) - 1
        for place, factor in enumerate(RISES):
            bet = min(LARGEST_BET, (factor - 1) / spread) if spread else LARGEST_BET
            self._rises[place] = (self._rises[place] + stake / len(RISES)) * (1 + bet * excess)
        if sum(self._rises) >= ALARM_AT:
            self.direction = 1

        if self._minds_a_fall and (baseline >= RAREST or not self._is_share):
            # A value has no upper bound, so this bet is exponential. It needs only that none is negative.
            square = 1 + spread
            bet = (1 - FALL) / square
            shortfall = 1 - self._tolerance - value / baseline
            self._fall = (self._fall + stake) * math.exp(bet * shortfall - bet * bet * square / 2)
            if self._fall >= ALARM_AT:
                self.direction = -1

    def _baseline(self, expected: Expected) -> float:
        """Return the mean of the forecast and the traffic together, held within the forecast's error."""
        pooled = (expected.mean * expected.requests + self._sum) / (expected.requests + self.count)
        if self._is_share:
            low, high = _range_of_share(expected)
        else:
            error = ERRORS * math.sqrt(self._relative_variance(pooled) / expected.requests)
            low, high = expected.mean / (1 + error), expected.mean * (1 + error)
        return min(high, max(low, pooled))

    def _relative_variance(self, mean: float) -> float:
        """Return the variance of one value over the square of its mean."""
        if self._is_share:
            share = max(mean, RAREST)
            return (1 - share) / share
        return max(0.0, self.count * self._sum_of_squares / self._sum**2 - 1) if self._sum else 0.0


def _range_of_share(expected: Expected) -> tuple[float, float]:
    """Return the shares that the forecast allows, by the arcsine rule. It allows 0 where the probe saw few events."""
    angle = math.asin(math.sqrt(expected.mean))
    error = ERRORS / (2 * math.sqrt(expected.requests))
    return math.sin(max(0.0, angle - error)) ** 2, math.sin(min(math.pi / 2, angle + error)) ** 2
