"""The ways in which a question's wrong answers repeat, and its right ones where a grader accepts several.

See "The skill model" in docs/forecasting.md.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp

from thinkroom.forecast.probe import Bools, Floats, Ints
from thinkroom.forecast.urns import UNSEEN, Urns

_LOG_IMPOSSIBLE = -1e4
"""Stands in for the logarithm of 0. It gives exactly 0 under `exp`, and keeps the arithmetic finite."""


@dataclass(frozen=True)
class AnswerPatterns:
    """Each pattern is an urn, or one recurring answer that takes a fixed share while the rest scatter.

    They are numbered with the urns first.
    """

    urns: Urns
    recurring_shares: Floats

    def __len__(self) -> int:
        """Return the number of patterns."""
        return len(self.urns) + len(self.recurring_shares)

    def log_likelihood(self, votes: Ints) -> Floats:
        """Return the log chance of each question's groups of equal answers, questions by patterns.

        `votes` holds the size of each group, questions by groups.
        """
        return np.hstack([self.urns.log_likelihood(votes), self._recurring_log_likelihood(votes)])

    def draw_shares(self, pattern: Ints, votes: Ints, tracked: Ints, rng: np.random.Generator) -> Floats:
        """Draw the share that each answer takes, from its posterior.

        Args:
            pattern: The index of the pattern to use, questions by draws.
            votes: The size of each group of equal answers, questions by groups.
            tracked: The sizes of those that get a slot, largest first, questions by slots.
            rng: The source of the draws.

        Returns:
            Questions by draws by slots: the tracked answers, and then `UNSEEN` new ones.
        """
        # Both kinds of pattern are drawn for every cell, with the index clipped, and the kind that applies is kept.
        urns = len(self.urns)
        shares = self.urns.draw_shares(np.minimum(pattern, urns - 1), votes, tracked, rng)
        recurring_share = self.recurring_shares[np.maximum(pattern - urns, 0)]
        seen = _draw_recurring_seen(recurring_share, votes, rng)

        has_recurring = pattern >= urns
        shares[has_recurring] = 0
        shares[..., 0] += np.where(has_recurring & seen, recurring_share, 0)
        shares[..., -UNSEEN] += np.where(has_recurring & ~seen, recurring_share, 0)
        return shares

    def draw_prior_shares(self, draws: int, slots: int, rng: np.random.Generator) -> Floats:
        """Draw the shares of a question's answers before any is seen, patterns by draws by slots."""
        with_recurring = np.zeros((len(self.recurring_shares), draws, slots))
        with_recurring[..., 0] = self.recurring_shares[:, None]
        return np.concatenate([self.urns.draw_prior_shares(draws, slots, rng), with_recurring])

    def _recurring_log_likelihood(self, votes: Ints) -> Floats:
        share = self.recurring_shares
        samples = votes.sum(1)[:, None]
        largest_group = votes.max(1, initial=0)[:, None]
        repeated_answers = (votes > 1).sum(1)[:, None]

        # An answer that repeats must be the recurring one. If none repeats, that one was given once or never.
        one_repeats = largest_group * np.log(share) + (samples - largest_group) * np.log1p(-share)
        none_repeats = (samples - 1) * np.log1p(-share) + np.log(1 - share + samples * share)
        possible = np.where(repeated_answers == 0, none_repeats, one_repeats)
        return np.where(repeated_answers > 1, _LOG_IMPOSSIBLE, possible)


def _draw_recurring_seen(share: Floats, votes: Ints, rng: np.random.Generator) -> Bools:
    """Draw whether the recurring answer is among those that the probe saw, questions by draws."""
    samples = votes.sum(1, keepdims=True)
    repeats = votes.max(1, initial=0)[:, None] > 1
    chance_given_once = samples * share / (1 - share + samples * share)
    return np.asarray(repeats | (rng.random(share.shape) < chance_given_once))


@dataclass(frozen=True)
class FavouritePatterns:
    """In each pattern, one answer takes a fixed share, and so many others divide the rest evenly."""

    shares: Floats
    others: Ints

    def log_likelihood(self, votes: Ints) -> Floats:
        """Return the log chance of each question's groups of equal answers, questions by patterns."""
        samples = votes.sum(1)[:, None]
        groups = (votes > 0).sum(1)[:, None]
        each_other = (1 - self.shares) / self.others

        def log_ways(groups: Ints) -> Floats:
            """Count the ways of giving so many groups each a different one of the other answers."""
            left = self.others - groups
            return np.where(left >= 0, gammaln(self.others + 1) - gammaln(np.maximum(left, 0) + 1), _LOG_IMPOSSIBLE)

        # The favourite is one of the groups, or was never given.
        log_odds = np.log(self.shares / each_other)
        as_favourite = np.where(votes[..., None] > 0, votes[..., None] * log_odds, _LOG_IMPOSSIBLE)
        given = logsumexp(as_favourite, axis=1) + log_ways(groups - 1)
        return np.asarray(samples * np.log(each_other) + np.logaddexp(given, log_ways(groups)))

    def draw_prior_shares(self, draws: int, slots: int, rng: np.random.Generator) -> Floats:
        """Return the answers' shares, patterns by draws by slots. They are the same in every draw."""
        is_other = np.arange(slots) <= self.others[:, None]
        shares = is_other * ((1 - self.shares) / self.others)[:, None]
        shares[:, 0] = self.shares
        return np.asarray(shares[:, None].repeat(draws, axis=1))


ERROR_PATTERNS = AnswerPatterns(
    Urns(
        discount=np.array([-1.0, -0.4, -5.0, -2.0, 0.0, 0.0, 0.5]),
        strength=np.array([1.0, 1.2, 15.0, 18.0, 0.3, 1.5, 1.0]),
    ),
    np.array([1e-4, 0.1, 0.3, 0.5, 0.7, 0.9]),
)
"""The urns hold: one wrong answer; three uneven ones; three even ones; nine; and, in the last three, any number.

The first four suit questions with two, four and ten choices. The last three go from errors that mostly repeat to
errors that are mostly new. The first recurring share stands for errors that never repeat.
"""
RIGHT_PATTERNS = AnswerPatterns(
    Urns(discount=np.array([-1.0, -5.0, -5.0, -5.0, 0.0, 0.0]), strength=np.array([1.0, 10.0, 25.0, 75.0, 1.5, 20.0])),
    np.array([1e-4, 0.5]),
)
"""One right answer; two; five; fifteen; any number, with few or with many of them common; each new; and half new."""
