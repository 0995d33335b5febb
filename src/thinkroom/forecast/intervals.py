"""95% intervals for new questions, from per-question forecasts. See "Intervals" in docs/forecasting.md."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from thinkroom.core.result import Interval
from thinkroom.core.shares import Z, wilson
from thinkroom.forecast.result import Forecast

UNSHRINK = 1.3
"""Pooling draws each question's forecast towards the mean, so their spread understates the doubt."""
MISSED_QUESTION = 0.25
"""The squared gap of one question that the probe missed. With it, agreement on every question proves nothing."""
UPPER_QUANTILE = 0.975
"""Where a two-sided 95% interval ends."""


class GapErrors(NamedTuple):
    """The two standard errors of a difference in accuracy."""

    questions: float
    """From which questions the probe happened to hold."""
    samples: float
    """From forecasting past the samples that it holds."""


def accuracy_interval(forecast: Forecast) -> Interval:
    """Return Wilson's interval with the question as the unit, widened for the part that is extrapolated.

    One outcome per question is the most that questions can vary, so this holds however the samples fall.
    """
    accuracy = forecast.accuracy
    low, high = wilson(accuracy, len(forecast.right))
    below, above = np.hypot([accuracy - low, high - accuracy], Z * forecast.model_error)
    return max(0.0, accuracy - float(below)), min(1.0, accuracy + float(above))


def gap_errors(forecast: Forecast, other: Forecast) -> GapErrors:
    """Return the standard errors of one forecast's accuracy less another's."""
    gaps = forecast.right - other.right
    same_team = forecast.team == other.team
    if same_team and forecast.basis == other.basis == "probe" and not gaps.any():
        return GapErrors(0.0, 0.0)
    if "pooled" in (forecast.basis, other.basis):
        gaps = gaps * UNSHRINK
    questions = float(np.sqrt(((gaps - gaps.mean()) ** 2).sum() + MISSED_QUESTION) / max(1, len(gaps) - 1))
    if same_team and forecast.basis == other.basis == "pooled":  # both err the same way, as they share a model
        return GapErrors(questions, abs(forecast.model_error - other.model_error))
    return GapErrors(questions, float(np.hypot(forecast.model_error, other.model_error)))


def gap_interval(forecast: Forecast, other: Forecast) -> Interval:
    """Return Student's interval on one forecast's accuracy less another's."""
    gap = forecast.accuracy - other.accuracy
    freedom = max(1, len(forecast.right) - 1)
    half = float(stdtrit(freedom, UPPER_QUANTILE) * np.hypot(*gap_errors(forecast, other)))
    return max(-1.0, gap - half), min(1.0, gap + half)
