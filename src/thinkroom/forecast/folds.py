"""What picking the best of many rules is worth on questions that had no say in it.

See "Searching the weighings" in docs/forecasting.md.
"""

from typing import NamedTuple

import numpy as np

from thinkroom.forecast.probe import Floats, Ints

BLOCKS = 20
FOLDS = 5
REPEATS = 8
"""The questions fall into blocks, and the blocks into folds, anew for each repeat."""
NEIGHBOURS = 4
"""Luck is noisy at any one budget, so it is averaged over so many budgets on either side."""


class Winners(NamedTuple):
    """For each budget, the best rule that keeps it. Where none does, its accuracy is minus infinity."""

    rule: Ints
    accuracy: Floats
    luck: Floats
    """How much better it looks on all the questions than such a pick does on held-out ones."""


class Folds:
    """Random splits of a probe's questions. A rule is known by its sum in each block, to save memory."""

    def __init__(self, questions: int, plays: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        block_of_row = (rng.permutation(questions) % BLOCKS).repeat(plays)
        self._is_in_block = np.eye(BLOCKS)[block_of_row]
        self._rows = self._is_in_block.sum(0)
        fold_of_block = np.array([rng.permutation(BLOCKS) % FOLDS for _ in range(REPEATS)])
        self._is_held_out = np.vstack([fold_of_block == fold for fold in range(FOLDS)]).T  # blocks by splits

    def sums(self, credit: Floats) -> Floats:
        """Turn credit that is rules by rows into rules by blocks."""
        return credit @ self._is_in_block

    def winners(self, sums: Floats, costs: Floats, budgets: Floats) -> Winners:
        """Return the best of some rules under each budget. `sums` is rules by blocks, and the budgets rise."""
        cheapest_first = np.argsort(costs, kind="stable")
        sums = sums[cheapest_first]
        fitting = np.searchsorted(costs[cheapest_first], budgets, "right")
        any_fits = fitting > 0
        overall, trained, held_out = (
            sums @ blocks / (self._rows @ blocks)
            for blocks in (np.ones((BLOCKS, 1)), ~self._is_held_out, self._is_held_out)
        )
        best = _best_so_far(overall)[fitting - 1, 0]
        picked_in_splits = _best_so_far(trained)[fitting - 1]
        luck = overall[best, 0] - np.take_along_axis(held_out, picked_in_splits, 0).mean(1)

        places = np.arange(len(budgets))
        is_near = any_fits & (np.abs(places[:, None] - places) <= NEIGHBOURS)
        mean_luck = is_near @ luck / np.maximum(1, is_near.sum(1))
        return Winners(cheapest_first[best], np.where(any_fits, overall[best, 0], -np.inf), np.maximum(0, mean_luck))


def _best_so_far(values: Floats) -> Ints:
    """Return, for each row and column, the first row up to that one with the column's highest value."""
    best_before = np.vstack([np.full(values.shape[1], -np.inf), np.maximum.accumulate(values)[:-1]])
    rows = np.arange(len(values))[:, None]
    return np.asarray(np.maximum.accumulate(np.where(values > best_before, rows, 0)))
