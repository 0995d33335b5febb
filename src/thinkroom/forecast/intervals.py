"""95% intervals for new questions, from per-question forecasts."""

import numpy as np
from scipy.special import stdtrit

from thinkroom.core.result import Interval
from thinkroom.core.shares import Z, wilson
from thinkroom.forecast.option import Option

UNSHRINK = 1.3
"""Pooling draws each question's forecast towards the mean, so their spread understates the doubt."""


def accuracy_interval(option: Option) -> Interval:
    """Wilson's interval with the question as the unit, widened for the part of the forecast that is extrapolated.

    One outcome per question is the most that questions can vary, so this holds however the samples fall.
    """
    low, high = wilson(option.accuracy, len(option.right))
    below, above = np.hypot([option.accuracy - low, high - option.accuracy], Z * option.doubt)
    return max(0.0, option.accuracy - float(below)), min(1.0, option.accuracy + float(above))


def gap_errors(option: Option, other: Option) -> tuple[float, float]:
    """The standard errors of a difference in accuracy: from the choice of questions, and from extrapolation."""
    gaps = option.right - other.right
    if option.basis == other.basis == "probe" and option.arms == other.arms and not gaps.any():
        return 0.0, 0.0
    if "pooled" in (option.basis, other.basis):
        gaps = gaps * UNSHRINK
    # The added quarter stands for a question that the probe missed, so that agreement alone proves nothing.
    questions = float(np.sqrt(((gaps - gaps.mean()) ** 2).sum() + 0.25) / max(1, len(gaps) - 1))
    alike = option.arms == other.arms and option.basis == other.basis == "pooled"
    return questions, abs(option.doubt - other.doubt) if alike else float(np.hypot(option.doubt, other.doubt))


def gap_interval(option: Option, other: Option) -> Interval:
    gap = option.accuracy - other.accuracy
    half = float(stdtrit(max(1, len(option.right) - 1), 0.975) * np.hypot(*gap_errors(option, other)))
    return max(-1.0, gap - half), min(1.0, gap + half)
