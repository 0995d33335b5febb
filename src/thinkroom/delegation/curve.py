"""Fit the retention curve `keep · max(1, size / plateau) ** -crowding` to summaries of `size` findings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thinkroom.core.shares import wilson
from thinkroom.delegation.constants import Constant

Floats = NDArray[np.float64]
KeptBySize = dict[int, Floats]
"""For each size, from smallest to largest, the findings that each summary of that size kept."""

FEWEST = 3
"""A fit takes so many sizes, one for each constant, and so many summaries of each, to show their spread."""
_RESAMPLES = 400
"""How many times the summaries are resampled. It trades time against steady ends of the intervals."""
_INTERVAL_QUANTILES = (0.025, 0.975)
"""The ends of a 95% interval."""
_CROWDINGS = np.linspace(0, 2, 401)
"""The values of crowding that are tried, in steps of 0.005."""
_PLATEAU_STEPS = 25
"""How many plateaus are tried besides the sizes themselves, evenly spaced on a log scale."""
_NO_PLATEAU = np.array([1.0])
"""The only plateau of the paper's plain power law."""
_PLATEAU_EVIDENCE = 8
"""The deviance, over its dispersion, that a plateau must explain to be preferred to the plain power law.

That is about twice the 5% point for one more parameter, so a doubtful plateau is left out.
"""
_NEARLY_LOSSLESS = 0.95
"""If every size keeps this share of its findings, too little is lost to tell how crowding grows."""
_CHANCE_LIMITS = (1e-9, 1 - 1e-4)
"""A curve's chances stay within these, so that one finding kept or lost against all odds cannot rule the curve out."""
_JITTER = 0.5
"""The noise, in findings, on a resampled total. It keeps the interval open where every summary came out alike."""
_LEAST_TOTAL = 1e-3
"""A resampled total stays above zero, so that `keep` does too."""


class _Curve(NamedTuple):
    keep: float
    crowding: float
    plateau: float
    log_likelihood: float


def fit_curve(summaries: Sequence[tuple[int, int]], seed: int = 0) -> dict[str, Constant]:
    """Return `keep`, `crowding` and `plateau`, from the findings that each summary was given and those that it kept.

    The intervals come from resampling the summaries of each size. A constant that the data cannot tell is left out.
    """
    groups = _group_by_size(summaries)
    if len(groups) < FEWEST or not any(group.any() for group in groups.values()):
        return {}
    sizes = np.array(list(groups), float)
    counts = [len(group) for group in groups.values()]
    given = sizes * counts
    kept = np.array([group.sum() for group in groups.values()])
    basis = f"{sum(counts):,} summaries of {sizes[0]:.0f} to {sizes[-1]:.0f} findings"

    if (kept / given).min() >= _NEARLY_LOSSLESS:
        # Crowding, if there is any, sets in past the sizes that were tried.
        share = float(kept.sum() / given.sum())
        return {
            "keep": Constant(share, wilson(share, float(given.sum())), basis=basis),
            "plateau": Constant(float(sizes[-1]), basis=f"at least; {basis}"),
        }

    plateaus = _plateaus_to_try(sizes, given, kept, _dispersion(groups))
    best = _best_curve(sizes, given, kept, plateaus)
    refitted = [_best_curve(sizes, given, totals, plateaus) for totals in _resampled_totals(groups, seed)]
    return {
        "keep": _with_interval(best.keep, [curve.keep for curve in refitted], basis),
        "crowding": _with_interval(best.crowding, [curve.crowding for curve in refitted], basis),
        "plateau": _with_interval(best.plateau, [curve.plateau for curve in refitted], basis),
    }


def _group_by_size(summaries: Sequence[tuple[int, int]]) -> KeptBySize:
    """Group the summaries, leaving out the sizes that have too few."""
    groups = defaultdict(list)
    for size, kept in summaries:
        groups[size].append(kept)
    return {size: np.array(groups[size], float) for size in sorted(groups) if len(groups[size]) >= FEWEST}


def _dispersion(groups: KeptBySize) -> float:
    """Return how many times more the summaries vary than if findings were kept independently. It is at least 1."""
    ratios = []
    for size, kept in groups.items():
        binomial_variance = kept.mean() * (1 - kept.mean() / size)
        if binomial_variance > 0:
            ratios.append(kept.var(ddof=1) / binomial_variance)
    if not ratios:
        return 1.0
    return max(1.0, float(np.mean(ratios)))


def _plateaus_to_try(sizes: Floats, given: Floats, kept: Floats, dispersion: float) -> Floats:
    """Return a grid of plateaus if the best of them fits clearly better than none, and otherwise only 1."""
    plateaus = np.unique(np.concatenate([_NO_PLATEAU, sizes, np.geomspace(1, sizes[-1], _PLATEAU_STEPS)]))
    with_plateau = _best_curve(sizes, given, kept, plateaus)
    without_plateau = _best_curve(sizes, given, kept, _NO_PLATEAU)
    deviance = 2 * (with_plateau.log_likelihood - without_plateau.log_likelihood)
    return _NO_PLATEAU if deviance < _PLATEAU_EVIDENCE * dispersion else plateaus


def _best_curve(sizes: Floats, given: Floats, kept: Floats, plateaus: Floats) -> _Curve:
    """Return the curve with the highest binomial likelihood, over a grid of plateaus and crowdings.

    `given` and `kept` are the total findings at each size. At each point of the grid, `keep` is the value that makes
    the expected total of findings kept equal the real one.
    """
    decay = np.maximum(1, sizes / plateaus[:, None, None]) ** -_CROWDINGS[:, None]  # (plateaus, crowdings, sizes)
    keep = np.minimum(1, kept.sum() / (decay @ given))  # (plateaus, crowdings)
    chance = np.clip(keep[..., None] * decay, *_CHANCE_LIMITS)  # (plateaus, crowdings, sizes)
    log_likelihood = np.log(chance) @ kept + np.log1p(-chance) @ (given - kept)  # (plateaus, crowdings)
    row, column = np.unravel_index(log_likelihood.argmax(), log_likelihood.shape)
    return _Curve(
        keep=float(keep[row, column]),
        crowding=float(_CROWDINGS[column]),
        plateau=float(plateaus[row]),
        log_likelihood=float(log_likelihood[row, column]),
    )


def _resampled_totals(groups: KeptBySize, seed: int) -> Floats:
    """Return the total findings kept at each size in each resample of the summaries, with shape (resamples, sizes)."""
    rng = np.random.default_rng(seed)
    totals_by_size = []
    for size, kept in groups.items():
        count = len(kept)
        resampled = rng.choice(kept, (_RESAMPLES, count)).sum(axis=1)
        widening = np.sqrt(count / (count - 1))  # Resampling understates the spread of a small sample by this factor.
        totals = kept.sum() + widening * (resampled - kept.sum())
        totals += rng.normal(0, _JITTER, _RESAMPLES)
        totals_by_size.append(np.clip(totals, _LEAST_TOTAL, size * count))
    return np.array(totals_by_size).T


def _with_interval(value: float, refitted: list[float], basis: str) -> Constant:
    """Return a constant whose interval spans the middle of its refitted values, and always holds the value itself."""
    low, high = np.quantile(refitted, _INTERVAL_QUANTILES)
    return Constant(value, (min(value, float(low)), max(value, float(high))), basis=basis)
