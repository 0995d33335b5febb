"""Votes that go field by field, or whose answers have scores, played on a probe's real samples in many orders.

A *part* is what is voted on by itself: one field of an object, or else the whole answer. A *group* is a set of equal
answers to a part, and its *credit* is what that answer is worth, from 0 to 1.
An urn goes on where the samples run out. See "Fields and scores" in docs/forecasting.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import RunningCounts, count_calls
from thinkroom.forecast.parts import Parts, continued, draw_urns
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import ABSENT, NO_ANSWER, RIGHT, Floats, Ints, Probe
from thinkroom.forecast.vote_forecaster import SMALL_VOTE, DrawnVotes, VoteForecast

PLAYS = 6000
"""The plays of all questions together."""
MOST_CELLS = 3_000_000
"""The most calls of all plays of all parts, which bounds the memory. A very large probe needs few orders anyway."""


@dataclass(frozen=True)
class _Orders:
    """Every question's samples in several orders, each continued to the most calls."""

    groups: Ints
    """Calls by parts by orders."""
    tokens: Floats
    """Calls by questions by orders."""
    credit: Floats
    """Parts by orders by groups: the credit of the group's first answer in that order. The last is for no answer."""


class _Counts(NamedTuple):
    """The state of every vote after each call."""

    by_question: RunningCounts
    """Its lead is that of the question's closest part."""
    leaders: Ints
    """Calls by parts by orders."""


