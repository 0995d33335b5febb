"""The ways in which the skill model lets a question's wrong answers repeat.

A pattern is an urn, or a single recurring error that takes a fixed share of the errors while the rest scatter.
Patterns are numbered with the urns first. See "The skill model" in docs/forecasting.md.
"""

import numpy as np

from thinkroom.forecast.probe import Bools, Floats, Ints
from thinkroom.forecast.urns import UNSEEN, Urns

_URNS = Urns(
    discount=np.array([-1.0, -0.4, -5.0, -2.0, 0.0, 0.0, 0.5]),
    strength=np.array([1.0, 1.2, 15.0, 18.0, 0.3, 1.5, 1.0]),
)
"""In order: one wrong answer; three uneven ones; three even ones; nine; and three urns with no limit on answers.

The first four suit questions with two, four and ten choices. The last three go from errors that mostly repeat to
errors that are mostly new.
"""
_RECURRING_SHARES = np.array([1e-4, 0.1, 0.3, 0.5, 0.7, 0.9])
"""The share of errors that fall on the one recurring error. The first stands for errors that never repeat."""
_LOG_IMPOSSIBLE = -1e4
"""Stands in for the logarithm of 0. It gives exactly 0 under `exp`, and keeps the arithmetic finite."""


def pattern_log_likelihood(wrong: Ints) -> Floats:
    """Return the log chance of each question's groups of equal errors, questions by patterns.

    `wrong` holds the votes for each wrong answer, questions by answers.
    """
    return np.hstack([_URNS.log_likelihood(wrong), _recurring_log_likelihood(wrong)])


def draw_error_shares(pattern: Ints, wrong: Ints, tracked: Ints, rng: np.random.Generator) -> Floats:
    """Draw the share of a question's errors that each wrong answer takes.

    Args:
        pattern: The index of the pattern to use, questions by draws.
        wrong: The votes for each wrong answer, questions by answers.
        tracked: The votes for the wrong answers that get a slot, commonest first, questions by slots.
        rng: The source of the draws.

    Returns:
        Questions by draws by slots: the tracked wrong answers, and then `UNSEEN` new ones.
    """
    # Both kinds of pattern are drawn for every cell, with the index clipped, and the kind that applies is kept.
    shares = _URNS.draw_shares(np.minimum(pattern, len(_URNS) - 1), wrong, tracked, rng)
    recurring_share = _RECURRING_SHARES[np.maximum(pattern - len(_URNS), 0)]
    seen = _draw_recurring_seen(recurring_share, wrong, rng)

    has_recurring = pattern >= len(_URNS)
    shares[has_recurring] = 0
    shares[..., 0] += np.where(has_recurring & seen, recurring_share, 0)
    shares[..., -UNSEEN] += np.where(has_recurring & ~seen, recurring_share, 0)
    return shares


def _recurring_log_likelihood(wrong: Ints) -> Floats:
    """Return the log likelihood of the patterns with one recurring error, questions by `_RECURRING_SHARES`."""
    share = _RECURRING_SHARES
    errors = wrong.sum(1)[:, None]
    largest_group = wrong.max(1, initial=0)[:, None]
    repeated_answers = (wrong > 1).sum(1)[:, None]

    # An error that repeats must be the recurring one. If none repeats, that one was given either once or never.
    one_repeats = largest_group * np.log(share) + (errors - largest_group) * np.log1p(-share)
    none_repeats = (errors - 1) * np.log1p(-share) + np.log(1 - share + errors * share)
    possible = np.where(repeated_answers == 0, none_repeats, one_repeats)
    return np.where(repeated_answers > 1, _LOG_IMPOSSIBLE, possible)


def _draw_recurring_seen(share: Floats, wrong: Ints, rng: np.random.Generator) -> Bools:
    """Draw whether the recurring error is among those that the probe saw, questions by draws."""
    errors = wrong.sum(1, keepdims=True)
    repeats = wrong.max(1, initial=0)[:, None] > 1
    chance_given_once = errors * share / (1 - share + errors * share)
    return np.asarray(repeats | (rng.random(share.shape) < chance_given_once))
