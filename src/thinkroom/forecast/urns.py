"""Pitman-Yor urns: how answers repeat. A negative discount means a fixed number of possible answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from thinkroom.forecast.probe import Floats, Ints

UNSEEN = 4
"""Answers that a question may repeat although the probe never saw them. All others are scattered: they never recur."""


@dataclass(frozen=True)
class Draws:
    """Plausible truths about each question: questions by draws, and then by answers.

    The answers are the right one, the commonest wrong ones, and the unseen ones. What `shares` leaves is scattered.
    """

    shares: Floats
    pooled: Floats
    """The chance that each answer is right on a question like this one."""
    known: Floats
    """The same, on this very question, whose right answer is known."""
    weight: Floats
    """A question's weights sum to 1."""
    evidence: float
    """The log chance of the probe under the fitted model, less one for each number fitted (Akaike)."""


@dataclass(frozen=True)
class Urns:
    discount: Floats
    strength: Floats

    def log_likelihood(self, counts: Ints) -> Floats:
        """Questions by urns: the log chance of each question's pattern of repeats."""
        sizes, kinds = counts.sum(1), (counts > 0).sum(1)
        steps = np.arange(1, max(2, int(sizes.max())) + 1)[:, None]
        none = np.zeros((1, len(self.discount)))
        new = np.vstack([none, none, np.log(np.maximum(self.strength + self.discount * steps, 1e-12)).cumsum(0)])
        repeat = np.vstack([none, gammaln(steps - self.discount) - gammaln(1 - self.discount)])
        log = new[kinds] - gammaln(self.strength + np.maximum(sizes, 1)[:, None]) + gammaln(self.strength + 1)
        for column in counts.T:
            log += repeat[column]
        return np.asarray(log)

    def draw_shares(self, urn: Ints, counts: Ints, kept: Ints, rng: np.random.Generator) -> Floats:
        """For each question and drawn urn, the true shares of the `kept` answers and then of the unseen ones."""
        discount, strength = self.discount[urn], self.strength[urn]
        kinds = (counts > 0).sum(1)[:, None]
        seen = rng.standard_gamma(np.where(kept[:, None] > 0, kept[:, None] - discount[..., None], 0))
        dropped = (counts.sum(1) - kept.sum(1))[:, None] - discount * (kinds - (kept > 0).sum(1)[:, None])
        rest = np.where(kinds == 0, 1.0, rng.standard_gamma(np.maximum(strength + discount * kinds, 0)))
        total = seen.sum(2) + rest + rng.standard_gamma(np.maximum(dropped, 0)) + 1e-300
        unseen = np.empty((*urn.shape, UNSEEN))
        for slot in range(UNSEEN):
            piece = rng.beta(1 - discount, np.maximum(strength + discount * (kinds + slot + 1), 1e-9))
            unseen[..., slot], rest = rest * piece, rest * (1 - piece)
        return np.asarray(np.concatenate([seen, unseen], axis=2) / total[..., None])


def draw_columns(chances: Floats, draws: int, rng: np.random.Generator) -> Ints:
    """For each row, columns in proportion to its chances: stratified, and in random order."""
    strata = (np.arange(draws) + rng.random((len(chances), draws))) / draws
    edges = chances.cumsum(1) / chances.sum(1, keepdims=True)
    picked = np.array([np.searchsorted(row, at) for row, at in zip(edges, strata, strict=True)])
    return np.asarray(rng.permuted(np.minimum(picked, chances.shape[1] - 1), axis=1))
