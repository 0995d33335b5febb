"""Playing a stopping rule on the probe's real samples, as far as they go.

See "Playing the rule" in docs/forecasting.md.
"""

from typing import NamedTuple

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import count_calls
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints, Probe, most_have

ROWS = 3000
"""The plays of all questions together. Each takes a question's samples in a new order, which lowers the noise."""


class RealPlay(NamedTuple):
    """Means for each question that could be played."""

    right: Floats
    calls: Floats
    rounds: Floats
    output: Floats


class ProbeReplay:
    """A probe has `depth` samples of the questions whose first replies disagree, and only the first of the others."""

    def __init__(self, probe: Probe, most_calls: int, rng: np.random.Generator) -> None:
        samples = probe.present.sum(1)
        self._first = probe.common_samples
        settled = is_unanimous(probe.vote_groups()[:, : self._first])
        self.depth = self._first if settled.all() else max(self._first, most_have(samples[~settled]))
        self.playable: Bools = samples >= np.where(settled, self._first, self.depth)
        """Which questions have the samples that a shortened rule can ask for."""

        self._orders = max(1, ROWS // len(probe))
        present = probe.present[self.playable].repeat(self._orders, axis=0)
        order = shuffled_samples(present, self._first, rng)[:, : min(self.depth, most_calls)]
        questions = np.flatnonzero(self.playable).repeat(self._orders)[:, None]
        groups = probe.vote_groups()[questions, order]
        self._is_right = probe.answers[questions, order] == RIGHT
        self._slots = first_places(groups)
        tokens = probe.tokens[questions, order]
        self._counts = count_calls(self._slots.T, tokens.T, scattered_slot=order.shape[1], cap=None)

    def shortened(self, rule: StopRule) -> StopRule:
        """Return the rule as it can be played: it stops at `depth`, and where the first replies all agree."""
        calls = min(rule.calls, self.depth)
        rows = []
        for leads in rule.leads:
            row = [*leads[: calls - 1], 0]
            if self._first < calls:
                row[self._first - 1] = min(row[self._first - 1], self._first)
            rows.append(tuple(row))
        return StopRule(tuple(rows), rule.bands, rule.shortest_wins)

    def play(self, shortened: StopRule) -> RealPlay:
        """Play a rule that `shortened` returned."""
        calls, rounds = self._counts.play(shortened)
        rows = np.arange(len(calls))
        winner = self._counts.leader(shortened.shortest_wins)[calls - 1, rows]
        is_right = self._is_right[rows, winner] & (winner != NO_ANSWER)
        spent = self._counts.spent[calls - 1, rows]
        return RealPlay(*(values.reshape(-1, self._orders).mean(1) for values in (is_right, calls, rounds, spent)))


def shuffled_samples(present: Bools, first: int, rng: np.random.Generator) -> Ints:
    """Return an order of each row's samples. The `first` stay first, as they decided whether more were drawn."""
    is_later = np.arange(present.shape[1]) >= first
    stage = np.where(present, is_later, 2)
    return np.asarray((stage + rng.random(present.shape)).argsort(1))


def is_unanimous(groups: Ints) -> Bools:
    """Say for each row of samples whether all of them gave one answer."""
    return np.asarray((groups == groups[:, :1]).all(1) & (groups[:, 0] > NO_ANSWER))


def first_places(groups: Ints) -> Ints:
    """Give each answer the place at which its group first stands in its row, so that a slot also names a sample."""
    places = np.full(groups.shape, NO_ANSWER)
    for place in reversed(range(groups.shape[1])):
        places[groups == groups[:, place, None]] = place
    return np.where(groups > NO_ANSWER, places, NO_ANSWER)
