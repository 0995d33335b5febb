"""Three regressions, each solved for all of a bootstrap's replicates at once.

Their arguments have one entry for each observation. A slope that a replicate's data cannot tell is NaN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from thinkroom.agents.estimators.bootstrap import Bootstrap, Floats

_MAX_NEWTON_STEPS = 25
"""Newton's method needs only a few steps where there is a solution, so a fit that is still moving then has none."""
_NEGLIGIBLE = 1e-9
"""A spread of x this small is rounding error, and tells no slope."""
_TINY = 1e-300
"""Stands in for a total of zero that is divided by, as where a resample leaves a group empty."""

_POISSON_X_DECIMALS = 2
"""Observations whose x agrees to so many decimals are summed, for speed. For a logarithm that is 1%."""
_POISSON_MAX_STEP = 0.5
"""The most that a slope moves in one step, so that it cannot overshoot from a poor start."""
_POISSON_TOLERANCE = 1e-6
"""The fit ends when no replicate's slope moves by this much."""
_POISSON_UNSETTLED = 1e-3
"""A replicate whose slope was still moving by this much at the end has no solution."""

_LOGISTIC_MAX_STEP = 2
"""The most that a coefficient moves in one step, so that it cannot overshoot from a poor start."""
_LOGISTIC_TOLERANCE = 1e-3
"""The fit ends when no coefficient moves by this much. The next step would be about the square of it."""
_LOGISTIC_UNSETTLED = 0.01
"""A coefficient that was still moving by this much at the end has no solution."""
_LOGISTIC_RIDGE = 1e-6
"""Added to the information's diagonal, so that it can be inverted where a resample leaves a column empty."""


class PoissonFit(NamedTuple):
    """A fit of `rate = base_rate * exp(slope * x)`."""

    slopes: Floats
    """With shape (replicates,)."""
    base_rates: Floats
    """Each group's rate at x = 0, with shape (replicates, groups)."""


def label_codes(labels: ArrayLike) -> NDArray[np.intp]:
    """Return each label's place among the sorted distinct labels: `[1, 0, 1]` for `["b", "a", "b"]`."""
    return np.unique(labels, return_inverse=True)[1]


def indicator_columns(labels: Floats) -> Floats:
    """Return a column of 0 and 1 for each distinct label, with shape (observations, distinct labels)."""
    return np.equal.outer(labels, np.unique(labels)).astype(float)


def distinct_rows(*columns: ArrayLike) -> tuple[Floats, NDArray[np.intp]]:
    """Group the observations that agree in every column into cells.

    Returns the cells' values, with shape (columns, cells), and the cell of each observation.
    """
    cells = np.zeros(len(np.asarray(columns[0])), np.intp)
    for column in columns:
        codes = label_codes(column)
        cells = label_codes(cells * (codes.max() + 1) + codes)
    _, first_in_cell = np.unique(cells, return_index=True)
    return np.array(columns, float)[:, first_in_cell], cells


def least_squares_slope(bootstrap: Bootstrap, x: Floats, y: Floats, groups: ArrayLike) -> Floats:
    """Return the slope of y on x, with an intercept for each group, with shape (replicates,)."""
    cells = label_codes(groups)
    counts = np.maximum(bootstrap.sums(1, cells), 1)
    sum_x = bootstrap.sums(x, cells)
    sum_y = bootstrap.sums(y, cells)
    variation = (bootstrap.sums(x * x, cells) - sum_x * sum_x / counts).sum(axis=1)
    covariation = (bootstrap.sums(x * y, cells) - sum_x * sum_y / counts).sum(axis=1)
    return np.asarray(covariation / np.where(variation > _NEGLIGIBLE, variation, np.nan))


def fit_poisson(bootstrap: Bootstrap, x: Floats, hits: Floats, trials: Floats, groups: ArrayLike) -> PoissonFit:
    """Fit log(hits / trials) as a line in x, with an intercept for each group, by Poisson likelihood.

    For any slope the best intercepts have a closed form, so Newton's method need only search for the slope.
    """
    (cell_groups, cell_x), cells = distinct_rows(label_codes(groups), x.round(_POISSON_X_DECIMALS))
    membership = indicator_columns(cell_groups)  # (cells, groups)
    cell_hits = bootstrap.sums(hits, cells)  # (replicates, cells)
    cell_trials = bootstrap.sums(trials, cells)
    group_hits = cell_hits @ membership  # (replicates, groups)

    slopes = np.zeros(len(cell_hits))
    for _ in range(_MAX_NEWTON_STEPS):
        weights = cell_trials * np.exp(slopes[:, None] * cell_x)
        group_weights = np.maximum(weights @ membership, _TINY)
        mean_x = (weights * cell_x) @ membership / group_weights
        mean_square_x = (weights * cell_x**2) @ membership / group_weights
        score = cell_hits @ cell_x - (group_hits * mean_x).sum(axis=1)
        information = (group_hits * (mean_square_x - mean_x**2)).sum(axis=1)
        steps = score / np.maximum(information, _NEGLIGIBLE)
        slopes += np.clip(steps, -_POISSON_MAX_STEP, _POISSON_MAX_STEP)
        if np.abs(steps).max() < _POISSON_TOLERANCE:
            break
    solved = (np.abs(steps) < _POISSON_UNSETTLED) & (information > _NEGLIGIBLE)
    return PoissonFit(np.where(solved, slopes, np.nan), group_hits / group_weights)


def fit_logistic(bootstrap: Bootstrap, columns: list[Floats], events: Floats) -> Floats:
    """Return the coefficients of the log odds of an event, with shape (replicates, columns).

    The columns must include the intercept. They should take few distinct values, since equal rows are summed.
    """
    cell_values, cells = distinct_rows(*columns)
    design = cell_values.T
    hits = bootstrap.sums(events, cells)
    trials = bootstrap.sums(1, cells)
    # The resamples start from the fit to the data, which is close to theirs.
    data_fit = _solve_logistic(design, hits[:1], trials[:1], start=np.zeros((1, len(columns))))
    start = np.repeat(np.nan_to_num(data_fit), len(hits), axis=0)
    return _solve_logistic(design, hits, trials, start)


def _solve_logistic(design: Floats, hits: Floats, trials: Floats, start: Floats) -> Floats:
    """Run Newton's method for several fits at once.

    `design` has shape (cells, columns), `hits` and `trials` (fits, cells), and `start` and the result (fits, columns).
    """
    cell_count, width = design.shape
    outer_products = (design[:, :, None] * design[:, None, :]).reshape(cell_count, -1)
    coefficients = start
    for _ in range(_MAX_NEWTON_STEPS):
        chances = expit(coefficients @ design.T)
        score = (hits - trials * chances) @ design
        variances = trials * chances * (1 - chances)
        information = (variances @ outer_products).reshape(-1, width, width) + _LOGISTIC_RIDGE * np.eye(width)
        steps = np.linalg.solve(information, score[..., None])[..., 0]
        longest = np.abs(steps).max(axis=1, keepdims=True)
        coefficients = coefficients + steps / np.maximum(1, longest / _LOGISTIC_MAX_STEP)
        if longest.max() < _LOGISTIC_TOLERANCE:
            break
    return np.where(np.abs(steps) < _LOGISTIC_UNSETTLED, coefficients, np.nan)
