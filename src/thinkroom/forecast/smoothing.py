"""Grades with less noise, so that a few lucky questions cannot pick among thousands of rules.

See "Searching the weighings" in docs/forecasting.md.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from thinkroom.core.weighing import LEAST_WEIGHT
from thinkroom.forecast.logistic import fit_logistic
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.scored_samples import ScoredSamples

POOLING_QUESTIONS = 300
"""The probe size at which a sample's own grade weighs as much as the chance that samples like it are right."""
PRIOR_SPREAD = 3.0


def smoothed_credit(variants: Sequence[ScoredSamples], log_odds: Sequence[Floats]) -> list[Floats]:
    """Return each variant's credit, pulled towards the chance that all of a question's samples together give it.

    Each variant has an intercept of its own, so its accuracy stays as it was measured.
    """
    groups = np.hstack([samples.groups for samples in variants])
    credit = np.hstack([samples.credit for samples in variants])
    weight = np.hstack([samples.fair_weights for samples in variants])
    widths = [samples.groups.shape[1] for samples in variants]
    answered = np.hstack([samples.answered for samples in variants])

    question, column = np.nonzero(answered)
    own = np.hstack(log_odds)[answered]
    signals = _signals(question, groups[answered], own, len(groups))
    is_of_variant = np.eye(len(variants)).repeat(widths, axis=0)[column]
    inputs = np.column_stack([is_of_variant, *signals])
    fitted = fit_logistic(inputs, credit[answered], weight[answered], np.full(inputs.shape[1], PRIOR_SPREAD))

    pull = POOLING_QUESTIONS / (POOLING_QUESTIONS + len(groups))
    credit[answered] += pull * (expit(fitted.log_odds) - credit[answered])
    return np.hsplit(credit, np.cumsum(widths)[:-1])


def _signals(question: Ints, group: Ints, own: Floats, questions: int) -> list[Floats]:
    """Return what is known of each answered sample from all those of its question."""
    _, answer = np.unique(question * (group.max(initial=0) + 1) + group, return_inverse=True)
    weight = np.logaddexp(0, own) + LEAST_WEIGHT
    share = np.bincount(answer, weight)[answer] / np.bincount(question, weight)[question]
    surest = np.full(len(own), -np.inf)
    np.maximum.at(surest, answer, own)
    top_share = np.zeros(questions)
    np.maximum.at(top_share, question, share)
    ease = np.bincount(question, own)[question] / np.bincount(question)[question]
    return [own, surest[answer], share, np.log(share), top_share[question], ease]
