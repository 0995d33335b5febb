"""Fit the retention curve `keep · max(1, b / plateau) ** -crowding` to summaries of b findings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from thinkroom.core.shares import wilson
from thinkroom.delegation.constants import Constant

Floats = NDArray[np.float64]
RESAMPLES = 400
FEWEST = 3
"""Sizes, and summaries of each."""
_CROWDING = np.linspace(0, 2, 401)
_KNEE_EVIDENCE = 8
"""The deviance, over its dispersion, that a plateau must explain to be preferred to the paper's plain power law."""


def fit_curve(summaries: Sequence[tuple[int, int]], seed: int = 0) -> dict[str, Constant]:
    """From each summary's findings given and kept. Intervals resample summaries; what cannot be told is left out."""
    groups = {
        size: np.array([k for b, k in summaries if b == size], float) for size in sorted({b for b, _ in summaries})
    }
    groups = {size: kept for size, kept in groups.items() if len(kept) >= FEWEST}
    if len(groups) < FEWEST or not any(kept.any() for kept in groups.values()):
        return {}
    sizes = np.array(list(groups), float)
    given, kept = sizes * [len(own) for own in groups.values()], np.array([own.sum() for own in groups.values()])
    knees = np.unique(np.r_[1, sizes, np.geomspace(1, sizes[-1], 25)])
    spread = [own.var(ddof=1) / v for b, own in groups.items() if (v := own.mean() * (1 - own.mean() / b)) > 0]
    if 2 * (_best(sizes, given, kept, knees)[3] - _best(sizes, given, kept, knees[:1])[3]) < _KNEE_EVIDENCE * max(
        1, np.mean(spread or 1)
    ):
        knees = knees[:1]
    rng = np.random.default_rng(seed)
    again = np.array([_resampled_sums(own, size, rng) for size, own in groups.items()]).T
    ends = np.quantile([_best(sizes, given, row, knees)[:3] for row in again], (0.025, 0.975), axis=0).T
    basis = f"{sum(map(len, groups.values())):,} summaries of {sizes[0]:.0f} to {sizes[-1]:.0f} findings"
    fitted = {
        name: Constant(value, (min(value, float(low)), max(value, float(high))), basis=basis)
        for name, value, (low, high) in zip(("keep", "crowding", "plateau"), _best(sizes, given, kept, knees), ends)  # noqa: B905
    }
    if (kept / given).min() >= 0.95:  # crowding, if any, sets in past the sizes that were tried
        share = float(kept.sum() / given.sum())
        return {
            "keep": Constant(share, wilson(share, float(given.sum())), basis=basis),
            "plateau": Constant(float(sizes[-1]), basis=f"at least; {basis}"),
        }
    return fitted


def _resampled_sums(kept: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Half a finding's doubt either way keeps the interval open where every summary came out alike."""
    spread = np.sqrt(len(kept) / (len(kept) - 1))
    sums = kept.sum() + spread * (rng.choice(kept, (RESAMPLES, len(kept))).sum(1) - kept.sum())
    return np.asarray(np.clip(sums + rng.normal(0, 0.5, RESAMPLES), 1e-3, size * len(kept)))


def _best(sizes: Floats, given: Floats, kept: Floats, knees: Floats) -> tuple[float, float, float, float]:
    """Keep, crowding, plateau and the binomial log likelihood."""
    shape = np.maximum(1, sizes / knees[:, None, None]) ** -_CROWDING[:, None]
    keep = np.minimum(1, kept.sum() / (shape @ given))
    chance = np.clip(keep[..., None] * shape, 1e-9, 1 - 1e-4)
    fit = np.log(chance) @ kept + np.log1p(-chance) @ (given - kept)
    knee, crowding = np.unravel_index(fit.argmax(), fit.shape)
    return float(keep[knee, crowding]), float(_CROWDING[crowding]), float(knees[knee]), float(fit.max())
