"""Pitman-Yor urns, which describe how often a question's answers repeat. See "Urns" in docs/forecasting.md."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from thinkroom.forecast.posterior import EPSILON, TINY
from thinkroom.forecast.probe import Floats, Ints

UNSEEN = 4
"""How many answers that the probe never saw may recur in a simulation. Each one more costs time and memory."""
_LEAST_BETA_SHAPE = 1e-9
"""Stands in for a shape of 0 or less, which NumPy refuses. It arises once a finite urn has used all its answers."""


@dataclass(frozen=True)
class Urns:
    """Several urns, with one entry for each in both arrays.

    After n samples with k distinct answers, the next sample repeats an answer that was given c times with chance
    (c - discount) / (n + strength), and is new with chance (strength + k * discount) / (n + strength). With a
    negative discount there are only strength / -discount possible answers, as in a multiple-choice question.
    """

    discount: Floats
    strength: Floats

    def __len__(self) -> int:
        """Return the number of urns."""
        return len(self.discount)

    def log_likelihood(self, counts: Ints) -> Floats:
        """Return the log chance that each question's samples fall into the groups that they did, questions by urns.

        `counts` holds the size of each group of equal answers, questions by answers, and may hold zeros.
        """
        samples = counts.sum(1)
        distinct = (counts > 0).sum(1)
        steps = np.arange(1, max(2, int(samples.max())) + 1)[:, None]
        zeros = np.zeros((1, len(self)))

        # Row k is the log of the numerators for opening k groups. The first group is certain, so rows 0 and 1 are 0.
        log_opening = np.log(np.maximum(self.strength + self.discount * steps, EPSILON))
        by_distinct = np.vstack([zeros, zeros, log_opening.cumsum(0)])
        # Row c is the log of the numerators for growing one group to c samples.
        by_group_size = np.vstack([zeros, gammaln(steps - self.discount) - gammaln(1 - self.discount)])

        total_strength = self.strength + np.maximum(samples, 1)[:, None]
        log_chance = by_distinct[distinct] - gammaln(total_strength) + gammaln(self.strength + 1)
        for group_sizes in counts.T:
            log_chance += by_group_size[group_sizes]
        return np.asarray(log_chance)

    def draw_shares(self, urn: Ints, counts: Ints, tracked: Ints, rng: np.random.Generator) -> Floats:
        """Draw the true shares of each question's answers from their posterior.

        Args:
            urn: The index of the urn to use, questions by draws.
            counts: The votes for every answer, questions by answers.
            tracked: The votes for those answers that get a slot, questions by slots.
            rng: The source of the draws.

        Returns:
            Questions by draws by slots: the tracked answers, and then `UNSEEN` new ones.
        """
        discount = self.discount[urn]
        strength = self.strength[urn]
        distinct = (counts > 0).sum(1)[:, None]
        untracked_votes = (counts.sum(1) - tracked.sum(1))[:, None]
        untracked_answers = distinct - (tracked > 0).sum(1)[:, None]

        # The posterior is a Dirichlet over the answers seen and the rest, drawn as Gamma variates over their sum.
        tracked_shape = np.where(tracked[:, None] > 0, tracked[:, None] - discount[..., None], 0)
        tracked_mass = rng.standard_gamma(tracked_shape)
        new_mass = rng.standard_gamma(np.maximum(strength + discount * distinct, 0))
        new_mass = np.where(distinct == 0, 1.0, new_mass)
        untracked_mass = rng.standard_gamma(np.maximum(untracked_votes - discount * untracked_answers, 0))
        total = tracked_mass.sum(2) + new_mass + untracked_mass + TINY

        # Stick-breaking: each unseen answer takes a Beta share of the mass that is left for new answers.
        unseen_mass = np.empty((*urn.shape, UNSEEN))
        for slot in range(UNSEEN):
            later_answers = np.maximum(strength + discount * (distinct + slot + 1), _LEAST_BETA_SHAPE)
            piece = rng.beta(1 - discount, later_answers)
            unseen_mass[..., slot] = new_mass * piece
            new_mass = new_mass * (1 - piece)
        return np.asarray(np.concatenate([tracked_mass, unseen_mass], axis=2) / total[..., None])

    def draw_prior_shares(self, draws: int, slots: int, rng: np.random.Generator) -> Floats:
        """Draw the shares of each urn's first answers by stick-breaking, urns by draws by slots."""
        discount = self.discount[:, None, None]
        later_answers = self.strength[:, None, None] + discount * np.arange(1, slots + 1)
        pieces = rng.beta(1 - discount, np.maximum(later_answers, _LEAST_BETA_SHAPE), (len(self), draws, slots))
        left = np.cumprod(1 - pieces, axis=2)
        return np.asarray(-np.diff(left, axis=2, prepend=1))
