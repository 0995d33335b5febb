"""The cluster bootstrap: observations from one run go together, so whole runs are resampled.

Every statistic is computed from sums, for the data and for all resamples at once. So arrays here have a first axis of
`1 + RESAMPLES` rows, called replicates: row 0 is the data itself, and each other row is a resample.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from thinkroom.core.result import Interval
from thinkroom.core.shares import wilson

Floats = NDArray[np.float64]

RESAMPLES = 400
"""Enough to know a standard error to within about 4%. More would slow every fit in proportion."""
MIN_RUNS_FOR_MEAN = 5
"""The fewest runs for a mean, a median or a share. With fewer, resamples differ too little to show the doubt."""
MIN_RUNS_FOR_FIT = 10
"""The fewest runs for a regression, which has more to estimate than a mean has."""
MIN_EVENTS = 30
"""The fewest events, such as uses of an item, for a regression that counts them. It is a common rule of thumb."""
QUANTILES_95 = (0.025, 0.975)
"""The ends of a 95% interval."""
_NORMAL_95 = 1.96
"""The half-width of a 95% interval on a normal curve, in standard errors."""
_MAX_CLUSTERS = 500
"""More runs than this are dealt into as many groups, to bound the work. Their sums are as independent as runs are."""
_MIN_FINITE_SHARE = 0.95
"""The share of replicates in which a fit must succeed. Below it, the spread of the rest would understate the doubt."""
_MAX_EXPONENT = 700
"""The exponential of much more than this overflows a float."""
_MEDIAN_LOG_DECIMALS = 3
"""A median groups values whose logarithms agree to so many decimals, that is to 0.1%, to bound the work."""


class Estimate(Struct, frozen=True):
    """A measured value with its 95% interval."""

    value: float | None
    """None where there is too little data."""
    interval: Interval | None
    basis: str
    """The data that it rests on, or why there is no value."""


class Subtotal(NamedTuple):
    """The sum of some observations from one run, and how many they are."""

    run_index: int
    total: float
    size: float


def too_little_data(has: str, needs: str) -> Estimate:
    """Return an estimate with no value, which says what data there is and what it would take."""
    return Estimate(None, None, f"too little data: {has}; it takes {needs}")


@lru_cache(maxsize=8)  # drawing them takes longer than most fits, and many fits have as many clusters
def _replicate_weights(cluster_count: int) -> Floats:
    equal_chances = [1 / cluster_count] * cluster_count
    times_drawn = np.random.default_rng(0).multinomial(cluster_count, equal_chances, RESAMPLES)
    return np.vstack([np.ones(cluster_count), times_drawn])


class Bootstrap:
    """Resamples of the runs behind some observations. They are the same every time, so an audit can be repeated."""

    def __init__(self, run_of_observation: ArrayLike) -> None:
        runs, run_codes = np.unique(run_of_observation, return_inverse=True)
        self.run_count = len(runs)
        self._cluster_count = min(self.run_count, _MAX_CLUSTERS)
        self._cluster_of_observation = run_codes % _MAX_CLUSTERS
        self._weights = _replicate_weights(self._cluster_count)
        """How many times each replicate holds each cluster, with shape (replicates, clusters)."""

    def sums(self, values: ArrayLike, cells: ArrayLike = 0) -> Floats:
        """Return the sums of the values in each cell, with shape (replicates, cells).

        `values` and `cells` each have one entry for each observation, or one number for all. Cells count from 0.
        """
        cell_count = int(np.max(cells)) + 1
        bins = self._cluster_of_observation * cell_count + np.asarray(cells)
        sums = np.bincount(bins, np.broadcast_to(values, bins.shape), self._cluster_count * cell_count)
        return np.asarray(self._weights @ sums.reshape(self._cluster_count, cell_count))

    def estimate(self, replicates: Floats, basis: str, from_logs: bool = False) -> Estimate:
        """Return the estimate of a statistic, from its value in each replicate, or `from_logs` of its value.

        The interval is Student's, on the resamples' spread. With few runs it holds better than their percentiles.
        """
        finite = np.isfinite(replicates)
        if not finite[0] or finite.mean() < _MIN_FINITE_SHARE:
            return too_little_data(basis, "more variety among them")
        standard_error = float(replicates[finite][1:].std())
        half_width = self._critical_value() * standard_error
        value_and_ends = float(replicates[0]) + np.array([0, -half_width, half_width])
        if from_logs:
            value_and_ends = np.exp(np.minimum(value_and_ends, _MAX_EXPONENT))
        value, low, high = value_and_ends.tolist()
        return Estimate(value, (low, high), basis)

    def estimate_share(self, replicates: Floats, observations: float, basis: str) -> Estimate:
        """Return the estimate of a share of so many observations, from its value in each replicate.

        The interval is Wilson's, for as many independent observations as would give the resamples' spread. Where they
        have no spread, each run counts as one observation.
        """
        share = min(1.0, max(0.0, float(replicates[0])))
        standard_error = self._critical_value() / _NORMAL_95 * float(np.nanstd(replicates[1:]))
        if 0 < share < 1 and standard_error:
            effective_size = min(observations, share * (1 - share) / standard_error**2)
        else:
            effective_size = self.run_count
        return Estimate(share, wilson(share, effective_size), basis)

    def _critical_value(self) -> float:
        """Return the half-width of a 95% interval in units of the resamples' spread, which is narrow for few runs."""
        clusters = self._cluster_count
        student = float(stdtrit(clusters - 1, QUANTILES_95[1]))
        return student * math.sqrt(clusters / (clusters - 1))


