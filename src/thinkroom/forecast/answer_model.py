"""How likely each answer is to be right, as a few labels show. See "Estimating accuracy" in docs/labels.md."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from thinkroom.forecast.even_draws import draw_evenly, even_quantiles
from thinkroom.forecast.logistic import fit_logistic
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Bools, Floats

FOLDS = 5
"""A question's chances come from a fit to the other folds, so that its own label cannot flatter them."""
MAIN_SPREAD = 5.0
"""The prior's standard deviation for the intercept, an answer's support among all samples, and a judge or reference."""
LESSER_SPREAD = 1.0
"""The same for its share of each variant's samples, and for its score. These are many, and labels are few."""
_NEARLY_ALL = 0.85
"""An answer with this share of the samples that gave any counts as unanimous."""


@dataclass(frozen=True)
class DistinctAnswers:
    """What is known without labels of each distinct answer. Every array ends in questions by answers."""

    shares: Floats
    """The share of each variant's samples that gave it, variants first."""
    proxy: Floats | None
    """A judge's score of it, or whether the reference gave it."""
    score_rank: Floats
    """Where its samples' scores stand among their variant's, from 0 to 1. It is a half where they have none."""

    @property
    def support(self) -> Floats:
        """Its share of all samples, with each variant weighing the same."""
        return np.asarray(self.shares.mean(0))

    @property
    def sureness(self) -> Floats:
        """For each question, the mean proxy of its samples or, with no proxy, the support of its commonest answer."""
        return np.asarray(self.support.max(1) if self.proxy is None else (self.support * self.proxy).sum(1))

    def by_variant(self, values: Floats) -> Floats:
        """Return the mean over each variant's samples of a value that each answer has, variants by questions."""
        return np.asarray((self.shares * values).sum(2))


def chances_right(
    answers: DistinctAnswers, credit: Floats, is_known: Bools, one_at_most: bool, rng: np.random.Generator
) -> Floats:
    """Return each answer's chance of being right. `credit` is read only for the questions that are known."""
    exists = answers.support > 0
    main = [answers.support, *([] if answers.proxy is None else [answers.proxy])]
    main += _shape_of_support(answers.support)
    lesser = [*(answers.shares - answers.support), answers.score_rank - 0.5]
    signals = np.stack([np.ones(exists.shape), *(each - 0.5 for each in main), *lesser], axis=2)
    spreads = np.array([MAIN_SPREAD] * (1 + len(main)) + [LESSER_SPREAD] * len(lesser))

    folds = np.empty(len(exists), int)
    known_first = np.lexsort((rng.random(len(exists)), ~is_known))
    folds[known_first] = np.arange(len(exists)) % FOLDS
    chances = np.zeros(exists.shape)
    for fold in range(FOLDS):
        taught = exists & (is_known & (folds != fold))[:, None]
        coefficients, _ = fit_logistic(signals[taught], credit[taught], 1.0, spreads)
        chances[folds == fold] = expit(signals[folds == fold] @ coefficients)
    chances *= exists
    return np.asarray(chances / np.maximum(1, chances.sum(1, keepdims=True))) if one_at_most else chances


def _shape_of_support(support: Floats) -> list[Floats]:
    """Return signals that let a majority mean much or little.

    Where a model either knows or guesses, only a unanimous answer counts. Where its errors scatter, any lead does.
    """
    top = support.max(1, keepdims=True)
    is_unanimous = support >= _NEARLY_ALL * support.sum(1, keepdims=True)
    return [is_unanimous.astype(float), support / np.maximum(top, TINY)]


def draw_grades(chances: Floats, one_at_most: bool, rng: np.random.Generator) -> Bools:
    """Return which answers are taken to be right, questions by answers."""
    if one_at_most:
        return np.asarray(draw_evenly(chances, rng)[:, None] == np.arange(chances.shape[1]))
    quantiles = np.ones(chances.shape)
    quantiles[chances > 0] = even_quantiles(chances[chances > 0][:, None], rng)
    return np.asarray(quantiles < chances)
