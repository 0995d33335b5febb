"""Three regressions, each solved for all resamples at once. A slope that the data cannot tell is NaN."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from thinkroom.agents.estimators.resampling import Floats, Resamples

_STEPS = 25


def codes(labels: ArrayLike) -> NDArray[np.intp]:
    return np.unique(labels, return_inverse=True)[1]


def least_squares(again: Resamples, x: Floats, y: Floats, groups: ArrayLike) -> Floats:
    """The slope, with an intercept for each group."""
    cells = codes(groups)
    n, sx, sy, sxx, sxy = (again.sums(values, cells) for values in (1, x, y, x * x, x * y))
    spread = (sxx - sx * sx / np.maximum(n, 1)).sum(1)
    return np.asarray((sxy - sx * sy / np.maximum(n, 1)).sum(1) / np.where(spread > 1e-9, spread, np.nan))


def log_linear(again: Resamples, x: Floats, hits: Floats, tries: Floats, groups: ArrayLike) -> tuple[Floats, Floats]:
    """The slope of log(hits / tries), with an intercept for each group, by Poisson likelihood; and those intercepts."""
    (group, at), cells = _cells(codes(groups), x.round(2))
    member = np.equal.outer(group, np.unique(group)).astype(float)
    hit, tried = again.sums(hits, cells), again.sums(tries, cells)
    own, slope = hit @ member, np.zeros(len(hit))
    for _ in range(_STEPS):
        weight = tried * np.exp(slope[:, None] * at)
        total = np.maximum(weight @ member, 1e-300)
        mean, square = (weight * at) @ member / total, (weight * at**2) @ member / total
        information = (own * (square - mean**2)).sum(1)
        step = (hit @ at - (own * mean).sum(1)) / np.maximum(information, 1e-9)
        slope += np.clip(step, -0.5, 0.5)
        if np.abs(step).max() < 1e-6:
            break
    return np.where((np.abs(step) < 1e-3) & (information > 1e-9), slope, np.nan), own / total


def logistic(again: Resamples, columns: list[Floats], events: Floats) -> Floats:
    """By resample and column. The columns must hold their own intercept, and take few distinct values."""
    distinct, cells = _cells(*columns)
    x, hit, tried = distinct.T, again.sums(events, cells), again.sums(1, cells)
    size = x.shape[1]
    pairs = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)

    def climb(beta: Floats, rows: slice) -> Floats:
        for _ in range(_STEPS):
            chance = expit(beta @ x.T)
            curve = ((tried[rows] * chance * (1 - chance)) @ pairs).reshape(-1, size, size) + 1e-6 * np.eye(size)
            step = np.linalg.solve(curve, ((hit[rows] - tried[rows] * chance) @ x)[..., None])[..., 0]
            beta = beta + step / np.maximum(1, np.abs(step).max(1, keepdims=True) / 2)
            if np.abs(step).max() < 1e-3:
                break
        return np.where(np.abs(step) < 0.01, beta, np.nan)

    first = np.nan_to_num(climb(np.zeros((1, size)), slice(1)))
    return climb(np.repeat(first, len(hit), 0), slice(None))


def _cells(*columns: ArrayLike) -> tuple[Floats, NDArray[np.intp]]:
    """The distinct rows, by column, and which of them each observation is."""
    key = np.zeros(len(np.asarray(columns[0])), np.intp)
    for column in columns:
        own = codes(column)
        key = codes(key * (own.max() + 1) + own)
    return np.array(columns, float)[:, np.unique(key, return_index=True)[1]], key
