"""The two sources of error in a forecast's gain."""

from typing import NamedTuple

import numpy as np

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


NO_ERROR = ModelError(0.0, 0.0)


def error_from_questions(gaps: Floats) -> float:
    """Return the standard error of the mean of these gaps, one for each question, from which questions they are."""
    return float(np.sqrt(((gaps - gaps.mean()) ** 2).sum() + MISSED_QUESTION) / max(1, len(gaps) - 1))
