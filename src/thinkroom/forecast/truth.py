"""How likely an answer is to be right, given how often the model gives it.

With some chance the model never finds the right answer; that chance is logistic in reply length and in how far the
answers spread. Otherwise an answer is right in proportion to its share raised to a fitted power. At a power of 1
the model is calibrated, above 1 votes gain more, and below 0 they lose.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from thinkroom.forecast.probe import Floats

_START = np.array([1.0, -2.0, 0.0, 0.0])
_START_SPREAD = np.array([0.4, 2.5, 1.0, 1.5])
_FIT_DRAWS = 32
_RARE = 1e-3


@dataclass(frozen=True)
class Truth:
    """All are questions by draws, and then by answers."""

    pooled: Floats
    """The chance that each answer is right on a question like this one."""
    known: Floats
    """The same, on this very question, whose right answer is known."""
    weight: Floats
    """How well each draw explains the known right answer. A question's weights sum to 1."""


def fit_truth(shares: Floats, could_be_right: Floats, length: Floats) -> Truth:
    """`could_be_right` marks each question's right answer, or all its unseen answers where no sample was right."""
    missed = could_be_right[:, -1, None]
    log_share = np.log(shares + 1e-300)
    exists = shares > _RARE
    disagreement = 1 - (shares**2).sum(2)

    def chances(values: Floats, draws: slice) -> tuple[Floats, Floats, Floats]:
        power, level, by_length, by_spread = values
        never = expit(level + by_length * length[:, None] + by_spread * disagreement[:, draws])
        pull = np.exp(power * np.maximum(log_share[:, draws], np.log(_RARE))) * exists[:, draws]
        pooled = pull * ((1 - never) / (pull.sum(2) + 1e-12))[..., None]
        known = pooled * could_be_right[:, None]
        return pooled, known, known.sum(2) + never * missed + 1e-12

    def surprise(values: Floats) -> float:
        fit = np.log(chances(values, slice(_FIT_DRAWS))[2].mean(1)).sum()
        # Heavy tails, so that a model whose majority is usually wrong can overrule the starting power.
        return float(3 * np.log1p(((values - _START) / _START_SPREAD) ** 2 / 5).sum() - fit)

    bounds = [(-3.0, 8.0), (-12.0, 12.0), (-6.0, 6.0), (-12.0, 12.0)]
    best = minimize(surprise, _START, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5})
    pooled, known, likelihood = chances(best.x, slice(None))
    return Truth(pooled, known / likelihood[..., None], likelihood / likelihood.sum(1, keepdims=True))
