"""Tests and intervals for one hit rate (Ekekezie, arXiv 2609.12162, SM4)."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from scipy.optimize import brentq
from scipy.special import betaln, xlog1py, xlogy

from thinkroom.core.errors import InputError
from thinkroom.core.result import Interval

FIRST_GUESS = 0.7


class Chance(NamedTuple):
    e_value: float
    verdict: Literal["above chance", "futile", "undecided"]
    batches: int
    """How many were needed."""


def against_chance(batches: Iterable[tuple[int, int]], alpha: float = 0.05) -> Chance:
    """Test a hit rate against one half, from each batch's hits and trials. Stops at 1/alpha, gives up at alpha."""
    check_alpha(alpha)
    log_e, hits, trials, used = 0.0, 0, 0, 0
    for used, (right, count) in enumerate(batches, 1):
        _check_counts(right, count)
        guess = min(0.99, max(0.51, hits / trials)) if trials else FIRST_GUESS
        log_e += right * math.log(2 * guess) + (count - right) * math.log(2 * (1 - guess))
        hits, trials = hits + right, trials + count
        if abs(log_e) >= -math.log(alpha):
            return Chance(from_log(log_e), "above chance" if log_e > 0 else "futile", used)
    return Chance(from_log(log_e), "undecided", used)


def confidence_sequence(hits: float, trials: float, alpha: float = 0.05) -> Interval:
    """The rates that a Jeffreys mixture has not rejected. It holds the true rate at all times but with chance alpha."""
    check_alpha(alpha)
    _check_counts(hits, trials)
    mixture = betaln(hits + 0.5, trials - hits + 0.5) - betaln(0.5, 0.5) + math.log(alpha)

    def excess(rate: float) -> float:
        return float(mixture - xlogy(hits, rate) - xlog1py(trials - hits, -rate))

    middle, tiny = hits / trials if trials else 0.5, 1e-15
    low = brentq(excess, tiny, middle) if excess(tiny) > 0 else 0.0
    high = brentq(excess, middle, 1 - tiny) if excess(1 - tiny) > 0 else 1.0
    return float(low), float(high)


def lower_bound(hits: int, trials: int, alpha: float = 0.05) -> float:
    """A rate that the true one exceeds at all times, but with a chance of at most alpha."""
    return confidence_sequence(hits, trials, alpha)[0]


def from_log(log_e: float) -> float:
    return math.exp(min(log_e, 700))


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}. Give an error rate between 0 and 1, such as 0.05.")


def _check_counts(hits: float, trials: float) -> None:
    if not 0 <= hits <= trials:
        raise InputError(f"There cannot be {hits} hits in {trials} trials.")
