"""What the tests share: e-values from their logarithms, and the error rate that they are held against."""

import math

from thinkroom.core.errors import InputError

_LARGEST_LOG = 700
"""`math.exp` overflows a little above 709. The room that is left lets capped e-values be summed."""


def from_log(log_e_value: float) -> float:
    """Return the e-value with this logarithm, capped so that overwhelming evidence does not overflow."""
    return math.exp(min(log_e_value, _LARGEST_LOG))


def two_sided_log_threshold(alpha: float) -> float:
    """Return the log e-value that proves a claim in one of two directions, each of which gets half of alpha."""
    return math.log(2 / alpha)


def check_alpha(alpha: float) -> None:
    """Raise InputError unless alpha is an error rate."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}. Give an error rate between 0 and 1, such as 0.05.")
