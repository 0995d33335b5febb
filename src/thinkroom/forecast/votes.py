"""The accuracy and cost of single calls and votes, question by question, at any cap."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import NO_ANSWER, Floats, Ints, Probe
from thinkroom.forecast.simulate import Futures, simulate
from thinkroom.forecast.tables import fit_rules
from thinkroom.forecast.tallies import tally

SMALL_VOTE = 9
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
        self._tallies = lru_cache(3)(lambda cap, depth: tally(self.futures, cap, depth))
        self._per_call = cache(
            lambda cap: self.futures.by_question(np.minimum(self.futures.tokens, cap or np.inf).mean(0))
        )
        self._offset = cache(self._calibrate)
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
        futures, tallies = self.futures, self._tallies(cap, self._depth(rule.calls))
        calls, rounds = tallies.play(rule)
        last = (calls - 1) * len(calls) + np.arange(len(calls))
        winner = tallies.winner(rule).take(last)
        answered = futures.by_question(winner != NO_ANSWER)
        accuracy = self._level(futures.by_question(_worth(futures.credit, winner)), answered) + self._offset(cap)
        # Simulated lengths decide when to stop; the probe's own lengths set what a call costs.
        spent = futures.by_question(tallies.spent.take(last)) / (self._per_call(cap) + 1e-300)
        made = futures.by_question(calls)
        fixed = calls.min() == calls.max()
        return Outlook(
            accuracy=float(np.clip(accuracy, 0, answered.mean())),
            right=futures.by_question(_worth(futures.known, winner)),
            calls=made,
            output=self.probe.cost(cap) * (made if fixed else spent),
            rounds=float(futures.by_question(rounds).mean()),
        )

    def unanimous(self, calls: int, cap: int | None) -> tuple[Floats, Floats]:
        """Each question's chance that so many calls all give one answer, and that they all give the right one."""
        tallies = self._tallies(cap, self._depth(calls))
        agreed = tallies.lead[calls - 1] == calls
        right = _worth(self.futures.known, tallies.first[calls - 1]) * agreed
        return self.futures.by_question(agreed), self.futures.by_question(right)

    def fitted_rules(self, cap: int | None, overhead: Floats, prices: Floats) -> dict[StopRule, float]:
        """The best rule at each price. `overhead` is each question's cost of reading, in output tokens."""
        futures, tallies = self.futures, self._tallies(cap, self.calls)
        winner = tallies.shortest if futures.shorter_is_commoner else tallies.first
        cost = np.diff(tallies.spent, axis=0, prepend=0) + np.repeat(overhead, len(futures.weight) // len(overhead))
        return fit_rules(futures, tallies, _worth(futures.credit, winner), cost, prices)

    def _level(self, credit: Floats, answered: Floats) -> float:
        """Mean accuracy. A question's luck goes with its answer, unless so few are lost that it would be chance."""
        lost = 1 - answered
        return float((credit + self.futures.luck * (1 - _trust(lost) * lost)).mean())

    def _calibrate(self, cap: int | None) -> float:
        """What makes the simulation's single call as accurate as the probe's, as far as the probe can tell."""
        futures = self.futures
        answers = np.where(futures.tokens > (cap or np.inf), NO_ANSWER, futures.answers)
        credit, answered = _worth(futures.credit, answers).mean(0), (answers != NO_ANSWER).mean(0)
        gap = float(self.probe.accuracy(cap).mean()) - self._level(*map(futures.by_question, (credit, answered)))
        if cap is None:
            return gap
        return self._offset(None) + _trust(self.probe.mean(self.probe.tokens > cap)) * (gap - self._offset(None))

    def _depth(self, calls: int) -> int:
        """Most caps are tried with small votes only, which need just the start of the tally."""
        return min(self.calls, SMALL_VOTE) if calls <= SMALL_VOTE else self.calls


def _trust(lost: Floats) -> float:
    return float(lost.sum() / (lost.sum() + CUT_QUESTIONS))


def _worth(credit: Floats, winner: Ints) -> Floats:
    """Each row's credit for its winning slot. No answer, like the scattered slot at the end, is worth nothing."""
    rows, slots = credit.shape
    return np.asarray(credit.take(np.arange(rows) * slots + np.where(winner < 0, slots - 1, winner)))
