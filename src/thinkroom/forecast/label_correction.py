"""Holding forecasts that rest on guessed grades to the real labels. See "Estimating accuracy" in docs/labels.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from thinkroom.forecast.label_estimate import Estimate, LabelledSample
from thinkroom.forecast.model_error import error_from_questions
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.result import Forecast, ProbedVariant

ERROR_OF_GUESSED_GAIN = 0.3
"""Guessed grades misstate how far a majority can be trusted, and so a vote's gain, by about this share of it."""


@dataclass(frozen=True)
class LabelCorrection:
    """The labelled questions, and what was expected of every question without its label."""

    sample: LabelledSample
    guesses: Floats
    """The accuracy of one call, variants by questions."""

    def one_call(self, variant: ProbedVariant) -> Estimate:
        """Return the accuracy of one call of a variant."""
        return self.sample.estimate(variant.probe.accuracy(), self.guesses[variant.place])

    def corrected(self, forecast: Forecast, variants: Sequence[ProbedVariant]) -> Forecast:
        """Return a forecast with the accuracy, and the uncertainty, that the labels give it."""
        guesses = np.average(self.guesses[list(forecast.team)], axis=0, weights=forecast.shares or None)
        estimate = self.sample.estimate(forecast.right, guesses)
        shift = float((estimate.values - forecast.right).mean())
        model_error = forecast.model_error
        if len(forecast.team) == 1:
            gain = forecast.accuracy - variants[forecast.team[0]].probe.accuracy().mean()
            model_error = model_error.plus(ERROR_OF_GUESSED_GAIN * abs(gain) * self.sample.unlabelled / len(guesses))
            shift = self._shift_of_vote(shift, estimate, variants[forecast.team[0]])
        return replace(
            forecast,
            accuracy=float(np.clip(forecast.accuracy + shift, 0, 1)),
            right=estimate.values,
            outcomes=estimate.outcomes,
            model_error=model_error,
        )

    def _shift_of_vote(self, own_shift: float, estimate: Estimate, variant: ProbedVariant) -> float:
        """Move a vote as its single call moves, and further only as far as the labels stand out from their noise.

        The pooled model knows a vote's gain better than a few labels do. This is the positive-part James-Stein rule.
        """
        single = self.one_call(variant)
        common_shift = float((single.values - variant.probe.accuracy()).mean())
        surprise = own_shift - common_shift
        noise = error_from_questions(estimate.values - single.values)
        return common_shift + surprise * max(0.0, 1 - noise**2 / (surprise**2 + TINY))
