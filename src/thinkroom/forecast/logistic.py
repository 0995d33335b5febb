"""Logistic regression with a normal prior, which keeps the coefficients of a small probe small."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from thinkroom.forecast.probe import Floats

MOST_STEPS = 12
SMALL_STEP = 0.01
"""A fit ends once a step changes the log odds by less than this, as the next would change them by far less."""


class LogisticFit(NamedTuple):
    """The likeliest coefficients, with the log odds that they give each observation."""

    coefficients: Floats
    log_odds: Floats


def fit_logistic(inputs: Floats, credit: Floats, weight: Floats | float, prior_spreads: Floats) -> LogisticFit:
    """Fit by Newton's method.

    Args:
        inputs: Observations by signals. A column of ones gives an intercept.
        credit: Each observation's outcome, from 0 to 1.
        weight: How much each observation counts.
        prior_spreads: The standard deviation of the prior on each coefficient.
    """
    inputs = np.asfortranarray(inputs)  # products are quicker where each signal's values lie together
    prior = np.diag(prior_spreads**-2.0)
    fitted = np.zeros(inputs.shape[1])
    for _ in range(MOST_STEPS):
        chance = expit(inputs @ fitted)
        slope = inputs.T @ (weight * (credit - chance)) - prior @ fitted
        curvature = (inputs.T * (weight * chance * (1 - chance))) @ inputs + prior
        step = np.linalg.solve(curvature, slope)
        fitted += step
        if np.abs(step).max() < SMALL_STEP:
            break
    return LogisticFit(fitted, inputs @ fitted)


def log_likelihood(log_odds: Floats, credit: Floats, weight: Floats) -> float:
    """Return how well log odds explain the outcomes."""
    return float(weight @ (credit * log_odds - np.logaddexp(0, log_odds)))
