"""The cluster bootstrap. Every statistic is computed from sums, once for the data and once for each resample."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from thinkroom.core.result import Interval
from thinkroom.core.shares import wilson

Floats = NDArray[np.float64]
RESAMPLES = 400
FEWEST_RUNS = 10
"""For a fit. A mean or a share takes `FEWEST_FOR_MEAN`."""
FEWEST_FOR_MEAN = 5
_MOST_CLUSTERS = 500
"""More runs than this are dealt into as many groups, whose sums are as independent as the runs are."""


class Estimate(Struct, frozen=True):
    value: float | None
    """None where there is too little data, as `basis` then says."""
    interval: Interval | None
    basis: str


def too_little(has: str, needs: str) -> Estimate:
    return Estimate(None, None, f"too little data: {has}; it takes {needs}")


class Resamples:
    def __init__(self, runs: ArrayLike) -> None:
        """`runs` gives each observation's run."""
        names, index = np.unique(runs, return_inverse=True)
        self.runs, self._clusters = len(names), min(len(names), _MOST_CLUSTERS)
        self._cluster = index % _MOST_CLUSTERS
        drawn = np.random.default_rng(0).multinomial(self._clusters, [1 / self._clusters] * self._clusters, RESAMPLES)
        self._weights = np.vstack([np.ones(self._clusters), drawn])

    def sums(self, values: ArrayLike, cells: ArrayLike = 0) -> Floats:
        """By resample and cell. The first row is the data itself."""
        width = int(np.max(cells)) + 1
        at = self._cluster * width + np.asarray(cells)
        own = np.bincount(at, np.broadcast_to(values, at.shape), self._clusters * width)
        return np.asarray(self._weights @ own.reshape(self._clusters, width))

    def estimate(self, values: Floats, basis: str, logged: bool = False) -> Estimate:
        """Student's interval on the resamples' spread, which holds better than their percentiles with few runs."""
        finite = np.isfinite(values)
        if not finite[0] or finite.mean() < 0.95:
            return too_little(basis, "more variety among them")
        half = self._stretch * float(values[finite][1:].std())
        ends = float(values[0]) + np.array([0, -half, half])
        value, low, high = (np.exp(np.minimum(ends, 700)) if logged else ends).tolist()
        return Estimate(value, (low, high), basis)

    def share(self, shares: Floats, count: float, basis: str) -> Estimate:
        """Wilson's interval, for as many independent observations as would give the resamples' spread."""
        value, spread = min(1.0, max(0.0, float(shares[0]))), self._stretch / 1.96 * float(np.nanstd(shares[1:]))
        worth = min(count, value * (1 - value) / spread**2) if 0 < value < 1 and spread else self.runs
        return Estimate(value, wilson(value, worth), basis)

    @property
    def _stretch(self) -> float:
        return float(stdtrit(self._clusters - 1, 0.975)) * math.sqrt(self._clusters / (self._clusters - 1))


def ratio(rows: Sequence[tuple[int, float, float]], what: str, share: bool = False) -> Estimate:
    """From each observation's run, sum and count: the mean, or the share."""
    rows = [row for row in rows if row[2]]
    runs, total = len({row[0] for row in rows}), sum(row[2] for row in rows)
    basis = f"{total:,.0f} {what}" + f" in {runs:,} runs" * (not what.startswith("runs"))
    if runs < FEWEST_FOR_MEAN:
        return too_little(basis, f"{FEWEST_FOR_MEAN} runs")
    run, sums, counts = np.array(rows).T
    again = Resamples(run)
    means = (again.sums(sums) / again.sums(counts))[:, 0]
    if share:
        return again.share(means, total, basis)
    return again.estimate(np.log(means), basis, logged=True) if means.all() else again.estimate(means, basis)


def median(rows: Sequence[tuple[int, float]], what: str) -> Estimate:
    """Of positive values, each with its run."""
    runs = len({run for run, _ in rows})
    basis = f"{len(rows):,} {what} in {runs:,} runs"
    if runs < FEWEST_FOR_MEAN:
        return too_little(basis, f"{FEWEST_FOR_MEAN} runs")
    run, values = np.array(rows).T
    again, (distinct, cells) = Resamples(run), np.unique(np.log(values).round(3), return_inverse=True)
    below = again.sums(1, cells).cumsum(1)
    lower, upper = ((side(below, below[:, -1:] / 2)).argmax(1) for side in (np.greater_equal, np.greater))
    return again.estimate((distinct[lower] + distinct[upper]) / 2, basis, logged=True)
