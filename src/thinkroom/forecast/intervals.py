"""95% intervals for new questions, from per-question forecasts. See "Intervals" in docs/forecasting.md."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincc, stdtrit

from thinkroom.core.result import Interval
from thinkroom.core.shares import Z, wilson
from thinkroom.forecast.model_error import NO_ERROR, UNSHRINK, ModelError, error_from_questions
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.result import Forecast

UPPER_QUANTILE = 0.975
"""Where a two-sided 95% interval ends."""
MOST_OUTCOMES = 2
"""A question counts for at most so many outcomes, as a probe whose questions all look alike may be mistaken in that."""


class GapErrors(NamedTuple):
    """The two standard errors of a difference in accuracy."""

    questions: float
    """From which questions the probe happened to hold."""
    samples: ModelError
    """From forecasting past the samples that it holds."""


def accuracy_interval(forecast: Forecast) -> Interval:
    """Return Wilson's interval with the question as the unit, widened for the part that is extrapolated.

    One outcome per question is the most that questions can vary, so this holds however the samples fall.
    """
    accuracy = forecast.accuracy
    low, high = wilson(accuracy, forecast.graded_questions)
    below, above = np.hypot([accuracy - low, high - accuracy], Z * np.array(forecast.model_error))
    return max(0.0, accuracy - float(below)), min(1.0, accuracy + float(above))


def gap_errors(forecast: Forecast, other: Forecast) -> GapErrors:
    """Return the standard errors of one forecast's accuracy less another's."""
    gaps = forecast.right - other.right
    same_team = forecast.team == other.team
    if same_team and forecast.basis == other.basis == "probe" and not gaps.any():
        return GapErrors(0.0, NO_ERROR)
    if "pooled" in (forecast.basis, other.basis):
        gaps = gaps * UNSHRINK
    questions = error_from_questions(gaps, forecast.outcomes)
    ours = forecast.model_error
    theirs = other.model_error
    if same_team and forecast.basis == other.basis == "pooled":  # they share a model, and so err the same way
        below = max(ours.below - theirs.below, theirs.above - ours.above, 0.0)
        above = max(ours.above - theirs.above, theirs.below - ours.below, 0.0)
        return GapErrors(questions, ModelError(below, above))
    return GapErrors(questions, ModelError(math.hypot(ours.below, theirs.above), math.hypot(ours.above, theirs.below)))


def gap_interval(forecast: Forecast, other: Forecast) -> Interval:
    """Return Student's interval on one forecast's accuracy less another's."""
    gap = forecast.accuracy - other.accuracy
    errors = gap_errors(forecast, other)
    freedom = max(1, forecast.graded_questions - 1)
    below, above = stdtrit(freedom, UPPER_QUANTILE) * np.hypot(errors.questions, errors.samples)
    return max(-1.0, gap - float(below)), min(1.0, gap + float(above))


def mean_interval(gaps: Floats) -> Interval:
    """Return Student's interval on the mean of measured gaps, one for each question."""
    half = float(stdtrit(max(1, len(gaps) - 1), UPPER_QUANTILE)) * error_from_questions(gaps)
    return max(-1.0, float(gaps.mean()) - half), min(1.0, float(gaps.mean()) + half)


def chance_of_reaching(forecast: Forecast, target: float, optimism: float) -> float:
    """Return the chance that the accuracy on all questions of the probe's kind is at least the target.

    It is that of a Beta distribution with the forecast's mean, less the optimism, and with its standard error. It never
    contradicts the forecast's interval: a target inside that is open, and one well outside it is nearly settled.
    """
    accuracy = float(np.clip(forecast.accuracy - optimism, 0, 1))
    model_error = forecast.model_error.below if target < accuracy else forecast.model_error.above
    from_questions = error_from_questions(forecast.right) * (UNSHRINK if forecast.basis == "pooled" else 1)
    questions = len(forecast.right)
    spread = max(accuracy * (1 - accuracy), 1 / (questions + 4))  # a forecast of 0 or 1 may be a question off
    seen = float(np.clip(spread / from_questions**2, questions / MOST_OUTCOMES, questions * MOST_OUTCOMES))
    seen = forecast.outcomes or seen
    outcomes = 1 / (1 / seen + model_error**2 / spread)  # as many independent ones as would give both errors
    chance = float(betaincc(accuracy * outcomes + 0.5, (1 - accuracy) * outcomes + 0.5, target))
    low, high = accuracy_interval(forecast)
    if target <= low - optimism:
        return max(chance, UPPER_QUANTILE)
    if target >= high:
        return min(chance, 1 - UPPER_QUANTILE)
    return float(np.clip(chance, 1 - UPPER_QUANTILE, UPPER_QUANTILE)) if low < target else chance
