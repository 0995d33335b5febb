"""How long a question's replies are, and how often they hold no answer."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit

from thinkroom.forecast.probe import NO_ANSWER, Bools, Floats, Probe

_PRIOR_SAMPLES = 4.0
"""The weight, in samples, of the pooled spread in a question's own."""


@dataclass(frozen=True)
class Lengths:
    """A question's log lengths are its centre plus its spread times a residual, pooled over all questions."""

    probe: Probe
    centre: Floats
    spread: Floats
    residuals: Floats
    samples: Floats
    rare_shift: float
    """How much longer, in spreads, a rare answer's replies are than the commonest one's."""

    @property
    def standard(self) -> Floats:
        """Each question's length against the others', as a standard score."""
        return np.asarray((self.centre - self.centre.mean()) / (self.centre.std() + 0.05))

    def draw(self, rarity: Floats, rng: np.random.Generator) -> Floats:
        """Lengths, questions by draws by calls, for answers of the given rarity (0 for the commonest, up to 1)."""
        blur = self.spread**2 / self.samples
        between = max(0.0, float(self.centre.var() - blur.mean())) if len(blur) > 3 else 1.0
        trust = between / (between + blur + 1e-12)
        centre = self.centre.mean() + trust * (self.centre - self.centre.mean())
        doubt = rng.standard_normal((*rarity.shape[:2], 1)) * np.sqrt(trust / self.samples)[:, None, None]
        noise = self.residuals[rng.integers(len(self.residuals), size=rarity.shape)]
        noise += doubt + self.rare_shift * (rarity - rarity.mean((1, 2), keepdims=True))
        tokens = np.exp(centre[:, None, None] + self.spread[:, None, None] * noise)
        return np.asarray(np.clip(np.rint(tokens), 1, max(1, self.probe.tokens.max())))

    def draw_silence(self, tokens: Floats, rng: np.random.Generator) -> Bools:
        """Pick the calls that give no answer, and give them, in place, the lengths that such replies had."""
        silent = self.probe.answers == NO_ANSWER
        if not silent.any():
            return np.zeros(tokens.shape, bool)
        count = silent.sum(1)
        rate = rng.beta(*self._silence_posterior(count), size=(tokens.shape[1], len(count))).T
        picked = rng.random(tokens.shape) < rate[..., None]
        question = np.nonzero(picked)[0]
        own = (count.cumsum() - count)[question] + (rng.random(len(question)) * count[question]).astype(int)
        source = np.where(count[question] > 0, own, rng.integers(count.sum(), size=len(question)))
        tokens[picked] = self.probe.tokens[silent][source]
        return picked

    def _silence_posterior(self, count: Floats) -> tuple[Floats, Floats]:
        """A beta-binomial whose mean is logistic in length, fitted on a grid."""
        grid = np.meshgrid(np.arange(-9, 4.1, 0.5), np.arange(-1, 3.1, 0.5), 2.0 ** np.arange(-2, 7))
        level, slope, strength = (axis.reshape(-1, 1) for axis in grid)
        answered = self.probe.present.sum(1) - count
        cases, repeats = np.unique([count, answered, np.round(self.standard * 2) / 2], axis=1, return_counts=True)
        mean = expit(level + slope * cases[2])
        yes, no = mean * strength, (1 - mean) * strength
        best = ((betaln(yes + cases[0], no + cases[1]) - betaln(yes, no)) @ repeats).argmax()
        mean = expit(level[best] + slope[best] * self.standard)
        return mean * strength[best] + count, (1 - mean) * strength[best] + answered


def fit_lengths(probe: Probe) -> Lengths:
    answered = probe.answers > NO_ANSWER
    used = np.where(answered.any(1, keepdims=True), answered, probe.present)
    samples = used.sum(1)
    logs = np.log(np.maximum(probe.tokens, 1))
    centre = (logs * used).sum(1) / samples
    gaps = (logs - centre[:, None]) * answered
    freedom = np.maximum(answered.sum(1) - 1, 0)
    pooled = (gaps**2).sum() / max(1, freedom.sum())
    spread = np.sqrt(((gaps**2).sum(1) + _PRIOR_SAMPLES * pooled) / (freedom + _PRIOR_SAMPLES))
    scores = gaps / (spread[:, None] + 1e-9) * np.sqrt(samples / np.maximum(freedom, 1))[:, None]

    counts = probe.counts()
    votes = np.take_along_axis(counts, np.maximum(probe.answers, 0), 1)
    rarity = (1 - votes / np.maximum(counts.max(1, keepdims=True), 1)) * answered
    rarity = (rarity - (rarity.sum(1) / samples)[:, None]) * answered
    shift = float((rarity * scores).sum() / ((rarity**2).sum() + _PRIOR_SAMPLES))
    residuals = (scores - shift * rarity)[answered & (freedom > 0)[:, None]]
    return Lengths(probe, centre, spread, residuals if len(residuals) else np.zeros(1), samples, shift)
