"""How far a variant's samples can be trusted, by their scores and lengths. See "Scores" in docs/forecasting.md."""

from typing import NamedTuple

import numpy as np

from thinkroom.core.plan import ScoreSummary
from thinkroom.core.weighing import Curve, Trust
from thinkroom.forecast.logistic import fit_logistic, log_likelihood
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.scored_samples import ScoredSamples

KNOTS = 17
"""A curve bends at so many quantiles, which makes it the same whatever scale a score has."""
EVIDENCE_NEEDED = 2.75
"""The log likelihood that a signal must add to be used. One that says nothing adds as much in about 3% of probes."""
CLEAR_LEAD = 3.0
FEWEST_CONTESTS = 10
"""A score is used too where right samples lead by so many standard errors, on so many questions with both kinds."""
INTERCEPT_SPREAD = 5.0
SLOPE_SPREAD = 2.0
"""The prior on what one standard deviation of a signal adds to the log odds."""
UNKNOWN_SPREAD = 3.0
"""The prior on how far a sample with no score lies from one with the lowest."""
NEAR_NOTHING = 0.01
"""The share of the scores' range that is added before their logarithm is taken."""


class _Signal(NamedTuple):
    """A curve before its slope is fitted, with its value for each answer."""

    shape: Curve
    values: Floats
    is_unknown: Floats


def fit_trust(samples: ScoredSamples) -> Trust:
    """Return the log odds that a sample is right. Its score, then its length, is used if it clearly helps."""
    counted = samples.answered & (samples.fair_weights > 0)
    credit, weight = samples.credit[counted], samples.fair_weights[counted]

    def fit(signals: dict[str, _Signal]) -> tuple[Floats, float]:
        columns = [column for signal in signals.values() for column in (signal.values, signal.is_unknown)]
        spreads = np.array([INTERCEPT_SPREAD, *(SLOPE_SPREAD, UNKNOWN_SPREAD) * len(signals)])
        fitted = fit_logistic(np.column_stack([np.ones(len(credit)), *columns]), credit, weight, spreads)
        return fitted.coefficients, log_likelihood(fitted.log_odds, credit, weight)

    used: dict[str, _Signal] = {}
    coefficients, likelihood = fit(used)
    for name, values in (("by_score", samples.scores), ("by_length", samples.lengths)):
        is_proven = name == "by_score" and _tells_within_questions(samples)
        needed = likelihood + (0 if is_proven else EVIDENCE_NEEDED)
        for signal in _signals(values[counted]):
            found, its_likelihood = fit(used | {name: signal})
            if its_likelihood > max(needed, likelihood):
                used[name] = signal
                coefficients, likelihood = found, its_likelihood

    pairs = coefficients[1:].reshape(-1, 2).tolist()
    curves = {name: _scaled(signal.shape, *pair) for (name, signal), pair in zip(used.items(), pairs, strict=True)}
    return Trust(float(coefficients[0]), **curves)


def _tells_within_questions(samples: ScoredSamples) -> bool:
    """Say whether a question's right samples clearly score above its wrong ones.

    That is all that choosing needs, and differences between questions can hide it from the regression.
    """
    known = samples.answered & ~np.isnan(samples.scores)
    right, wrong = known * samples.credit, known * (1 - samples.credit)
    has_both = (right.sum(1) > 0) & (wrong.sum(1) > 0)
    if has_both.sum() < FEWEST_CONTESTS:
        return False
    ranks = np.sort(samples.scores[known]).searchsorted(samples.scores[has_both])
    of_right, of_wrong = (np.average(ranks, axis=1, weights=weights[has_both]) for weights in (right, wrong))
    leads = of_right - of_wrong
    return bool(leads.mean() > CLEAR_LEAD * leads.std(ddof=1) / np.sqrt(len(leads)) + 1e-6)


def log_odds_of(trust: Trust, samples: ScoredSamples) -> Floats:
    """Return `Trust.log_odds` for every sample, questions by samples."""
    log_odds = np.full(samples.groups.shape, trust.intercept)
    for curve, points in ((trust.by_score, samples.scores), (trust.by_length, samples.lengths)):
        if curve:
            log_odds += _along(curve, points)
    return log_odds


def summarise_scores(samples: ScoredSamples, trust: Trust) -> ScoreSummary | None:
    """Return how much the samples' scores say, or None if they have none."""
    counted = samples.answered & (samples.fair_weights > 0)
    known = counted & ~np.isnan(samples.scores)
    if not known.any():
        return None
    _, level = np.unique(np.where(known, samples.scores, -np.inf)[counted], return_inverse=True)  # none is the lowest
    right = np.bincount(level, samples.credit[counted])
    wrong = np.bincount(level, 1 - samples.credit[counted])
    pairs = right.sum() * wrong.sum()
    auc = float(right @ (wrong.cumsum() - wrong / 2) / pairs) if pairs else None
    return ScoreSummary(auc, used=trust.by_score is not None, missing=float(1 - known.sum() / counted.sum()))


def _signals(points: Floats) -> list[_Signal]:
    """Return the shapes that a curve may have: by rank, and by the logarithm of the height above the lowest point.

    The second suits a share of tests passed, where a little is far better than none.
    """
    known = np.sort(points[~np.isnan(points)])
    if not len(known) or (known[0] == known[-1] and len(known) == len(points)):
        return []
    knots = np.unique(np.quantile(known, np.linspace(0, 1, KNOTS), method="nearest"))
    rank = np.searchsorted(known, knots, "left") + np.searchsorted(known, knots, "right")
    height = (knots - knots[0]) / (knots[-1] - knots[0] + TINY)
    signals = []
    for shape in (rank, np.log(height + NEAR_NOTHING)):
        along = np.interp(known, knots, shape)
        values = (shape - along.mean()) / (along.std() + TINY)
        curve = Curve(tuple(knots.tolist()), tuple(values.tolist()), unknown=float(values[0]))
        signals.append(_Signal(curve, _along(curve, points), np.isnan(points) * 1.0))
    return signals


def _scaled(shape: Curve, slope: float, if_unknown: float) -> Curve:
    """Return the fitted curve. An unknown point that the probe never saw gets the curve's lowest value."""
    values = tuple(slope * value for value in shape.values)
    return Curve(shape.points, values, values[0] + if_unknown if if_unknown else min(values))


def _along(curve: Curve, points: Floats) -> Floats:
    return np.where(np.isnan(points), curve.unknown, np.interp(points, curve.points, curve.values))
