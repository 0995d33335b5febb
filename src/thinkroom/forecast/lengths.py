"""How long a question's replies are. See "Reply lengths" in docs/forecasting.md."""

from dataclasses import dataclass

import numpy as np

from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, Bools, Floats, Ints, Probe

_PRIOR_SAMPLES = 4.0
"""The weight, in samples, that pulls a question's variance to the pooled one, and the effect of rarity to 0."""
_DEVIATION_FLOOR = 0.05
"""Added to the deviation between questions, so that lengths which hardly differ do not give large standard scores."""
_FEWEST_QUESTIONS = 4
"""With fewer questions than this, the variance between them is not estimated."""
_ASSUMED_VARIANCE = 1.0
"""The variance of log length between questions that is then assumed. It is wide, so each keeps nearly its own mean."""
_LEAST_DEVIATION = 1e-9
"""Added to a question's deviation before dividing by it, for probes whose lengths are all equal."""


@dataclass(frozen=True)
class LengthModel:
    """A reply's log length is its question's mean, plus its question's deviation times a pooled residual."""

    mean: Floats
    """The mean log length of each question's replies."""
    deviation: Floats
    """The standard deviation of log length within each question."""
    samples: Ints
    """How many samples each question's mean rests on."""
    residuals: Floats
    """The standardised residuals of all questions, without the effect of rarity."""
    rarity_effect: float
    """How much longer, in deviations, a reply with a very rare answer is than one with the commonest answer."""
    longest: float
    """The longest reply of the probe, in tokens. No simulated reply is longer."""

    @property
    def standard_scores(self) -> Floats:
        """Each question's mean log length as a standard score among the questions."""
        return np.asarray((self.mean - self.mean.mean()) / (self.mean.std() + _DEVIATION_FLOOR))

    def draw(self, rarity: Floats, rng: np.random.Generator) -> Floats:
        """Draw the tokens of simulated calls, questions by draws by calls.

        `rarity` has that shape too, and runs from 0 for a call that gives the commonest answer up to 1.
        """
        questions, draws, _ = rarity.shape
        reliability = self._reliability()
        shrunk_mean = self.mean.mean() + reliability * (self.mean - self.mean.mean())

        # These three terms are in units of the question's deviation. The calls of one draw share the error of the mean.
        mean_error = rng.standard_normal((questions, draws, 1)) * np.sqrt(reliability / self.samples)[:, None, None]
        scores = self.residuals[rng.integers(len(self.residuals), size=rarity.shape)]
        scores += mean_error + self.rarity_effect * (rarity - rarity.mean((1, 2), keepdims=True))

        tokens = np.exp(shrunk_mean[:, None, None] + self.deviation[:, None, None] * scores)
        return np.asarray(np.clip(np.rint(tokens), 1, max(1, self.longest)))

    def _reliability(self) -> Floats:
        """Return the weight that each question's own mean gets against the mean of all questions."""
        sampling_variance = self.deviation**2 / self.samples
        between = _ASSUMED_VARIANCE
        if len(self.mean) >= _FEWEST_QUESTIONS:
            between = max(0.0, float(self.mean.var() - sampling_variance.mean()))
        return np.asarray(between / (between + sampling_variance + EPSILON))


def fit_lengths(probe: Probe) -> LengthModel:
    """Fit the lengths of the replies that hold an answer. A question with none takes the mean of all its replies."""
    answered = probe.answers > NO_ANSWER
    used = np.where(answered.any(1, keepdims=True), answered, probe.present)
    samples = used.sum(1)
    log_tokens = np.log(np.maximum(probe.tokens, 1))
    mean = (log_tokens * used).sum(1) / samples

    centred = (log_tokens - mean[:, None]) * answered
    freedom = np.maximum(answered.sum(1) - 1, 0)
    pooled_variance = (centred**2).sum() / max(1, freedom.sum())
    deviation = np.sqrt(((centred**2).sum(1) + _PRIOR_SAMPLES * pooled_variance) / (freedom + _PRIOR_SAMPLES))
    # Samples lie closer to their own mean than to the true one, which Bessel's correction makes up for.
    correction = np.sqrt(samples / np.maximum(freedom, 1))
    scores = centred / (deviation[:, None] + _LEAST_DEVIATION) * correction[:, None]

    rarity = _centred_rarity(probe, answered, samples)
    rarity_effect = float((rarity * scores).sum() / ((rarity**2).sum() + _PRIOR_SAMPLES))
    residuals = (scores - rarity_effect * rarity)[answered & (freedom > 0)[:, None]]
    if not len(residuals):
        residuals = np.zeros(1)
    return LengthModel(mean, deviation, samples, residuals, rarity_effect, float(probe.tokens.max()))


def _centred_rarity(probe: Probe, answered: Bools, samples: Ints) -> Floats:
    """Return the rarity of each sample's answer less its question's mean, questions by samples; 0 with no answer."""
    counts = probe.counts()
    votes = np.take_along_axis(counts, np.maximum(probe.answers, 0), 1)
    most_votes = np.maximum(counts.max(1, keepdims=True), 1)
    rarity = (1 - votes / most_votes) * answered
    return np.asarray((rarity - (rarity.sum(1) / samples)[:, None]) * answered)