class PartPlays:
    """Plays votes of up to `calls` calls on every question of a probe."""

    def __init__(self, probe: Probe, parts: Parts, calls: int, seed: int) -> None:
        self.probe = probe
        self.parts = parts
        self.calls = calls
        self.seed = seed
        self._first_parts = np.searchsorted(parts.questions, np.arange(len(probe)))
        self._cached_part_counts = lru_cache(2)(self._count_parts)

    def unanimous(self, calls: int, cap: int | None) -> tuple[Floats, Floats]:
        """Return each question's chance that so many calls all agree, and that chance times their answer's credit."""
        counts = self._counts_to(cap, calls)
        agreed = (counts.by_question.lead[calls - 1] == calls).reshape(len(self.probe), -1)
        return agreed.mean(1), (agreed * self._credit(counts.leaders[calls - 1])).mean(1)

    def draw(self, questions: Ints, draws: int, calls: int, cap: int | None, rng: np.random.Generator) -> DrawnVotes:
        """Return so many votes of the question at each of these places."""
        counts = self._counts_to(cap, calls)
        orders = counts.leaders.shape[2]
        chosen = (rng.integers(orders, size=(len(questions), 1)) + np.arange(draws)) % orders
        rows = (chosen + orders * questions[:, None]).ravel()
        credits = np.array([self._credit(leaders).ravel()[rows] for leaders in counts.leaders])
        whole = counts.by_question
        leader = whole.earliest_leader.take(rows, axis=1)
        drawn = RunningCounts(whole.lead.take(rows, axis=1), leader, leader, whole.spent.take(rows, axis=1))
        return DrawnVotes(drawn, lambda made, _: np.asarray(credits[made - 1, np.arange(len(rows))]))

    def vote(self, rule: StopRule, cap: int | None) -> VoteForecast:
        """Play a vote that stops by `rule`, with each reply cut at `cap` tokens."""
        counts = self._counts_to(cap, rule.calls)
        flat_calls, rounds = counts.by_question.play(rule)
        calls = flat_calls.reshape(len(self.probe), -1)
        winners = np.take_along_axis(counts.leaders, calls[self.parts.questions][None] - 1, axis=0)[0]
        # Both are measured from one call in the same orders, so that a vote which changes nothing gains just nothing.
        gain = (self._credit(winners) - self._credit(counts.leaders[0])).mean(1)
        spent = counts.by_question.spent[flat_calls - 1, np.arange(calls.size)].reshape(calls.shape).mean(1)
        first_call = counts.by_question.spent[0].reshape(calls.shape).mean(1)
        right = self.probe.accuracy(cap) + gain
        return VoteForecast(
            accuracy=float(np.clip(right.mean(), 0, 1)),
            right=right,
            calls=calls.mean(1),
            output=self.probe.cost(cap) * spent / (first_call + TINY),
            rounds=rounds.reshape(calls.shape).mean(1),
            reach=float(calls.mean(1).max()),
        )

    def _credit(self, winners: Ints) -> Floats:
        """Return what the answer is worth, questions by orders, from the group that wins each part in each order."""
        of_parts = np.take_along_axis(self._plays.credit, winners[..., None], axis=2)[..., 0]
        return np.asarray(np.multiply.reduceat(of_parts, self._first_parts, axis=0))

    def _counts_to(self, cap: int | None, calls: int) -> _Counts:
        return self._cached_part_counts(cap, min(self.calls, SMALL_VOTE) if calls <= SMALL_VOTE else self.calls)

    def _count_parts(self, cap: int | None, calls: int) -> _Counts:
        groups = self._plays.groups[:calls]
        tokens = self._plays.tokens[:calls, self.parts.questions]
        slots = self._plays.credit.shape[2]
        counts = count_calls(groups.reshape(calls, -1), tokens.reshape(calls, -1), slots, cap)

        def of_first_parts(values: Ints | Floats) -> Ints:
            return np.asarray(values.reshape(groups.shape)[:, self._first_parts].reshape(calls, -1))

        lead = np.minimum.reduceat(counts.lead.reshape(groups.shape), self._first_parts, axis=1).reshape(calls, -1)
        leader = of_first_parts(counts.earliest_leader)  # this only tells whether any call has answered
        spent = np.asarray(of_first_parts(counts.spent), float)
        return _Counts(RunningCounts(lead, leader, leader, spent), counts.earliest_leader.reshape(groups.shape))

    @cached_property
    def _plays(self) -> _Orders:
        """Every call of every order: the real samples first, and then answers drawn from each part's urn."""
        rng = np.random.default_rng(self.seed)
        parts = self.parts
        samples, is_real = self._orders(rng)
        of_parts = samples[:, parts.questions]
        each_part = np.arange(len(parts.names))[:, None]
        answers = parts.groups[each_part, of_parts]
        real = np.where(is_real[:, parts.questions], answers, ABSENT)
        calls, _, orders = real.shape

        # A part's lure is its commonest wrong answer, or a new group if no sample was wrong.
        counts = parts.counts()
        unseen_lure = counts.shape[1]
        wrong = counts[:, RIGHT + 1 :]
        lures = np.where(wrong.any(1), wrong.argmax(1) + RIGHT + 1, unseen_lure).repeat(orders)
        urns = draw_urns(parts, orders, rng)
        groups = continued(real.reshape(calls, -1), answers.reshape(calls, -1), urns, lures, unseen_lure + 1, rng)

        credit = np.full((len(parts.names), orders, unseen_lure + calls + 2), _credit_of_a_new_answer(parts))
        credit[..., RIGHT] = 1
        credit[each_part, :, parts.groups] = parts.credit[..., None]  # for the groups that an order leaves out
        for call in reversed(range(calls)):  # so that each group is left with its first answer's
            slot = np.where(real[call] == ABSENT, NO_ANSWER, real[call])
            credit[each_part, np.arange(orders), slot] = parts.credit[each_part, of_parts[call]]
        credit[..., NO_ANSWER] = 0
        tokens = self.probe.tokens[np.arange(len(self.probe))[:, None], samples]
        return _Orders(groups.reshape(real.shape), tokens, credit)

    def _orders(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return which sample each call is, and whether it is real. Both are calls by questions by orders.

        The first samples stay first, as they decided whether more were drawn, and each of them opens equally many
        orders. A call past the real ones takes its length, and whether it answers, from a random one of the first.
        """
        present = self.probe.present
        first = self.probe.common_samples
        affordable = max(1, MOST_CELLS // (len(self.parts.names) * self.calls))
        orders = min(affordable, first * math.ceil(PLAYS / (first * len(present))))
        shuffles = math.ceil(orders / first)

        stage = np.where(present, np.arange(present.shape[1]) >= first, 2)
        shuffled = (stage[:, None] + rng.random((len(present), shuffles, present.shape[1]))).argsort(2)
        call = np.arange(self.calls)[:, None, None]
        order = np.arange(orders)
        have = present.sum(1)[:, None]
        have_first = np.minimum(have, first)
        place = np.where(call < have_first, (call + order) % have_first, call)
        is_real = np.broadcast_to(call < have, place.shape)
        place = np.where(is_real, place, (rng.random(place.shape) * have_first).astype(np.int64))
        return shuffled[np.arange(len(present))[:, None], order // first, place], is_real


def _credit_of_a_new_answer(parts: Parts) -> float:
    """Return the mean credit of the answers, other than a field's right one, that came only once."""
    votes = np.take_along_axis(parts.counts(), np.maximum(parts.groups, 0), axis=1)
    once = parts.credit[(votes == 1) & (parts.groups > RIGHT)]
    return float(once.mean()) if once.size else 0.0
