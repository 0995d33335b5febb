"""Which urn each question's answers come from. It is the first step of the confidence model, and needs no grades.

"The confidence model" in docs/forecasting.md gives the equations.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from thinkroom.forecast.posterior import draw_columns
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.urns import Urns

_DISAGREEMENT_LOGITS = np.arange(-7.0, 3.1, 0.5)
"""The grid for the logit of the chance that two samples of a question disagree: from 0.1% to 95%."""
_FINITE_ANSWERS = (2, 4)
"""The possible answers in the two finite families of urns, as for yes-or-no and multiple-choice questions."""
_OPEN_DISCOUNTS = (0.0, 0.5)
"""The discounts of the two families with no limit on answers. The higher one gives more answers that occur once."""
_FAMILIES = len(_FINITE_ANSWERS) + len(_OPEN_DISCOUNTS)
_FINITE_MARGIN = 0.01
"""A finite urn must agree this much more often than uniform guesses do, where its strength would be infinite."""

_EM_ROUNDS = 25
"""The rounds of EM for the prior over urns. A fixed number bounds the time."""
_START_LOGIT = -1.5
"""The mean logit of disagreement from which EM starts, which is a chance of 18%."""
_START_DEVIATION = 1.5
"""The standard deviation of that logit between questions, from which EM starts and towards which it is shrunk."""
_PRIOR_QUESTIONS = 4.0
"""The weight, in questions, of the starting deviation and of equal families. It steadies the fit to a small probe."""
_SLOPE_RIDGE = 2.0
"""The ridge penalty on the slope of disagreement in reply length, for the same purpose."""
_DENSITY_FLOOR = 1e-4
"""Added to the normal density, whose peak is 1, so that an outlying question can still reach any urn."""


def _urn_grid() -> tuple[Urns, Ints, Ints]:
    """Return an urn for each grid point and each family that can reach it, with each urn's grid point and family."""
    rows: list[tuple[float, float, int, int]] = []
    for point, agreement in enumerate(expit(-_DISAGREEMENT_LOGITS).tolist()):
        # Two samples agree with chance (1 - discount) / (1 + strength). Both loops solve that for the strength.
        for family, answers in enumerate(_FINITE_ANSWERS):
            if agreement > 1 / answers + _FINITE_MARGIN:
                concentration = (1 - agreement) / (agreement * answers - 1)
                rows.append((-concentration, concentration * answers, point, family))
        for family, discount in enumerate(_OPEN_DISCOUNTS, start=len(_FINITE_ANSWERS)):
            rows.append((discount, (1 - discount) / agreement - 1, point, family))
    discounts, strengths, points, families = map(np.array, zip(*rows, strict=True))
    return Urns(discounts, strengths), points, families


_URNS, _URN_POINT, _URN_FAMILY = _urn_grid()


@dataclass(frozen=True)
class FittedUrns:
    """What the answers' counts say, with no grades."""

    posterior: Floats
    """Questions by urns."""
    log_chance: Floats
    """Of each question's counts."""

    def draw_shares(self, counts: Ints, tracked: Ints, draws: int, rng: np.random.Generator) -> Floats:
        """Return draws of the true shares of each question's answers. See `Urns.draw_shares`."""
        return _URNS.draw_shares(draw_columns(self.posterior, draws, rng), counts, tracked, rng)


def fit_urns(counts: Ints, length: Floats, weights: Floats) -> FittedUrns:
    """Fit the prior over urns by EM. Each question counts by its weight.

    Under the prior, a question's logit of disagreement is normal around a line in its reply length.
    """
    log_likelihood = _URNS.log_likelihood(counts)
    likelihood = np.exp(log_likelihood - log_likelihood.max(1, keepdims=True))
    logit = _DISAGREEMENT_LOGITS[_URN_POINT]
    design = np.column_stack([np.ones(len(counts)), length])
    weighted = design.T * weights

    line = np.array([_START_LOGIT, 0.0])
    deviation = _START_DEVIATION
    family_weights = np.full(_FAMILIES, 1 / _FAMILIES)
    for _ in range(_EM_ROUNDS):
        # The E step. The urns at a grid point divide its density by the weights of their families.
        density = np.exp(-0.5 * ((logit - (design @ line)[:, None]) / deviation) ** 2) + _DENSITY_FLOOR
        urn_weights = family_weights[_URN_FAMILY]
        prior = density * urn_weights / np.bincount(_URN_POINT, urn_weights)[_URN_POINT]
        joint = likelihood * prior / prior.sum(1, keepdims=True)
        posterior = joint / joint.sum(1, keepdims=True)

        # The M step: a ridge regression of the expected logits on length, and then their variance around it.
        line = np.linalg.solve(weighted @ design + np.diag([0, _SLOPE_RIDGE]), weighted @ (posterior @ logit))
        squares = weights @ (posterior * (logit - (design @ line)[:, None]) ** 2).sum(1)
        deviation = np.sqrt((squares + _PRIOR_QUESTIONS * _START_DEVIATION**2) / (weights.sum() + _PRIOR_QUESTIONS))
        family_weights = np.bincount(_URN_FAMILY, weights @ posterior) + _PRIOR_QUESTIONS / _FAMILIES
    return FittedUrns(posterior, np.log(joint.sum(1)) + log_likelihood.max(1))
