"""What a number of questions can be expected to show."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.e_values import two_sided_log_threshold

POWER = 0.8
_BAD_LUCK = 0.8416
"""An outcome falls short of its mean by more than so many standard errors in one case of five."""
_MOST_DIFFERING = 100_000


def noise_in(differences: Sequence[float]) -> float:
    """Return the share of questions that would change in either direction, to give as much spread as these have.

    On differences of 1, 0 and -1 it is the share whose changes cancel out.
    """
    gaps = np.array(differences)
    if not gaps.any():
        return 0.0
    return float(np.mean(gaps**2) * (1 - abs(gaps.mean()) / np.abs(gaps).mean()))


def detectable(test: type[AnyLook], questions: int, noise: float, bound: float, alpha: float) -> float | None:
    """Return the least true gap that the test proves to be above the bound with a chance of about POWER.

    The gap is a share of questions that one arm loses, beside the `noise`. It is None where no gap would do.
    """

    def excess_evidence(gap: float) -> float:
        differing = min(1.0, noise + gap)
        seen = max(0.0, gap - _BAD_LUCK * math.sqrt((differing - gap**2) / questions))
        each_way = (differing - gap) / 2
        shares = (each_way + seen, each_way, max(0.0, 1 - seen - 2 * each_way))
        unlucky = test.of_counts(*(questions * share for share in shares))
        return unlucky.log_evidence(1, bound) - two_sided_log_threshold(alpha)

    if excess_evidence(1) <= 0:
        return None
    return float(brentq(excess_evidence, bound, 1, xtol=1e-4))


def labels_for_two_to_one(alpha: float) -> float:
    """Return how many differing questions prove a winner that wins two of them for each that it loses."""
    test = AnyLook.of_counts(wins=2 / 3, losses=1 / 3, ties=0)
    threshold = two_sided_log_threshold(alpha)
    return float(brentq(lambda count: test.log_evidence(1, 0, count) - threshold, 1, _MOST_DIFFERING))
