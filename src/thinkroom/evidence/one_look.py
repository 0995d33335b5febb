"""An exact test of a paired difference against any bound, for a number of questions that was fixed beforehand.

It is Gaffke's test of a bounded mean: add one worst case to the differences, weigh them all by a flat Dirichlet
distribution, and take as the p-value the chance that their weighted mean is at most the bound. On differences of 1, 0
and -1 it is McNemar's exact test at a bound of 0, and Clopper and Pearson's where no question differs.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from thinkroom.evidence.any_look import AnyLook

_WORST = -1.0
_EDGE = 1e-15
"""How near to a pole the search for the saddle point goes."""
_NEGLIGIBLE_LOG = -60
"""Below this logarithm a chance is far beyond any alpha, so Chernoff's upper bound on it is given in its place."""
_STEPS_IN_WIDTH = 4
_PRECISION = 1e-6
"""These two give a p-value about six significant digits."""
_STEPS_AT_ONCE = 128


class OneLook(AnyLook):
    """Its evidence is the reciprocal of a p-value. That is no e-value, so it holds for one look only."""

    def log_evidence(self, side: int, bound: float, scale: float = 1.0) -> float:
        """Return minus the logarithm of the p-value against `side` times the true mean being `bound` or less."""
        differences = np.array([*(side * difference for difference in self._counts), _WORST])
        counts = np.array([*(scale * count for count in self._counts.values()), 1.0])
        if not counts[differences > bound].any():
            return 0.0
        return -_log_chance_of_no_gain((differences - bound) / (bound - _WORST), counts)

    @property
    def p_value(self) -> float:
        """The two-sided p-value against there being no difference."""
        return min(1.0, 2 * math.exp(-max(self.log_evidence(1, 0), self.log_evidence(-1, 0))))


def _log_chance_of_no_gain(gains: NDArray[np.float64], counts: NDArray[np.float64]) -> float:
    """Return the log chance that the sum of each gain times a Gamma(count) variable is not positive.

    The lowest gain is -1. The sum's moment generating function is inverted along the vertical line through its saddle
    point, where the trapezoid rule converges fast and keeps its precision however small the chance is.
    """

    def log_integrand(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
        return np.asarray(-np.log(1 - np.outer(points, gains)) @ counts - np.log(-points))

    def slope(point: float) -> float:
        return float(counts @ (gains / (1 - point * gains)) - 1 / point)

    saddle = float(brentq(slope, -1 + _EDGE, -_EDGE, xtol=_EDGE))
    peak = float(log_integrand(np.array([saddle + 0j]))[0].real)
    chernoff = peak + math.log(-saddle)
    if chernoff < _NEGLIGIBLE_LOG:
        return chernoff

    curvature = counts @ (gains / (1 - saddle * gains)) ** 2 + 1 / saddle**2
    step = 1 / math.sqrt(curvature) / _STEPS_IN_WIDTH
    total = 0.5  # the trapezoid rule gives the peak half its weight
    steps = np.arange(1, _STEPS_AT_ONCE + 1)
    while True:
        heights = np.exp(log_integrand(saddle + 1j * step * steps) - peak)
        total += heights.real.sum()
        if abs(heights[-1]) * steps[-1] < _PRECISION * total:
            return min(0.0, peak + math.log(total * step / math.pi))
        steps += _STEPS_AT_ONCE
