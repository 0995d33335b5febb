"""The accuracy and cost of one model's single calls and votes, at any cap.

See "Pooling and calibration" in docs/forecasting.md.
"""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import RunningCounts, count_votes
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import NO_ANSWER, Floats, Ints, Probe
from thinkroom.forecast.simulate import SimulatedSamples, simulate
from thinkroom.forecast.tables import fit_rules

SMALL_VOTE = 9
"""The largest vote that is tried at every cap. Such votes need only the first calls counted, which saves time."""
CUT_QUESTIONS = 12.0
"""When this many probe questions lose their answer, their own outcomes weigh as much as the simulation's."""
_CACHED_COUNTS = 3
"""How many sets of running counts are kept. Each takes tens of megabytes, and a plan works through the caps in turn."""


@dataclass(frozen=True)
class VoteForecast:
    """The forecast of a single call or a vote. Each array has one mean for each probe question."""

    accuracy: float
    """The mean accuracy, pooled over questions and calibrated to the probe."""
    right: Floats
    """The accuracy without pooling, so that its spread shows how much another set of questions could differ."""
    calls: Floats
    """The calls that are made."""
    output: Floats
    """The output tokens of those calls together."""
    rounds: float
    """The mean number of batches of calls that must wait for one another."""


class VoteForecaster:
    """Forecasts for one model, from its probe. All are played on one simulation, so that they differ by little noise.

    Args:
        probe: The model's graded samples.
        calls: The most calls that any vote will make for a question.
        seed: The seed of the simulation.
    """

    def __init__(self, probe: Probe, calls: int, seed: int = 0) -> None:
        self.probe = probe
        self.calls = calls
        self.seed = seed
        self.sampled = int(np.median(probe.present.sum(1)))
        """The number of samples that a typical question has in the probe."""

        # The caches belong to the instance, so that they are freed with it.
        self.sampled_accuracy = cache(self._sampled_accuracy)
        """Given a cap, return the accuracy of the largest vote that the probe itself holds."""
        self._cached_counts = lru_cache(_CACHED_COUNTS)(self._count_votes)
        self._cached_call_tokens = cache(self._call_tokens)
        self._cached_offset = cache(self._calibration_offset)

    @cached_property
    def simulated(self) -> SimulatedSamples:
        """The simulation. It is made on first use, since single calls need none."""
        return simulate(self.probe, self.calls, np.random.default_rng(self.seed))

    def single(self, cap: int | None) -> VoteForecast:
        """Forecast one call, straight from the probe."""
        right = self.probe.accuracy(cap)
        return VoteForecast(float(right.mean()), right, np.ones(len(right)), self.probe.cost(cap), rounds=1.0)

    def vote(self, rule: StopRule, cap: int | None) -> VoteForecast:
        """Forecast a vote that stops by `rule`, with each reply cut at `cap` tokens."""
        if rule.calls == 1:
            return self.single(cap)
        simulated = self.simulated
        counts = self._counts(cap, rule.calls)
        calls, rounds = counts.play(rule)
        last_call = (calls - 1) * len(calls) + np.arange(len(calls))  # flat indices into calls by rows
        winner = counts.leader(rule.shortest_wins).take(last_call)

        answered = simulated.by_question(winner != NO_ANSWER)
        shrunk_accuracy = simulated.by_question(_chance_of(winner, simulated.shrunk_chance_right))
        accuracy = self._mean_accuracy(shrunk_accuracy, answered) + self._cached_offset(cap)

        # Simulated lengths decide how many calls' worth of tokens a vote takes. The probe sets what one call takes.
        mean_calls = simulated.by_question(calls)
        if calls.min() == calls.max():
            cost_in_calls = mean_calls
        else:
            spent = simulated.by_question(counts.spent.take(last_call))
            cost_in_calls = spent / (self._cached_call_tokens(cap) + TINY)
        return VoteForecast(
            accuracy=float(np.clip(accuracy, 0, answered.mean())),
            right=simulated.by_question(_chance_of(winner, simulated.own_chance_right)),
            calls=mean_calls,
            output=self.probe.cost(cap) * cost_in_calls,
            rounds=float(simulated.by_question(rounds).mean()),
        )

    def unanimous(self, calls: int, cap: int | None) -> tuple[Floats, Floats]:
        """Return each question's chance that so many calls all give one answer, and that all give the right one."""
        counts = self._counts(cap, calls)
        agreed = counts.lead[calls - 1] == calls
        right = _chance_of(counts.earliest_leader[calls - 1], self.simulated.own_chance_right)
        return self.simulated.by_question(agreed), self.simulated.by_question(right * agreed)

    def fitted_rules(self, cap: int | None, overhead: Floats, prices: Floats) -> dict[StopRule, float]:
        """Fit a stopping rule at each price, and return each distinct rule with its price.

        `overhead` is what a call of each question costs besides its output, such as its prompt, in output tokens.
        """
        simulated = self.simulated
        counts = self._counts(cap, self.calls)
        accuracy = _chance_of(counts.leader(simulated.shorter_is_commoner), simulated.shrunk_chance_right)
        draws = len(simulated.weight) // len(overhead)
        cost = np.diff(counts.spent, axis=0, prepend=0) + np.repeat(overhead, draws)
        return fit_rules(simulated, counts, accuracy, cost, prices)

    def _sampled_accuracy(self, cap: int | None) -> float:
        return self.vote(StopRule.at_lead(self.sampled, None), cap).accuracy

    def _counts(self, cap: int | None, calls: int) -> RunningCounts:
        """Return running counts of at least `calls` calls. Only two depths are used, so that votes share them."""
        if calls <= SMALL_VOTE:
            return self._cached_counts(cap, min(self.calls, SMALL_VOTE))
        return self._cached_counts(cap, self.calls)

    def _count_votes(self, cap: int | None, calls: int) -> RunningCounts:
        return count_votes(self.simulated, cap, calls)

    def _call_tokens(self, cap: int | None) -> Floats:
        """Return each question's mean output tokens for one simulated call."""
        return self.simulated.by_question(np.minimum(self.simulated.tokens, cap or np.inf).mean(0))

    def _mean_accuracy(self, shrunk_accuracy: Floats, answered: Floats) -> float:
        """Return the mean over questions of the shrunk accuracy, with what shrinking took from each one put back.

        Both arrays have one value for each question. A question that ends with no answer cannot be right, so it loses
        its residual too. When few questions do, which ones they are is mostly chance, and the residuals mostly stay.
        """
        unanswered = 1 - answered
        residual_kept = 1 - _credibility(unanswered) * unanswered
        return float((shrunk_accuracy + self.simulated.accuracy_residual * residual_kept).mean())

    def _calibration_offset(self, cap: int | None) -> float:
        """Return what to add to every vote's accuracy, so that a simulated single call is as accurate as the probe's.

        A cap that cuts few of the probe's samples says little about its own offset, which then leans on that of no cap.
        """
        simulated = self.simulated
        answers = np.where(simulated.tokens > (cap or np.inf), NO_ANSWER, simulated.answers)
        shrunk_accuracy = simulated.by_question(_chance_of(answers, simulated.shrunk_chance_right).mean(0))
        answered = simulated.by_question((answers != NO_ANSWER).mean(0))
        offset = float(self.probe.accuracy(cap).mean()) - self._mean_accuracy(shrunk_accuracy, answered)
        if cap is None:
            return offset
        uncapped_offset = self._cached_offset(None)
        cut_off = self.probe.mean(self.probe.tokens > cap)
        return uncapped_offset + _credibility(cut_off) * (offset - uncapped_offset)


def _credibility(lost: Floats) -> float:
    """Return how far, from 0 to 1, to go by the questions that lose answers. `lost` is the share that each loses."""
    return float(lost.sum() / (lost.sum() + CUT_QUESTIONS))


def _chance_of(answers: Ints, chance_right: Floats) -> Floats:
    """Look up each answer in `chance_right`, which is rows by slots. The last axis of `answers` is rows.

    NO_ANSWER is looked up in the scattered slot, whose chance is 0.
    """
    rows, slots = chance_right.shape
    slot = np.where(answers == NO_ANSWER, slots - 1, answers)
    return np.asarray(chance_right.take(np.arange(rows) * slots + slot))
