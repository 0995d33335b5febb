"""What either model of answers gives the simulation: weighted draws from each question's posterior."""

from dataclasses import dataclass

import numpy as np

from thinkroom.forecast.probe import Floats, Ints

TINY = 1e-300
"""Added to a divisor that may be 0, so that 0 / 0 gives 0. It is too small to change any other result."""
EPSILON = 1e-12
"""A floor for a chance or a variance that may be 0, so that logarithms and ratios stay moderate."""


@dataclass(frozen=True)
class PosteriorDraws:
    """Draws of each question's true distribution of answers, and of which answer is right.

    The last axis has a slot for each answer that can recur: first the right answer as the probe saw it, then the
    commonest wrong answers, and then `urns.UNSEEN` answers that the probe did not see. What the slots leave of 1 is
    the chance of a scattered answer, which is wrong and never recurs.
    """

    shares: Floats
    """The chance that one sample gives each answer, questions by draws by slots."""
    pooled_chance_right: Floats
    """The chance that each answer is right on a question with such shares, whose gold is not known. Same shape."""
    own_chance_right: Floats
    """The chance that each answer is right on this very question, given how its samples were graded. Same shape."""
    weight: Floats
    """The importance weight of each draw, questions by draws. A question's weights sum to 1."""
    log_evidence: float
    """The log likelihood of the probe under the fitted model, less one for each fitted parameter (Akaike)."""
    scattered_chance_right: Floats | float = 0.0
    """The chance that a scattered answer is right after all, questions by draws, where a grader accepts many."""


def draw_columns(weights: Floats, draws: int, rng: np.random.Generator) -> Ints:
    """Draw column indices for each row in proportion to its weights, and return them as rows by draws.

    The draws are stratified, which has less noise than independent draws. They are then shuffled, so that any slice
    of them is a fair sample too.
    """
    rows, columns = weights.shape
    quantiles = (np.arange(draws) + rng.random((rows, draws))) / draws
    cumulative = weights.cumsum(1) / weights.sum(1, keepdims=True)
    picked = np.array([edges.searchsorted(drawn) for edges, drawn in zip(cumulative, quantiles, strict=True)])
    picked = np.minimum(picked, columns - 1)  # rounding can leave the last cumulative weight just under 1
    return np.asarray(rng.permuted(picked, axis=1))
