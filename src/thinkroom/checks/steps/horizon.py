"""The horizon: the longest procedure that a model finishes with a given reliability.

The chance of finishing L steps is taken as `reliability ** ((L / horizon) ** shape)`. A shape of 1 is a constant rate
of error per step, and a large one is a cliff. A grid holds the posterior over both, as an array of shape
(horizons, shapes). `benchmarks/horizon.py` measures how well it does.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_LENGTH = 95
"""The most steps that an adaptive run tries, which is the paper's longest length."""

_HORIZONS = np.geomspace(0.02, 20 * MAX_LENGTH, 480)
"""The horizons on the grid, 2.4% apart and equally likely at first.

They reach far past the lengths that are tried, to leave room for a model that always fails or never does.
"""

_SHAPES = np.array([0.35, 0.5, 0.7, 1, 1.4, 2, 3, 5, 9, 20, 60])
_SHAPE_PRIOR = np.array([1, 2, 4, 6, 4, 3, 2, 1, 1, 1, 1])
"""The shapes on the grid and their weights, which favour a constant rate of error and still allow a cliff."""

_CANDIDATE_LENGTHS = np.unique(np.geomspace(1, MAX_LENGTH, 40).round()).astype(int)
"""The lengths that an adaptive run chooses among: every short one, and long ones about 12% apart."""

_HORIZONS_OF_INTEREST = (0.5, 1.3 * MAX_LENGTH)
"""Horizons beyond either end are reported alike, so no calls are spent on telling them apart."""

_FLUKE_CHANCE = 0.002
"""The chance of a result that length does not explain, so that no single result can rule out a horizon."""

_CALL_COST_IN_STEPS = 5
"""Roughly what a call costs besides its steps, for the instructions and the answer."""

_QUANTILES = (0.025, 0.5, 0.975)
"""The median, between the ends of a 95% interval."""

_MAX_LOG_POWER = 50
"""A cap that keeps `(L / horizon) ** shape` finite. The chance is at its floor long before."""

_TINY_DIVISOR = 1e-300
_MIN_WEIGHT = 1e-12
"""With these, lengths are drawn evenly if none of them is worth anything, and nothing is divided by zero."""


class HorizonPosterior:
    """The posterior over one model's horizon, given its results so far."""

    def __init__(self, reliability: float) -> None:
        self._reliability = reliability
        self._log_posterior = np.tile(np.log(_SHAPE_PRIOR), (len(_HORIZONS), 1))
        self._longest_tried = 0

    def add(self, length: int, right: int, count: int = 1) -> None:
        """Take in that the model finished `right` out of `count` procedures of `length` steps."""
        chance = self._chance_of_finishing(length)
        self._log_posterior += right * np.log(chance) + (count - right) * np.log1p(-chance)
        self._longest_tried = max(self._longest_tried, length)

    def quantiles(self) -> tuple[float, float, float]:
        """Return the horizon's 2.5%, 50% and 97.5% points, none of them above the longest length that was tried."""
        cumulative = self._posterior().sum(axis=1).cumsum()
        points = np.interp(_QUANTILES, cumulative, _HORIZONS)
        low, median, high = np.minimum(points, self._longest_tried).tolist()
        return low, median, high

    def next_lengths(self, count: int) -> list[int]:
        """Return `count` lengths to try, favouring those that should narrow the horizon most for their tokens.

        They are spread in proportion to the square of that worth. Taking only the best length would lose sight of the
        two ends of the curve, which its shape needs.
        """
        worth = self._worth_of_lengths()
        weights = (worth / (worth.max() + _TINY_DIVISOR)) ** 2 + _MIN_WEIGHT
        evenly_spaced = (np.arange(count) + 0.5) / count
        chosen = np.searchsorted(weights.cumsum() / weights.sum(), evenly_spaced)
        return [int(length) for length in _CANDIDATE_LENGTHS[chosen]]

    def _worth_of_lengths(self) -> Floats:
        """Return, for each candidate length, how far one result should cut the variance of log(horizon), per cost.

        For a result that is right with chance p, the expected cut is cov(log(horizon), result)² / (p (1 - p)).
        """
        posterior = self._posterior()
        log_horizons = np.log(np.clip(_HORIZONS, *_HORIZONS_OF_INTEREST))[:, None]
        weighted_deviations = posterior * (log_horizons - (posterior * log_horizons).sum())
        worth = []
        for length in _CANDIDATE_LENGTHS.tolist():
            chance = self._chance_of_finishing(length)
            p = (posterior * chance).sum()
            covariance = (weighted_deviations * chance).sum()
            variance_cut = covariance**2 / (p * (1 - p))
            worth.append(variance_cut / (length + _CALL_COST_IN_STEPS))
        return np.array(worth)

    def _chance_of_finishing(self, length: int) -> Floats:
        """Return the chance of a right answer after `length` steps, at each point of the grid."""
        log_power = _SHAPES * np.log(length / _HORIZONS)[:, None]
        power = np.exp(np.minimum(log_power, _MAX_LOG_POWER))
        return np.asarray(_FLUKE_CHANCE + (1 - 2 * _FLUKE_CHANCE) * self._reliability**power)

    def _posterior(self) -> Floats:
        """Return the probability of each point of the grid."""
        weights = np.exp(self._log_posterior - self._log_posterior.max())
        return np.asarray(weights / weights.sum())
