"""A grid of kinds of question: each is a chance of being right, and a pattern in which the answers repeat.

Arrays by kind run through the chances, then the patterns of right answers, then those of wrong ones.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import gammaln, xlogy

from thinkroom.forecast.answer_patterns import ERROR_PATTERNS, RIGHT_PATTERNS, AnswerPatterns, FavouritePatterns
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.urns import Urns

CHANCES = np.unique([0, 0.01, 0.025, 1 / 3, 0.975, 0.99, 1, *np.linspace(0.05, 0.95, 19)])
"""Finer at the ends, where most questions lie, and with the chance of a guess among 2, 3, 4, 5 or 10 options."""
_FAVOURITES = [(share, others) for others in (2, 8) for share in (0.45, 0.6, 0.75, 0.9)]
_GUESSES = [(1 / wrong, wrong - 1) for wrong in (2, 3, 4, 9, 20)]
FIXED_ERRORS = FavouritePatterns(*map(np.array, zip(*_FAVOURITES, *_GUESSES, strict=True)))
"""A favourite error among a few others, and even guesses. Urns blur the shares, and these reach the extremes."""
_ONE_ANSWER = AnswerPatterns(Urns(np.array([-1.0]), np.array([1.0])), np.zeros(0))
PatternSets = Sequence[AnswerPatterns | FavouritePatterns]
_PLAYS = 1000
"""The sequences of answers that are drawn for each pattern. They leave a kind's gain about half a point of noise."""
_RECURRING = 20
"""The answers of a drawn sequence that can recur: enough for the largest guess. The rest scatter."""


def kind_log_likelihood(right: Ints, wrong: Ints, rights_differ: bool) -> Floats:
    """Return the log chance of each question's samples, questions by kinds.

    `right` and `wrong` hold the sizes of the groups of equal right and of equal wrong answers, questions by groups.
    """
    by_chance = xlogy(right.sum(1)[:, None], CHANCES) + xlogy(wrong.sum(1)[:, None], 1 - CHANCES)
    right_sets, wrong_sets = _patterns(rights_differ)
    by_right = np.hstack([patterns.log_likelihood(right) for patterns in right_sets])
    by_wrong = np.hstack([patterns.log_likelihood(wrong) for patterns in wrong_sets])
    joint = by_chance[:, :, None, None] + by_right[:, None, :, None] + by_wrong[:, None, None, :]
    return np.asarray(joint.reshape(len(right), -1))


@cache
def kind_gains(sizes: tuple[int, ...], rights_differ: bool) -> Floats:
    """Return what a vote of each size gains over one answer, sizes by kinds. Ties are split evenly."""
    wins = _chance_right_wins(*_patterns(rights_differ), max(sizes))
    gains = []
    for size in sizes:
        right = np.arange(size + 1)
        wrong = size - right
        ways = gammaln(size + 1) - gammaln(right + 1) - gammaln(wrong + 1)
        binomial = np.exp(ways + xlogy(right, CHANCES[:, None]) + xlogy(wrong, 1 - CHANCES[:, None]))
        accuracy = np.einsum("ck,rwk->crw", binomial, wins[:, :, right, wrong])
        gains.append((accuracy - CHANCES[:, None, None]).ravel())
    return np.array(gains)


def _patterns(rights_differ: bool) -> tuple[PatternSets, PatternSets]:
    """Return the patterns of right and of wrong answers. With many of the first, fewer of the second keep it quick."""
    if rights_differ:
        return [RIGHT_PATTERNS], [ERROR_PATTERNS]
    return [_ONE_ANSWER], [ERROR_PATTERNS, FIXED_ERRORS]


def _chance_right_wins(right_sets: PatternSets, wrong_sets: PatternSets, most: int) -> Floats:
    """Return the chance that a right answer wins: right patterns by wrong patterns by right votes by wrong votes."""
    rng = np.random.default_rng(0)  # these are constants, which no plan's seed should move
    right_top, right_tied = _largest_groups(right_sets, most, rng)
    wrong_top, wrong_tied = _largest_groups(wrong_sets, most, rng)
    wrong_below = wrong_top.cumsum(2) - wrong_top
    wins: Floats = np.einsum("rkt,wmt->rwkm", right_top, wrong_below, optimize=True)
    for top in range(1, most + 1):
        ours = (slice(None), None, slice(None), None, top)
        theirs = (None, slice(None), None, slice(None), top)
        share_of_tie = right_tied[ours] / (right_tied[ours] + wrong_tied[theirs] + TINY)
        wins += right_top[ours] * wrong_top[theirs] * share_of_tie
    return wins


def _largest_groups(sets: PatternSets, most: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the chance of each size of the largest group of equal answers, and the mean number of groups so large.

    Both are patterns by the number of answers (0 to `most`) by that size.
    """
    shares = np.concatenate([each.draw_prior_shares(_PLAYS, _RECURRING, rng) for each in sets])
    patterns = len(shares)
    edges = np.ascontiguousarray(shares.reshape(-1, _RECURRING).cumsum(1).T, np.float32)
    rows = np.arange(edges.shape[1])
    pattern = rows // _PLAYS
    votes = np.zeros((_RECURRING + 1, len(rows)), np.int16)
    top = np.zeros(len(rows), np.int16)
    tied = np.zeros(len(rows), np.int16)

    cells = patterns * (most + 1)
    chance = np.zeros((patterns, most + 1, most + 1))
    ties = np.zeros(chance.shape)
    chance[:, 0, 0] = 1
    for answers in range(1, most + 1):
        answer = (rng.random(len(rows), dtype=np.float32) >= edges).sum(0, dtype=np.int8)
        size = votes[answer, rows] + 1
        votes[answer, rows] = size
        votes[_RECURRING] = 0  # a scattered answer starts a new group each time
        tied = tied * (size <= top) + (size >= top)  # a group that passes the top is alone there
        top = np.maximum(top, size)

        cell = pattern * (most + 1) + top
        plays = np.bincount(cell, minlength=cells).reshape(patterns, -1)
        chance[:, answers] = plays / _PLAYS
        ties[:, answers] = np.bincount(cell, tied, cells).reshape(patterns, -1) / np.maximum(plays, 1)
    return chance, ties
