"""The state of every simulated vote after each call, under one cap."""

from dataclasses import dataclass, field

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import NO_ANSWER, Floats, Ints
from thinkroom.forecast.simulate import Futures


@dataclass(frozen=True)
class Tallies:
    """All are calls by rows."""

    lead: Ints
    first: Ints
    """The leading slot, or NO_ANSWER, with ties to the answer that got there first."""
    shortest: Ints
    """The same, with ties to the answer that has the fewest tokens behind it."""
    spent: Floats
    """Output tokens so far."""
    _bands: dict[tuple[int, ...], Ints] = field(default_factory=dict)

    def band(self, bands: tuple[int, ...]) -> Ints:
        if bands not in self._bands:
            calls = np.arange(1, len(self.lead) + 1)[:, None]
            self._bands[bands] = np.searchsorted(bands, self.spent / calls)
        return self._bands[bands]

    def play(self, rule: StopRule) -> tuple[Ints, Ints]:
        """The calls that each row makes under a rule, and the sequential rounds that they take."""
        width = self.lead.shape[1]
        if (first := rule.next_batch(0, 0)) == rule.calls:
            return np.full(width, first), np.ones(width, np.int64)
        leads, band = np.array(rule.leads).T, self.band(rule.bands)
        easiest = leads.min(1)
        calls, rounds = np.zeros(width, np.int64), np.ones(width, np.int64)
        rows, due = np.arange(width), np.full(width, first)
        for made in range(first, rule.calls + 1):
            lead = self.lead[made - 1].take(rows)
            going = lead < leads[made - 1].take(band[made - 1].take(rows))
            calls[rows] = made
            rows, due, lead = rows[going], due[going], lead[going]
            if not len(rows):
                break
            # The first later call at which some band could stop, if every call until then agreed with the leader.
            reach = np.minimum.accumulate(easiest[made:] - np.arange(1, rule.calls - made + 1))
            waiting = due == made
            due = np.where(waiting, (made + 1 + np.searchsorted(-reach, -np.arange(made + 1))).take(lead), due)
            rounds[rows] += waiting
        return calls, rounds

    def winner(self, rule: StopRule) -> Ints:
        return self.shortest if rule.shortest_wins else self.first


def tally(futures: Futures, cap: int | None, calls: int) -> Tallies:
    tokens = np.minimum(futures.tokens[:calls], cap or np.inf)
    answers = np.where(futures.tokens[:calls] > tokens, NO_ANSWER, futures.answers[:calls])
    rows, slots = futures.credit.shape
    base, scattered = np.arange(rows) * slots, slots - 1
    votes, behind = np.zeros(rows * slots, np.int64), np.zeros(rows * slots)
    top, second, least = np.zeros(rows, np.int64), np.zeros(rows, np.int64), np.zeros(rows)
    first, shortest = np.full(rows, NO_ANSWER), np.full(rows, NO_ANSWER)
    out = Tallies(np.empty_like(answers), np.empty_like(answers), np.empty_like(answers), tokens.cumsum(0))
    for call, (answer, length) in enumerate(zip(answers, tokens, strict=True)):
        recurs = (answer != NO_ANSWER) & (answer != scattered)
        cell = base + np.where(recurs, answer, scattered)  # that slot stays empty
        count, total = votes[cell] + (answer != NO_ANSWER), behind[cell] + length
        votes[cell], behind[cell] = count * recurs, total * recurs
        ahead = count > top
        second = np.where(ahead, second, np.maximum(second, count))
        takes = ahead | ((count == top) & (total < least))
        first, shortest = np.where(ahead, answer, first), np.where(takes, answer, shortest)
        top, least = np.maximum(top, count), np.where(takes, total, least)
        out.lead[call], out.first[call], out.shortest[call] = top - second, first, shortest
    return out
