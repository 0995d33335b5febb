"""The chance that a plurality vote is right, among agents whose errors are correlated. See docs/theory.md."""

import math
from functools import lru_cache
from itertools import accumulate
from operator import mul

import numpy as np
from scipy.special import comb

from thinkroom.forecast.posterior import EPSILON

LARGEST_JURY = 128
"""Larger groups are forecast as this one, since the work grows with the cube of the size."""
_TIE_POINTS = 16
"""The points of the quadrature that shares out ties. It is exact for up to 32 tied answers."""
_SHARE_DIGITS = 6
"""Shares that agree to so many decimals use one cached table."""


def vote_accuracy(size: int, right: float, correlation: float, strongest_share: float) -> float:
    """Return the chance that the right answer gets the most votes, with ties broken at random.

    Args:
        size: The number of agents.
        right: The chance that one agent is right.
        correlation: The correlation between two agents' errors.
        strongest_share: The share of errors that go to the strongest wrong answer. The next strongest takes the same
            share of the rest, and so on.
    """
    size = min(size, LARGEST_JURY)
    table_size = 2 ** math.ceil(math.log2(size))  # so that groups of many sizes share a few tables
    share = max(round(strongest_share, _SHARE_DIGITS), EPSILON)
    wins = _chances_of_winning(table_size, share)
    chances = _chances_of_right_votes(size, right, correlation)
    return min(1.0, sum(chance * wins[votes][size - votes] for votes, chance in enumerate(chances)))


def _chances_of_right_votes(size: int, right: float, correlation: float) -> list[float]:
    """Return the chances that 0, 1, … `size` agents are right, which are those of the beta-binomial distribution."""
    independence = max(1 - correlation, EPSILON)

    def rising_products(chance: float) -> list[float]:
        factors = (chance * independence + earlier * correlation for earlier in range(size))
        return list(accumulate(factors, mul, initial=1.0))

    rights, wrongs, total = rising_products(right), rising_products(1 - right), rising_products(1)[-1]
    return [math.comb(size, votes) * (rights[votes] * wrongs[size - votes] / total) for votes in range(size + 1)]


@lru_cache(maxsize=64)
def _chances_of_winning(size: int, strongest_share: float) -> list[list[float]]:
    """Return the chance that the right answer wins, by right votes and by wrong votes, each from 0 to `size`.

    The first wrong answer that gets any votes takes some, and those that are left pose the same problem again. A tie
    with T others is won with a chance of 1 / (T + 1), which is the integral of t^T from 0 to 1. So each tie multiplies
    the chance by t, and t is integrated out at the end.
    """
    points, weights = np.polynomial.legendre.leggauss(_TIE_POINTS)
    t, weights = (points + 1) / 2, weights / 2

    unbeaten = np.ones((size + 1, size + 1, _TIE_POINTS))  # right votes, wrong votes, t
    right_votes = np.arange(size + 1)[:, None]
    for wrong in range(1, size + 1):
        taken = np.arange(1, wrong + 1)
        chances = comb(wrong, taken) * strongest_share**taken * (1 - strongest_share) ** (wrong - taken)
        chances /= chances.sum()
        rest = unbeaten[:, wrong - taken]
        ahead = np.einsum("rk,rkt->rt", chances * (right_votes > taken), rest)
        level = np.einsum("rk,rkt->rt", chances * (right_votes == taken), rest)
        unbeaten[:, wrong] = ahead + t * level
    return [row.tolist() for row in unbeaten @ weights]
