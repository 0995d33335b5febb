"""Tests and intervals for hit rates. The sequential ones are those of Ekekezie (arXiv 2609.12162, SM4)."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from scipy.optimize import brentq
from scipy.special import bdtrc, betaln, xlog1py, xlogy

from thinkroom.core.errors import InputError
from thinkroom.core.result import Interval
from thinkroom.core.shares import Z
from thinkroom.evidence.e_values import check_alpha, from_log

_CHANCE_RATE = 0.5
"""The hit rate of a guess between two options."""
_FIRST_ALTERNATIVE = 0.7
"""The rate that the first batch bets on, as in the paper. Later batches bet on the rate so far."""
_LOWEST_ALTERNATIVE = 0.51
"""A bet on chance itself could neither win nor lose, and one below chance would test the wrong direction."""
_HIGHEST_ALTERNATIVE = 0.99
"""A bet on a rate of 1 would lose everything to one miss."""
_JEFFREYS = 0.5
"""Both parameters of the Jeffreys prior, Beta(1/2, 1/2)."""
_EDGE = 1e-15
"""The search for an interval's ends stays this far from 0 and 1, where the likelihood may be zero."""
_LARGEST_LOG_RATIO = 30
"""The search for the ends of an interval on a ratio goes this far each way, which no count of trials can pass."""


class ChanceResult(NamedTuple):
    """What `against_chance` found."""

    e_value: float
    """The evidence that the rate is above one half, when the test stopped."""
    verdict: Literal["above chance", "futile", "undecided"]
    """`futile` means that the test gave up, and `undecided` that the batches ran out first."""
    batches: int
    """How many batches were read."""


def against_chance(batches: Iterable[tuple[float, int]], alpha: float = 0.05) -> ChanceResult:
    """Test whether a hit rate is above one half, reading no more batches than it takes.

    The test stops once the e-value rises to 1/alpha, and gives up once it falls to alpha.

    Args:
        batches: Each batch's hits and trials, in the order in which they were collected. A trial may score a
            part of a hit, as the mean of its repeats does.
        alpha: The greatest chance of calling a rate of one half `above chance`.

    Returns:
        The e-value, the verdict and the number of batches that were read.

    Example:
        >>> from thinkroom.evidence import against_chance
        >>> result = against_chance([(14, 20), (17, 20), (15, 20)])
        >>> result.verdict, result.batches
        ('above chance', 2)
    """
    check_alpha(alpha)
    log_threshold = -math.log(alpha)
    log_e_value = 0.0
    total_hits = 0.0
    total_trials = 0
    batches_read = 0
    for hits, trials in batches:
        _check_counts(hits, trials)
        rate = _alternative_rate(total_hits, total_trials)
        misses = trials - hits
        log_e_value += hits * math.log(rate / _CHANCE_RATE) + misses * math.log((1 - rate) / _CHANCE_RATE)
        total_hits += hits
        total_trials += trials
        batches_read += 1
        if log_e_value >= log_threshold:
            return ChanceResult(from_log(log_e_value), "above chance", batches_read)
        if log_e_value <= -log_threshold:
            return ChanceResult(from_log(log_e_value), "futile", batches_read)
    return ChanceResult(from_log(log_e_value), "undecided", batches_read)


def _alternative_rate(hits: float, trials: int) -> float:
    """Return the rate that the next batch bets on, from the hits and trials before it."""
    if not trials:
        return _FIRST_ALTERNATIVE
    return min(_HIGHEST_ALTERNATIVE, max(_LOWEST_ALTERNATIVE, hits / trials))


def majority_p_value(hits: int, trials: int) -> float:
    """Return the exact p-value for the claim that a rate is above one half, for trials that were fixed in advance.

    It is doubled, since the same trials are also asked whether the opposite outcome has the majority.
    """
    _check_counts(hits, trials)
    at_least_so_many = float(bdtrc(hits - 1, trials, _CHANCE_RATE))
    return min(1.0, 2 * at_least_so_many)


