"""Samples whose answers have several parts or a partial score, and how they would go on if more were drawn.

See "Fields and scores" in docs/forecasting.md.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from thinkroom.forecast.probe import ABSENT, NO_ANSWER, RIGHT, Floats, Ints, padded

FEWEST_TO_FIT = 20
"""A field that fewer questions have shares one fit with the other rare ones."""
_NOVELTIES = np.geomspace(0.02, 500, 10)
_RIGHT_SHARES = np.array([0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.995])
_LURE_SHARES = np.array([0.01, 0.5, 0.97])
"""The grids on which urns are fitted."""
_NEVER = 1e-9
_FITTING_STEPS = 100
"""The fit stops short of its optimum, which a few samples of each question would leave spiky."""


class Part(NamedTuple):
    """One thing that the samples of one question vote on: a field, or the whole answer."""

    question: int
    name: str
    groups: Sequence[int]
    """For each sample, NO_ANSWER or the number of its group. Only a field has a group that is RIGHT."""
    credit: Sequence[float]
    """What each sample's value is worth, from 0 to 1. An answer is worth the product of its parts."""


@dataclass(frozen=True)
class Parts:
    """All the parts of a probe, in the order of their questions. Each question has at least one."""

    questions: Ints
    names: list[str]
    groups: Ints
    """Parts by samples, padded with ABSENT."""
    credit: Floats

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Parts":
        """Return the parts as arrays."""
        return cls(
            np.array([part.question for part in parts]),
            [part.name for part in parts],
            padded([part.groups for part in parts], ABSENT),
            padded([part.credit for part in parts], 0.0),
        )

    def only(self, questions: Ints) -> "Parts":
        """Return the parts of the questions at these places, which are numbered afresh in that order."""
        starts = np.searchsorted(self.questions, questions)
        ends = np.searchsorted(self.questions, questions, side="right")
        kept = np.concatenate([np.arange(start, end) for start, end in zip(starts, ends, strict=True)])
        renumbered = np.arange(len(questions)).repeat(ends - starts)
        return Parts(renumbered, [self.names[part] for part in kept], self.groups[kept], self.credit[kept])

    def counts(self) -> Ints:
        """Return the votes for each group, parts by groups. There is always a column besides RIGHT."""
        groups = range(max(2, int(self.groups.max()) + 1))
        return np.column_stack([(self.groups == group).sum(1) for group in groups])


class Urns(NamedTuple):
    """A Pólya urn for each part. After n answers, the next copies one of them, but is new with odds `novelty` to n."""

    novelty: Floats
    right_share: Floats
    """The chance that a new answer is right."""
    lure_share: Floats
    """The chance that a new wrong answer is the part's one tempting error, as it always is for a boolean."""


def draw_urns(parts: Parts, draws: int, rng: np.random.Generator) -> Urns:
    """Return `draws` urns for each part in turn, each as often as it is likely to be that part's."""
    counts = parts.counts()
    sizes = Counter(parts.names)
    names = np.array([name if sizes[name] >= FEWEST_TO_FIT else "" for name in parts.names])
    drawn = np.zeros((len(names), draws, len(Urns._fields)))
    for name in sorted(set(names)):
        drawn[names == name] = _draw_for_one_field(counts[names == name], draws, rng)
    return Urns(*drawn.reshape(-1, len(Urns._fields)).T)


def _draw_for_one_field(counts: Ints, draws: int, rng: np.random.Generator) -> Floats:
    """Return urns as rows by draws by their three numbers.

    A field may be certain on most questions and misleading on the rest, which no single urn describes. So a mixture of
    all the urns on the grid is fitted, by expectation-maximisation.
    """
    patterns = np.column_stack([counts[:, RIGHT], np.sort(counts[:, RIGHT + 1 :], axis=1)])
    patterns, pattern_of_row, repeats = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    grid = _grid(patterns)
    log_likelihood = np.array([_log_likelihood(patterns, *urn) for urn in grid]).T
    likelihood = np.exp(log_likelihood - log_likelihood.max(1, keepdims=True))

    shares = np.ones(len(grid))
    for _ in range(_FITTING_STEPS):
        posterior = likelihood * shares
        posterior /= posterior.sum(1, keepdims=True)
        shares = repeats @ posterior

    drawn = np.zeros((len(counts), draws), np.int64)
    for pattern, chances in enumerate(posterior):
        drawn[pattern_of_row == pattern] = rng.choice(len(grid), (repeats[pattern], draws), p=chances)
    return np.asarray(grid[drawn])


def _grid(patterns: Ints) -> Floats:
    """Return the urns to choose among, as rows. None gives a right answer or a repeat unless some sample did."""
    right_shares = _RIGHT_SHARES if patterns[:, 0].any() else [_NEVER]
    novelties, lure_shares = (_NOVELTIES, _LURE_SHARES) if patterns.max() > 1 else ([1 / _NEVER], [_NEVER])
    return np.array(list(product(novelties, right_shares, lure_shares)))


def _log_likelihood(patterns: Ints, novelty: float, right_share: float, lure_share: float) -> Floats:
    """Return how likely one urn makes each row of votes: those for the right answer, then those for each wrong one."""
    right, wrong = patterns[:, 0], patterns[:, 1:]
    lure = novelty * (1 - right_share) * lure_share
    scatter = novelty * (1 - right_share) * (1 - lure_share)
    as_scattered = np.where(wrong > 0, np.log(scatter) + gammaln(np.maximum(wrong, 1)), 0.0)
    # Any one of the wrong answers may be the lure, or none.
    as_lure = np.where(wrong > 0, _log_rising(lure, wrong) - as_scattered, -np.inf)
    any_lure = np.logaddexp.reduce(as_lure, axis=1, initial=0.0)
    of_right = _log_rising(novelty * right_share, right) - _log_rising(novelty, patterns.sum(1))
    return np.asarray(of_right + as_scattered.sum(1) + any_lure)


def _log_rising(start: float, steps: Ints) -> Floats:
    return np.asarray(gammaln(start + steps) - gammaln(start))


def continued(real: Ints, answers: Ints, urns: Urns, lures: Ints, first_new: int, rng: np.random.Generator) -> Ints:
    """Return the groups of every call: the real ones, and draws from the urns in place of those that are ABSENT.

    `real` is calls by rows, and `answers` is NO_ANSWER wherever a call is to give none. `urns` and `lures` have an
    entry for each row. An answer that was never seen gets the group `first_new` plus its call's number.
    """
    calls, rows = real.shape
    every_row = np.arange(rows)
    groups = real.copy()
    seen = np.zeros((calls, rows), np.int64)  # each row's answers so far, packed at its start
    count = np.zeros(rows, np.int64)
    for call in range(calls):
        is_new = rng.random(rows) * (count + urns.novelty) >= count
        new_wrong = np.where(rng.random(rows) < urns.lure_share, lures, first_new + call)
        new = np.where(rng.random(rows) < urns.right_share, RIGHT, new_wrong)
        copied = seen[(rng.random(rows) * count).astype(np.int64), every_row]
        drawn = np.where(answers[call] == NO_ANSWER, NO_ANSWER, np.where(is_new, new, copied))
        groups[call] = np.where(real[call] == ABSENT, drawn, real[call])
        seen[count, every_row] = groups[call]
        count += groups[call] != NO_ANSWER
    return groups
