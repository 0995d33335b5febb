"""Replies that hold no answer: how often they come, and how long they are. See docs/forecasting.md."""

import numpy as np
from scipy.special import betaln, expit

from thinkroom.forecast.probe import NO_ANSWER, Bools, Floats, Ints, Probe

_INTERCEPTS = np.arange(-9, 4.1, 0.5)
"""The logits that are tried for the rate at an average length: from 0.01% to 98%."""
_SLOPES = np.arange(-1, 3.1, 0.5)
"""The slopes in reply length that are tried. Most are positive, since it is long replies that get cut off."""
_CONCENTRATIONS = 2.0 ** np.arange(-2, 7)
"""The Beta weights that are tried: from 1/4, where a few questions hold all the misses, to 64, where all are alike."""
_LENGTH_STEP = 0.5
"""The fit rounds standard scores of length to this step, so that many questions share one evaluation."""


def draw_missing(
    probe: Probe, length: Floats, shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[Bools, Floats]:
    """Draw which simulated calls give no answer, and how many tokens those calls write.

    Args:
        probe: The samples.
        length: Each question's reply length, as a standard score.
        shape: The numbers of questions, draws and calls.
        rng: The source of the draws.

    Returns:
        A mask of that shape, and the tokens of each call that it marks, in the order of the mask.
    """
    missing = probe.answers == NO_ANSWER
    if not missing.any():
        return np.zeros(shape, bool), np.zeros(0)
    questions, draws, _ = shape
    misses = missing.sum(1)
    alpha, beta = _rate_posterior(misses, probe.present.sum(1) - misses, length)
    rate = rng.beta(alpha, beta, size=(draws, questions)).T
    picked = rng.random(shape) < rate[..., None]

    # Each call copies the length of a real miss: one of its own question's if there is any, or else any question's.
    real_tokens = probe.tokens[missing]
    question = np.nonzero(picked)[0]
    first_own = (misses.cumsum() - misses)[question]
    own = first_own + (rng.random(len(question)) * misses[question]).astype(int)
    anyones = rng.integers(len(real_tokens), size=len(question))
    return picked, real_tokens[np.where(misses[question] > 0, own, anyones)]


def _rate_posterior(misses: Ints, answered: Ints, length: Floats) -> tuple[Floats, Floats]:
    """Return the two parameters of the Beta posterior of each question's rate of missing answers.

    The prior is a Beta density whose mean is logistic in length. It is fitted by maximum likelihood on a grid.
    """
    grid = np.meshgrid(_INTERCEPTS, _SLOPES, _CONCENTRATIONS)
    intercept, slope, concentration = (axis.reshape(-1, 1) for axis in grid)
    rounded_length = np.round(length / _LENGTH_STEP) * _LENGTH_STEP
    cases, questions_by_case = np.unique([misses, answered, rounded_length], axis=1, return_counts=True)
    case_misses, case_answered, case_length = cases

    mean = expit(intercept + slope * case_length)
    alpha = mean * concentration
    beta = (1 - mean) * concentration
    log_likelihood = betaln(alpha + case_misses, beta + case_answered) - betaln(alpha, beta)
    best = (log_likelihood @ questions_by_case).argmax()

    prior_mean = expit(intercept[best] + slope[best] * length)
    return prior_mean * concentration[best] + misses, (1 - prior_mean) * concentration[best] + answered
