"""How scored samples are weighed, and when they are enough. The run and the forecast both read this one definition.

See "Scores" in docs/forecasting.md.
"""

import math
from bisect import bisect_right
from typing import cast

from msgspec import Struct

from thinkroom.core.calibration import N

Coefficients = tuple[float, float, float, float, float]
NEVER = 1.01
"""A confidence that no answer reaches. The next call then goes out together with this one."""
TIE_DECIMALS = 9
"""Answers whose log odds agree to so many decimals are tied, and the one that came first wins."""
LEAST_WEIGHT = 1e-6
"""Every answer weighs something, so that it has a logarithm."""


class Curve(Struct, frozen=True):
    """Straight lines between points, and level beyond the first and the last."""

    points: tuple[float, ...]
    values: tuple[float, ...]
    unknown: float
    """The value where the point is not known."""

    def __post_init__(self) -> None:
        if not self.points or len(self.points) != len(self.values) or list(self.points) != sorted(set(self.points)):
            raise ValueError("a curve has rising points, with a value for each")

    def at(self, point: float | None) -> float:
        """Return the value at a point."""
        if point is None:
            return self.unknown
        after = bisect_right(self.points, point)
        if after in (0, len(self.points)):
            return self.values[max(0, after - 1)]
        low, high = self.points[after - 1 : after + 1]
        start, end = self.values[after - 1 : after + 1]
        return start + (end - start) * (point - low) / (high - low)


class Trust(Struct, frozen=True):
    """The log odds that one sample of a variant is right. A curve is None where its signal says nothing."""

    intercept: float
    by_score: Curve | None = None
    by_length: Curve | None = None

    def log_odds(self, score: float | None, tokens: int | None) -> float:
        """Return them for a sample with this score and so many output tokens."""
        from_score = self.by_score.at(score) if self.by_score else 0.0
        from_length = self.by_length.at(tokens) if self.by_length else 0.0
        return self.intercept + from_score + from_length


class Weighing(Struct, frozen=True):
    """A rule that was fitted to a probe. The variants are called in turn until an answer is sure enough."""

    trust: tuple[Trust, ...]
    """One for each variant."""
    coefficients: Coefficients
    """Those of `answer_log_odds`."""
    enough: tuple[float, ...]
    """The confidence at which it stops, after each call. The last is 0."""

    def __post_init__(self) -> None:
        if not self.trust or self.enough[-1:] != (0,):
            raise ValueError("a weighing has a variant, and its last call is always enough")

    @property
    def calls(self) -> int:
        """The most samples that it takes."""
        return len(self.enough)

    @property
    def uses_scores(self) -> bool:
        """Whether some variant's samples must be scored."""
        return any(trust.by_score for trust in self.trust)

    def next_batch(self, made: int) -> int:
        """Return how many more calls are needed whatever they say."""
        return next(more for more, needed in enumerate(self.enough[made:], 1) if needed < NEVER)


def weight_of(log_odds: float) -> float:
    """Return what a sample adds to its answer's weight: minus the log of the chance that it is wrong."""
    return max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds))) + LEAST_WEIGHT


def answer_log_odds(coefficients: Coefficients, surest: N, behind: N, log_weight: N, log_rivalry: N) -> N:
    """Return the log odds that an answer is right.

    Args:
        coefficients: An intercept, and one for each of the other arguments.
        surest: The log odds of the answer's surest sample.
        behind: How far those lie below the surest sample of any answer.
        log_weight: The log of its samples' weight.
        log_rivalry: The log of one plus the weight of the heaviest other answer.
    """
    intercept, of_surest, of_behind, of_weight, of_rivalry = coefficients
    from_samples = of_surest * surest + of_behind * behind
    return cast(N, intercept + from_samples + of_weight * log_weight + of_rivalry * log_rivalry)
