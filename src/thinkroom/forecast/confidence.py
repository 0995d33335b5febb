"""The model of confidence: how answers spread is one thing, and which of them is right follows from it.

A question's answers come from an urn. The logit of its chance that two samples disagree is normal around a line in
reply length, and its family says whether answers are few or ever new. With a chance that is logistic in length and
spread, the model never finds the right answer. Otherwise an answer is right in proportion to its share raised to a
fitted power: at 1 the model is calibrated, above 1 votes gain more, and below 0 they lose.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from thinkroom.forecast.probe import RIGHT, Floats, Ints
from thinkroom.forecast.urns import UNSEEN, Draws, Urns, draw_columns

_LOGITS = np.arange(-7.0, 3.1, 0.5)
_ROUNDS = 25
_PRIOR_QUESTIONS = 4.0
"""The weight, in questions, of the starting values."""
_START_SPREAD = 1.5
_TRUTH = np.array([1.0, -2.0, 0.0, 0.0])
"""Where the power and the three terms of the chance of never finding the answer start."""
_TRUTH_DOUBT = np.array([0.4, 2.5, 1.0, 1.5])
_FIT_DRAWS = 32
_RARE = 1e-3
_FITTED = 10


def _urns() -> tuple[Ints, Ints, Urns]:
    """Each urn's step on the grid of logits, and its family."""
    urns: list[tuple[int, int, float, float]] = []
    for step, same in enumerate(expit(-_LOGITS).tolist()):
        for family, options in enumerate((2, 4)):
            if same > 1 / options + 0.01:
                weight = (1 - same) / (same * options - 1)
                urns.append((step, family, -weight, weight * options))
        urns += [(step, family, d, (1 - d) / same - 1) for family, d in ((2, 0.0), (3, 0.5))]
    steps, families, discount, strength = map(np.array, zip(*urns, strict=True))
    return steps, families, Urns(discount, strength)


_STEP, _FAMILY, _URNS = _urns()


def draw_by_confidence(counts: Ints, kept: Ints, length: Floats, draws: int, rng: np.random.Generator) -> Draws:
    posterior, evidence = _fit_spread(counts, length)
    shares = _URNS.draw_shares(draw_columns(posterior, draws, rng), counts, kept, rng)
    missed = kept[:, RIGHT, None] == 0
    could_be_right = np.zeros((len(counts), 1, shares.shape[2]))
    could_be_right[:, 0, RIGHT], could_be_right[:, 0, -UNSEEN:] = ~missed[:, 0], missed
    log_share, exists, spread = np.log(np.maximum(shares, _RARE)), shares > _RARE, 1 - (shares**2).sum(2)

    def chances(values: Floats, some: slice) -> tuple[Floats, Floats, Floats]:
        power, level, by_length, by_spread = values
        never = expit(level + by_length * length[:, None] + by_spread * spread[:, some])
        pull = np.exp(power * log_share[:, some]) * exists[:, some]
        pooled = pull * ((1 - never) / (pull.sum(2) + 1e-12))[..., None]
        known = pooled * could_be_right
        return pooled, known, known.sum(2) + never * missed + 1e-12

    def surprise(values: Floats) -> float:
        fit = np.log(chances(values, slice(_FIT_DRAWS))[2].mean(1)).sum()
        # Heavy tails, so that a model whose majority is usually wrong can overrule the starting power.
        return float(3 * np.log1p(((values - _TRUTH) / _TRUTH_DOUBT) ** 2 / 5).sum() - fit)

    bounds = [(-3.0, 8.0), (-12.0, 12.0), (-6.0, 6.0), (-12.0, 12.0)]
    best = minimize(surprise, _TRUTH, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5})
    pooled, known, likelihood = chances(best.x, slice(None))
    evidence += float(np.log(likelihood.mean(1)).sum()) - _FITTED
    return Draws(shares, pooled, known / likelihood[..., None], likelihood / likelihood.sum(1, keepdims=True), evidence)


def _fit_spread(counts: Ints, length: Floats) -> tuple[Floats, float]:
    """Each question's posterior over urns under the prior that EM fits to them all, and the log chance of the fit."""
    log = _URNS.log_likelihood(counts)
    likelihood, logit = np.exp(log - log.max(1, keepdims=True)), _LOGITS[_STEP]
    design = np.column_stack([np.ones(len(counts)), length])
    line, spread, families = np.array([-1.5, 0.0]), _START_SPREAD, np.full(4, 0.25)
    for _ in range(_ROUNDS):
        level = np.exp(-0.5 * ((logit - (design @ line)[:, None]) / spread) ** 2) + 1e-4
        prior = level * families[_FAMILY] / np.bincount(_STEP, families[_FAMILY])[_STEP]
        joint = likelihood * prior / prior.sum(1, keepdims=True)
        posterior = joint / joint.sum(1, keepdims=True)
        line = np.linalg.solve(design.T @ design + np.diag([0, _PRIOR_QUESTIONS / 2]), design.T @ (posterior @ logit))
        scatter = (posterior * (logit - (design @ line)[:, None]) ** 2).sum()
        spread = np.sqrt((scatter + _PRIOR_QUESTIONS * _START_SPREAD**2) / (len(counts) + _PRIOR_QUESTIONS))
        families = np.bincount(_FAMILY, posterior.sum(0)) + _PRIOR_QUESTIONS / 4
    return posterior, float(np.log(joint.sum(1)).sum() + log.max(1).sum())
