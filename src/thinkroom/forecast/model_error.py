"""The two sources of error in a forecast's gain."""

import math
from typing import NamedTuple

import numpy as np

from thinkroom.core.shares import Z
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats

UNSHRINK = 1.3
"""Pooling draws each question's forecast towards the mean, so their spread understates the error."""
MISSED_QUESTION = 0.25
"""The squared gap of one question that the probe missed. With it, agreement on every question proves nothing."""


class ModelError(NamedTuple):
    """The standard errors, downwards and upwards, that come from forecasting past what was sampled."""

    below: float
    above: float

    def times(self, factor: float) -> "ModelError":
        """Return both, scaled."""
        return ModelError(self.below * factor, self.above * factor)

    def plus(self, error: float) -> "ModelError":
        """Return both, with an independent error added."""
        return ModelError(math.hypot(self.below, error), math.hypot(self.above, error))

    def reaching_back(self, correction: float, from_questions: float) -> "ModelError":
        """Return the errors with which a corrected forecast's interval still holds all that it held before."""

        def widened(error: float, by: float) -> float:
            total = math.hypot(error, from_questions) + max(0.0, by) / Z
            return math.sqrt(max(0.0, total**2 - from_questions**2))

        return ModelError(widened(self.below, correction), widened(self.above, -correction))


NO_ERROR = ModelError(0.0, 0.0)


def error_from_questions(gaps: Floats, graded: float | None = None) -> float:
    """Return the standard error of the mean of these gaps, one for each question, from which questions they are.

    Where only so many questions are `graded`, a missed one stands for several.
    """
    missed = MISSED_QUESTION * (len(gaps) / graded) ** 2 if graded else MISSED_QUESTION
    return float(np.sqrt(((gaps - gaps.mean()) ** 2).sum() + missed) / max(1, len(gaps) - 1))


def relative_error(costs: Floats) -> float:
    """Return the standard error of the mean of each question's cost, as a share of that mean."""
    return float(costs.std() / np.sqrt(max(1, len(costs) - 1)) / (costs.mean() + TINY))