def confidence_sequence(hits: float, trials: float, alpha: float = 0.05) -> Interval:
    """Return an interval on a hit rate that stays valid if you recompute it after every trial.

    It holds each rate under which the data are more than alpha times as likely as under a Jeffreys mixture of all
    rates. That makes it wider than an interval for one look.

    Args:
        hits: The hits so far.
        trials: The trials so far.
        alpha: The greatest chance that the interval ever misses the true rate.

    Returns:
        The lowest and the highest rate that are not rejected.

    Example:
        >>> from thinkroom.evidence import confidence_sequence
        >>> low, high = confidence_sequence(80, 100)
        >>> round(low, 2), round(high, 2)
        (0.65, 0.91)
    """
    check_alpha(alpha)
    _check_counts(hits, trials)
    misses = trials - hits
    log_mixture = betaln(hits + _JEFFREYS, misses + _JEFFREYS) - betaln(_JEFFREYS, _JEFFREYS)
    least_log_likelihood = log_mixture + math.log(alpha)

    def excess_evidence(rate: float) -> float:
        """Return a number that is positive where the rate is rejected."""
        return float(least_log_likelihood - xlogy(hits, rate) - xlog1py(misses, -rate))

    observed = hits / trials if trials else _CHANCE_RATE
    low = brentq(excess_evidence, _EDGE, observed) if excess_evidence(_EDGE) > 0 else 0.0
    high = brentq(excess_evidence, observed, 1 - _EDGE) if excess_evidence(1 - _EDGE) > 0 else 1.0
    return float(low), float(high)


def lower_bound(hits: int, trials: int, alpha: float = 0.05) -> float:
    """Return a lower bound on a hit rate that stays valid if you recompute it after every trial.

    It is the lower end of the two-sided `confidence_sequence`, so it is conservative.

    Args:
        hits: The hits so far.
        trials: The trials so far.
        alpha: The greatest chance that the bound is ever above the true rate.

    Returns:
        The lowest rate that is not rejected.

    Example:
        >>> from thinkroom.evidence import lower_bound
        >>> round(lower_bound(50, 50), 2)
        0.9
    """
    low, _ = confidence_sequence(hits, trials, alpha)
    return low


def ratio_interval(hits: int, trials: int, base_hits: int, base_trials: int) -> Interval:
    """Return Koopman's 95% score interval on one rate divided by another, from independent trials and one look.

    `base_hits` must be above zero, since the ratio otherwise has no upper end.
    """

    def excess_misfit(log_ratio: float) -> float:
        """Return Pearson's statistic at the likeliest rates with this ratio, less the value at which it rejects."""
        ratio = math.exp(log_ratio)
        all_hits = hits + base_hits
        # The likeliest base rate is the smaller root of a quadratic, here in the form that loses no digits.
        linear = ratio * (trials + base_hits) + hits + base_trials
        discriminant = linear**2 - 4 * ratio * (trials + base_trials) * all_hits
        base_rate = 2 * all_hits / (linear + math.sqrt(max(0.0, discriminant)))
        return _misfit(hits, trials, ratio * base_rate) + _misfit(base_hits, base_trials, base_rate) - Z**2

    observed = math.log(hits * base_trials / (trials * base_hits)) if hits else -_LARGEST_LOG_RATIO
    low = math.exp(brentq(excess_misfit, -_LARGEST_LOG_RATIO, observed)) if hits else 0.0
    high = math.exp(brentq(excess_misfit, observed, _LARGEST_LOG_RATIO))
    return low, high


def _misfit(hits: int, trials: int, rate: float) -> float:
    """Return the squared distance of the hits from those expected at a rate, in standard errors."""
    return (hits - trials * rate) ** 2 / (trials * max(rate * (1 - rate), _EDGE))


def _check_counts(hits: float, trials: float) -> None:
    if not 0 <= hits <= trials:
        raise InputError(f"There cannot be {hits} hits in {trials} trials.")
