"""What a large vote of new samples would answer. See "Agreement with a large vote" in docs/labels.md.

The winner among the samples at hand would flatter every option, since the options are played on those same samples.
"""

import numpy as np

from thinkroom.forecast.confidence import draw_ungraded_shares
from thinkroom.forecast.even_draws import NONE, draw_evenly
from thinkroom.forecast.probe import Floats, Ints

CALLS = 40
"""The size of that vote."""
TRACKED_ANSWERS = 6
"""Rarer answers than a question's sixth all but never win."""
MOST_VOTES = 200_000
DRAWS = (8, 128)
"""The fewest and the most simulated votes of one question. Between those, all questions together get MOST_VOTES."""


def draw_winners(counts: Ints, length: Floats, rng: np.random.Generator) -> Ints:
    """Return the answer that wins a new vote on each question, as its column, or NONE for one that no sample gave.

    Args:
        counts: The samples that gave each answer, questions by answers.
        length: Each question's reply length, as a standard score.
        rng: The source of the draws.
    """
    commonest = np.argsort(-counts, axis=1, kind="stable")[:, :TRACKED_ANSWERS]
    tracked = np.take_along_axis(counts, commonest, axis=1)
    draws = int(np.clip(MOST_VOTES // len(counts), *DRAWS))
    shares = draw_ungraded_shares(counts, tracked, length, draws, rng)

    # NumPy gives whatever the shares leave over to a last answer. It stands for many rare ones, and so cannot win.
    with_rest = np.concatenate([shares * (1 - 1e-9), np.zeros((*shares.shape[:2], 1))], axis=2)
    votes = rng.multinomial(CALLS, with_rest)[..., :-1]
    winners = (votes + rng.random(votes.shape)).argmax(2)  # the random part breaks ties
    chances = np.column_stack([(winners == slot).mean(1) for slot in range(tracked.shape[1])])

    slots = draw_evenly(chances * (tracked > 0), rng)
    return np.where(slots == NONE, NONE, commonest[np.arange(len(counts)), slots])
