"""The confidence model: a question's answers have shares, and which answer is right follows from the shares.

It is fitted in two steps. The first ignores the grades, and fits which urn each question's answers come from. The
second fits how likely an answer is to be right, given its share. "The confidence model" in docs/forecasting.md gives
the equations, and "Constants" there lists the values below.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from thinkroom.forecast.posterior import EPSILON, PosteriorDraws
from thinkroom.forecast.probe import RIGHT, Floats, Ints
from thinkroom.forecast.urn_prior import fit_urns
from thinkroom.forecast.urns import UNSEEN

_PRIOR_CENTRE = np.array([1.0, -2.0, 0.0, 0.0])
"""The prior centre of the four parameters of `_Correctness`: a calibrated model that never solves 12% of questions."""
_PRIOR_SCALE = np.array([0.4, 2.5, 1.0, 1.5])
"""The prior scale of each. That of the power is the tightest, since it decides how much a vote gains."""
_PRIOR_FREEDOM = 5
"""The priors are Student's t, whose tails let a model whose majority is usually wrong overrule the prior power."""
_BOUNDS = [(-3.0, 8.0), (-12.0, 12.0), (-6.0, 6.0), (-12.0, 12.0)]
"""Limits on the search for the four parameters, which keep the exponentials finite."""
_TOLERANCE = 1e-5
"""The relative change in the log posterior at which the search stops."""
_FIT_DRAWS = 32
"""The draws of each question that the search uses. More would lower its noise and slow every step."""
_LEAST_SHARE = 1e-3
"""An answer with no more than this share is never right. Under a negative power it would otherwise dominate."""
_PARAMETERS = 10
"""What Akaike's penalty counts: the line (2), its deviation (1), the family weights (3) and `_Correctness` (4)."""


def draw_by_confidence(
    counts: Ints, tracked: Ints, length: Floats, draws: int, rng: np.random.Generator
) -> PosteriorDraws:
    """Fit the confidence model to a probe, and draw from each question's posterior.

    Args:
        counts: The votes for each answer, questions by codes.
        tracked: The votes for the right answer and for the commonest wrong ones, questions by slots.
        length: Each question's reply length, as a standard score.
        draws: How many draws to make for each question.
        rng: The source of the draws.
    """
    urns = fit_urns(counts, length, np.ones(len(counts)))
    shares = urns.draw_shares(counts, tracked, draws, rng)

    correctness = _Correctness(shares, tracked, length)
    chances = correctness.chances(correctness.fit())
    log_evidence = float(urns.log_chance.sum()) + _log_likelihood(chances.likelihood) - _PARAMETERS
    # The shares were drawn without the grades, so each draw is weighted by how well it explains them.
    return PosteriorDraws(
        shares=shares,
        pooled_chance_right=chances.pooled,
        own_chance_right=chances.joint / chances.likelihood[..., None],
        weight=chances.likelihood / chances.likelihood.sum(1, keepdims=True),
        log_evidence=log_evidence,
    )


@dataclass(frozen=True)
class _Chances:
    """What one value of the parameters of `_Correctness` says about every draw."""

    pooled: Floats
    """The chance that each answer is right before the grades are seen, questions by draws by slots."""
    joint: Floats
    """The chance that the answer is right and that the grades are as they were. Same shape."""
    likelihood: Floats
    """The chance of the grades, questions by draws."""


def _log_likelihood(likelihood: Floats) -> float:
    """Return the log chance of all the grades, from each question's chance in each of its draws."""
    return float(np.log(likelihood.mean(1)).sum())


class _Correctness:
    """Which answer is right, given the shares of a question's answers.

    With a chance that is logistic in reply length and disagreement, none of them is. Otherwise each is right in
    proportion to its share raised to a power: at 1 the model is calibrated, above 1 votes gain more, and below 0 they
    lose. The four parameters are the power, and the intercept and two slopes of that logistic.
    """

    def __init__(self, shares: Floats, tracked: Ints, length: Floats) -> None:
        questions, _, slots = shares.shape
        self._length = length[:, None]
        self._log_share = np.log(np.maximum(shares, _LEAST_SHARE))
        self._common_enough = shares > _LEAST_SHARE
        self._disagreement = 1 - (shares**2).sum(2)

        # If some sample was right, the right answer is in its own slot. If none was, it can only be an unseen one.
        self._none_right = tracked[:, RIGHT, None] == 0
        self._fits_grades = np.zeros((questions, 1, slots))
        self._fits_grades[:, 0, RIGHT] = ~self._none_right[:, 0]
        self._fits_grades[:, 0, -UNSEEN:] = self._none_right

    def chances(self, parameters: Floats) -> _Chances:
        """Return the chances under these parameters."""
        unsolved = self._unsolved(parameters, draws=None)
        powered = self._powered(parameters[0], draws=None)
        pooled = powered * ((1 - unsolved) / (powered.sum(2) + EPSILON))[..., None]
        joint = pooled * self._fits_grades
        return _Chances(pooled, joint, joint.sum(2) + unsolved * self._none_right + EPSILON)

    def fit(self) -> Floats:
        """Return the parameters at the mode of their posterior."""
        # The search takes its slopes from a small step in each parameter, and most of those leave the power as it is.
        fits_if_solved = lru_cache(2)(self._fits_if_solved)

        def loss(parameters: Floats) -> float:
            """Return the negative log posterior, up to a constant."""
            scores = (parameters - _PRIOR_CENTRE) / _PRIOR_SCALE
            penalty = (_PRIOR_FREEDOM + 1) / 2 * np.log1p(scores**2 / _PRIOR_FREEDOM).sum()
            unsolved = self._unsolved(parameters, _FIT_DRAWS)
            likelihood = (1 - unsolved) * fits_if_solved(parameters[0]) + unsolved * self._none_right + EPSILON
            return float(penalty - _log_likelihood(likelihood))

        found = minimize(loss, _PRIOR_CENTRE, method="L-BFGS-B", bounds=_BOUNDS, options={"ftol": _TOLERANCE})
        return np.asarray(found.x)

    def _fits_if_solved(self, power: float) -> Floats:
        """Return the chance of the grades if some answer with a slot is right, questions by the draws of the fit."""
        powered = self._powered(power, _FIT_DRAWS)
        fitting = np.einsum("qds,qs->qd", powered, self._fits_grades[:, 0])
        return np.asarray(fitting / (np.einsum("qds->qd", powered) + EPSILON))

    def _unsolved(self, parameters: Floats, draws: int | None) -> Floats:
        """Return the chance that no answer with a slot is right, for so many of each question's draws, or all."""
        _, intercept, by_length, by_disagreement = parameters
        return np.asarray(expit(intercept + by_length * self._length + by_disagreement * self._disagreement[:, :draws]))

    def _powered(self, power: float, draws: int | None) -> Floats:
        """Return each share raised to the power, or 0 if it is too small to be right, for the same draws."""
        powered = np.exp(power * self._log_share[:, :draws])
        powered *= self._common_enough[:, :draws]
        return np.asarray(powered)
