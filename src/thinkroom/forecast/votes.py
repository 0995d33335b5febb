"""The accuracy and cost of single calls and votes, question by question, at any cap."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import NO_ANSWER, Floats, Ints, Probe
from thinkroom.forecast.simulate import Futures, simulate
from thinkroom.forecast.tables import fit_rules
from thinkroom.forecast.tallies import Tallies, tally

CUT_QUESTIONS = 12.0
"""When a cap cuts off this many probe questions, their own outcomes weigh as much as the pooled curve."""


@dataclass(frozen=True)
class Outlook:
    """A strategy's forecast. The arrays hold one mean per probe question."""

    accuracy: float
    right: Floats
    """Unpooled, so that its spread shows how much another set of questions could differ."""
    calls: Floats
    output: Floats
    rounds: float


class Votes:
    """One model's forecasts for up to `calls` calls a question."""

    def __init__(self, probe: Probe, calls: int, seed: int = 0) -> None:
        self.probe, self.calls, self.seed = probe, calls, seed
        self.sampled = int(np.median(probe.present.sum(1)))
        self._tallies = lru_cache(2)(lambda cap: tally(self.futures, cap))
        self.sampled_accuracy = cache(lambda cap: self.vote(StopRule.at_lead(self.sampled, None), cap).accuracy)
        """By cap, the accuracy of the largest vote that the probe itself holds."""

    @cached_property
    def futures(self) -> Futures:
        return simulate(self.probe, self.calls, np.random.default_rng(self.seed))

    def single(self, cap: int | None) -> Outlook:
        right = self.probe.accuracy(cap)
        return Outlook(float(right.mean()), right, np.ones(len(right)), self.probe.cost(cap), 1.0)

    def vote(self, rule: StopRule, cap: int | None) -> Outlook:
        if rule.calls == 1:
            return self.single(cap)
        futures, tallies = self.futures, self._tallies(cap)
        calls, rounds = tallies.play(rule)
        rows = np.arange(len(calls))
        winner = tallies.winner(rule)[calls - 1, rows]
        answered = futures.by_question(winner != NO_ANSWER)
        lost = 1 - answered
        trust = lost.sum() / (lost.sum() + CUT_QUESTIONS)
        accuracy = futures.by_question(_worth(futures.credit, winner)) + futures.luck * (1 - trust * lost)
        # Simulated lengths decide when to stop; the probe's own lengths set what a call costs.
        spent = futures.by_question(tallies.spent[calls - 1, rows]) / self._per_call(tallies)
        made = futures.by_question(calls)
        fixed = calls.min() == calls.max()
        return Outlook(
            accuracy=float(np.clip(accuracy.mean() + self._offset, 0, answered.mean())),
            right=futures.by_question(_worth(futures.known, winner)),
            calls=made,
            output=self.probe.cost(cap) * (made if fixed else spent),
            rounds=float(futures.by_question(rounds).mean()),
        )

    def unanimous(self, calls: int, cap: int | None) -> tuple[Floats, Floats]:
        """Each question's chance that so many calls all give one answer, and that they all give the right one."""
        tallies = self._tallies(cap)
        agreed = tallies.lead[calls - 1] == calls
        right = _worth(self.futures.known, tallies.first[calls - 1]) * agreed
        return self.futures.by_question(agreed), self.futures.by_question(right)

    def fitted_rules(self, cap: int | None, overhead: Floats) -> list[StopRule]:
        """Rules from thrifty to thorough. `overhead` is each question's cost of reading, in output tokens."""
        futures, tallies = self.futures, self._tallies(cap)
        winner = tallies.shortest if futures.shorter_is_commoner else tallies.first
        cost = np.diff(tallies.spent, axis=0, prepend=0) + np.repeat(overhead, len(futures.weight) // len(overhead))
        return fit_rules(futures, tallies, _worth(futures.credit, winner), cost, self.calls)

    @cached_property
    def _offset(self) -> float:
        """What makes the simulation's single call as accurate as the probe's."""
        futures = self.futures
        simulated = futures.by_question(_worth(futures.credit, futures.answers).mean(0)) + futures.luck
        return float(self.probe.accuracy().mean() - simulated.mean())

    def _per_call(self, tallies: Tallies) -> Floats:
        return self.futures.by_question(tallies.spent[-1]) / self.calls + 1e-300


def _worth(credit: Floats, winner: Ints) -> Floats:
    """Each row's credit for its winning slot. No answer, like the scattered slot at the end, is worth nothing."""
    rows, slots = credit.shape
    return np.asarray(credit.ravel()[np.arange(rows) * slots + winner % slots])
