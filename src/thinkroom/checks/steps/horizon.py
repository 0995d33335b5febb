"""The horizon: the longest procedure that a model finishes with a given reliability.

The chance of finishing L steps is taken as `reliability ** ((L / horizon) ** shape)`. A shape of 1 is a constant rate
of error per step, and a large one is a cliff. A grid holds the posterior over both.
"""

import numpy as np
from numpy.typing import NDArray

LONGEST = 95
_HORIZONS = np.geomspace(0.02, 20 * LONGEST, 480)
_SHAPES = np.array([0.35, 0.5, 0.7, 1, 1.4, 2, 3, 5, 9, 20, 60])
_SHAPE_PRIOR = np.array([1, 2, 4, 6, 4, 3, 2, 1, 1, 1, 1])
_LENGTHS = np.unique(np.geomspace(1, LONGEST, 40).round()).astype(int)
_FLUKE = 0.002
"""The chance of a result that length does not explain, so that one cannot rule out a horizon."""
_PROMPT_STEPS = 5
"""What a call costs besides its steps, in steps."""


class Horizon:
    def __init__(self, reliability: float) -> None:
        self._reliability = reliability
        self._log = np.log(_SHAPE_PRIOR) + np.zeros((len(_HORIZONS), 1))
        self._longest = 0

    def add(self, length: int, right: int, count: int = 1) -> None:
        chance = self._chance(length)
        self._log += right * np.log(chance) + (count - right) * np.log1p(-chance)
        self._longest = max(self._longest, length)

    def quantiles(self) -> tuple[float, float, float]:
        """The 2.5%, 50% and 97.5% points, none above the longest length tried."""
        points = np.interp((0.025, 0.5, 0.975), self._posterior().sum(1).cumsum(), _HORIZONS)
        low, middle, high = np.minimum(points, self._longest).tolist()
        return low, middle, high

    def next_lengths(self, count: int) -> list[int]:
        """The lengths whose results are expected to narrow the horizon most for their tokens."""
        posterior, where = self._posterior(), np.log(np.clip(_HORIZONS, 0.5, 1.3 * LONGEST))[:, None]
        centred = posterior * (where - (posterior * where).sum())
        worth = []
        for length in _LENGTHS.tolist():
            chance = self._chance(length)
            right = (posterior * chance).sum()
            worth.append((centred * chance).sum() ** 2 / (right * (1 - right)) / (length + _PROMPT_STEPS))
        # Draws in proportion to worth keep both ends of the curve in view, which its shape needs.
        shares = (np.array(worth) / (max(worth) + 1e-300)) ** 2 + 1e-12
        at = np.searchsorted(shares.cumsum() / shares.sum(), (np.arange(count) + 0.5) / count)
        return [int(length) for length in _LENGTHS[at]]

    def _chance(self, length: int) -> NDArray[np.float64]:
        power = np.exp(np.minimum(_SHAPES * np.log(length / _HORIZONS)[:, None], 50))
        return np.asarray(_FLUKE + (1 - 2 * _FLUKE) * self._reliability**power)

    def _posterior(self) -> NDArray[np.float64]:
        weight = np.exp(self._log - self._log.max())
        return np.asarray(weight / weight.sum())