def pooled_mean(subtotals: Sequence[Subtotal], noun: str) -> Estimate:
    """Return the mean of all the observations, which `noun` names in the plural."""
    return _pooled(subtotals, noun, is_share=False)


def pooled_share(subtotals: Sequence[Subtotal], noun: str) -> Estimate:
    """Return the share of all the observations that are hits. Each subtotal's `total` is its number of hits."""
    return _pooled(subtotals, noun, is_share=True)


def _pooled(subtotals: Sequence[Subtotal], noun: str, is_share: bool) -> Estimate:
    subtotals = [subtotal for subtotal in subtotals if subtotal.size]
    run_count = len({subtotal.run_index for subtotal in subtotals})
    observations = sum(subtotal.size for subtotal in subtotals)
    basis = f"{observations:,.0f} {noun}"
    if not noun.startswith("runs"):  # or it would say "9 runs that delegate in 9 runs"
        basis += f" in {run_count:,} runs"
    if run_count < MIN_RUNS_FOR_MEAN:
        return too_little_data(basis, f"{MIN_RUNS_FOR_MEAN} runs")

    run_indexes, totals, sizes = np.array(subtotals).T
    bootstrap = Bootstrap(run_indexes)
    means = (bootstrap.sums(totals) / bootstrap.sums(sizes))[:, 0]
    if is_share:
        return bootstrap.estimate_share(means, observations, basis)
    if means.all():  # on the log scale, the interval of a size stays above zero
        return bootstrap.estimate(np.log(means), basis, from_logs=True)
    return bootstrap.estimate(means, basis)


def pooled_median(observations: Sequence[tuple[int, float]], noun: str) -> Estimate:
    """Return the median of positive values, each of which comes after the index of its run."""
    run_count = len({run_index for run_index, _ in observations})
    basis = f"{len(observations):,} {noun} in {run_count:,} runs"
    if run_count < MIN_RUNS_FOR_MEAN:
        return too_little_data(basis, f"{MIN_RUNS_FOR_MEAN} runs")

    run_indexes, values = np.array(observations).T
    bootstrap = Bootstrap(run_indexes)
    sorted_logs, cells = np.unique(np.log(values).round(_MEDIAN_LOG_DECIMALS), return_inverse=True)
    cumulative_counts = bootstrap.sums(1, cells).cumsum(axis=1)
    half = cumulative_counts[:, -1:] / 2
    lower_middle = sorted_logs[(cumulative_counts >= half).argmax(axis=1)]
    upper_middle = sorted_logs[(cumulative_counts > half).argmax(axis=1)]
    return bootstrap.estimate((lower_middle + upper_middle) / 2, basis, from_logs=True)
