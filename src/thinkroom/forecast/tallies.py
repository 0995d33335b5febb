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
        leads, band = np.array(rule.leads).T, self.band(rule.bands)
        easiest = leads.min(1)
        width = self.lead.shape[1]
        calls, rounds = np.zeros(width, np.int64), np.ones(width, np.int64)
        rows, due = np.arange(width), np.full(width, rule.next_batch(0, 0))
        for made in range(int(due[0]), rule.calls + 1):
            lead = self.lead[made - 1, rows]
            going = lead < leads[made - 1, band[made - 1, rows]]
            calls[rows[~going]] = made
            rows, due, lead = rows[going], due[going], lead[going]
            if not len(rows):
                break
            # The first later call at which some band could stop, if every call until then agreed with the leader.
            reach = np.minimum.accumulate(easiest[made:] - np.arange(1, rule.calls - made + 1))
            waiting = due == made
            due[waiting] = made + 1 + np.searchsorted(-reach, -lead[waiting])
            rounds[rows[waiting]] += 1
        return calls, rounds

    def winner(self, rule: StopRule) -> Ints:
        return self.shortest if rule.shortest_wins else self.first


def tally(futures: Futures, cap: int | None) -> Tallies:
    tokens = np.minimum(futures.tokens, cap or np.inf)
    answers = np.where(futures.tokens > tokens, NO_ANSWER, futures.answers)
    rows, slots = futures.credit.shape
    base, scattered = np.arange(rows) * slots, slots - 1
    votes, behind = np.zeros(rows * slots, np.int64), np.zeros(rows * slots)
    top, second, least = np.zeros(rows, np.int64), np.zeros(rows, np.int64), np.zeros(rows)
    first, shortest = np.full(rows, NO_ANSWER), np.full(rows, NO_ANSWER)
    out = Tallies(np.empty_like(answers), np.empty_like(answers), np.empty_like(answers), tokens.cumsum(0))
    for call, (answer, length) in enumerate(zip(answers, tokens, strict=True)):
        recurs = (answer != NO_ANSWER) & (answer != scattered)
        cell = base + answer % slots  # silence lands in the scattered slot, which stays empty
        count, total = votes[cell] + (answer != NO_ANSWER), behind[cell] + length
        votes[cell], behind[cell] = count * recurs, total * recurs
        ahead = count > top
        second = np.where(ahead, second, np.maximum(second, count))
        takes = ahead | ((count == top) & (total < least))
        first, shortest = np.where(ahead, answer, first), np.where(takes, answer, shortest)
        top, least = np.maximum(top, count), np.where(takes, total, least)
        out.lead[call], out.first[call], out.shortest[call] = top - second, first, shortest
    return out
