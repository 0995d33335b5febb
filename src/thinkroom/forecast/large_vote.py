"""What a large vote of new samples would answer. See "Agreement with a large vote" in docs/labels.md.

The winner among the samples at hand would flatter every option, since the options are played on those same samples.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from thinkroom.forecast.even_draws import NONE, draw_evenly
from thinkroom.forecast.fixed_shapes import FixedShapes
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.result import Forecast
from thinkroom.forecast.urn_prior import FittedUrns, fit_urns

CALLS = 40
"""The size of that vote."""
TRACKED_ANSWERS = 6
"""Rarer answers than a question's sixth all but never win."""
MOST_VOTES = 200_000
DRAWS = (8, 128)
"""The fewest and the most simulated votes of one question. Between those, all questions together get MOST_VOTES."""
ERROR_PER_DOUBT = 0.15
"""On simulated tasks, a vote's forecast is off by about this share of the doubt."""
_REFITS = 4
_EM_ROUNDS = 50
"""The urns are fitted so many times, and after each the kinds of question are weighed for so many rounds."""
_PRIOR_QUESTIONS = 10
"""So many imagined questions come from the urns, so that a small probe does not take to a shape by chance."""


class Winners(NamedTuple):
    """One draw of a new vote on each question."""

    columns: Ints
    """The answer that wins, or NONE for one that no sample gave."""
    certainty: Floats
    """The chance that the likeliest answer wins."""


def with_doubt(forecast: Forecast, doubt: float) -> Forecast:
    """Return a forecast of agreement with a wider error. `doubt` is how often a guess at the vote's answer misses."""
    if forecast.cost.calls <= 1:
        return forecast
    return replace(forecast, model_error=forecast.model_error.plus(ERROR_PER_DOUBT * doubt))


def draw_winners(counts: Ints, length: Floats, rng: np.random.Generator) -> Winners:
    """Return what a new vote might answer.

    Args:
        counts: The samples that gave each answer, questions by answers.
        length: Each question's reply length, as a standard score.
        rng: The source of the draws.
    """
    commonest = np.argsort(-counts, axis=1, kind="stable")[:, :TRACKED_ANSWERS]
    tracked = np.take_along_axis(counts, commonest, axis=1)
    shapes = FixedShapes.of(counts, tracked)
    urns, kinds = _fit_kinds(counts, length, shapes.log_likelihood)
    chances = kinds[:, :1] * _chances_by_urns(urns, counts, tracked, rng)
    chances += np.einsum("qk,qks->qs", kinds[:, 1:], shapes.chances_to_win(CALLS))

    chances *= tracked > 0
    slots = draw_evenly(chances, rng)
    columns = np.where(slots == NONE, NONE, commonest[np.arange(len(counts)), slots])
    return Winners(columns, certainty=chances.max(1))


def _fit_kinds(counts: Ints, length: Floats, by_shapes: Floats) -> tuple[FittedUrns, Floats]:
    """Return the urns, and each question's chance of coming from them (the first column) or from each shape."""
    imagined = np.zeros(1 + by_shapes.shape[1])
    imagined[0] = _PRIOR_QUESTIONS
    prior = imagined + _PRIOR_QUESTIONS / by_shapes.shape[1]  # at the start, the shapes together weigh as much
    kinds = np.ones((len(counts), 1))
    for _ in range(_REFITS):
        urns = fit_urns(counts, length, kinds[:, 0] + TINY)
        likelihood = softmax(np.column_stack([urns.log_chance, by_shapes]), axis=1)
        for _ in range(_EM_ROUNDS):
            joint = likelihood * prior
            kinds = joint / joint.sum(1, keepdims=True)
            prior = kinds.sum(0) + imagined
    return urns, kinds


def _chances_by_urns(urns: FittedUrns, counts: Ints, tracked: Ints, rng: np.random.Generator) -> Floats:
    """Return how often each tracked answer wins a simulated vote, questions by slots."""
    draws = int(np.clip(MOST_VOTES // len(counts), *DRAWS))
    shares = urns.draw_shares(counts, tracked, draws, rng)

    # NumPy gives whatever the shares leave over to a last answer. It stands for many rare ones, and so cannot win.
    with_rest = np.concatenate([shares * (1 - 1e-9), np.zeros((*shares.shape[:2], 1))], axis=2)
    votes = rng.multinomial(CALLS, with_rest)[..., :-1]
    winners = (votes + rng.random(votes.shape)).argmax(2)  # the random part breaks ties
    return np.column_stack([(winners == slot).mean(1) for slot in range(tracked.shape[1])])
