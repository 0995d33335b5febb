"""The accuracy and cost of one model's single calls and votes, at any cap.

See "Pooling and calibration" in docs/forecasting.md.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import RunningCounts, count_calls, count_votes
from thinkroom.forecast.gain_check import GainCheck
from thinkroom.forecast.model_error import NO_ERROR, UNSHRINK, ModelError, error_from_questions
from thinkroom.forecast.posterior import EPSILON, TINY
from thinkroom.forecast.probe import ABSENT, NO_ANSWER, Floats, Ints, Probe
from thinkroom.forecast.replay import ProbeReplay, shuffled_samples
from thinkroom.forecast.simulate import SimulatedSamples, chance_of, mean_chance_of, simulate
from thinkroom.forecast.tables import fit_rules

SMALL_VOTE = 9
"""The largest vote that is tried at every cap. Such votes need only the first calls counted, which saves time."""
CUT_QUESTIONS = 12.0
"""When this many probe questions lose their answer, their own outcomes weigh as much as the simulation's."""
PLAY_NOISE = 1.0
"""A play corrects the simulation only where they differ by more than this many of its standard errors."""
_CACHED_COUNTS = 3
"""How many sets of running counts are kept. Each takes several megabytes, and a plan works through the caps in turn."""
_CACHED_VOTES = 8
"""How many uncapped votes are kept. Each has several values for every question, and is asked for again only soon."""


@dataclass(frozen=True)
class Played:
    """How a vote did on the probe's real samples, with no cap but the probe's."""

    calls: int
    """The most calls that the samples allowed it."""
    gains: Floats
    """Its accuracy less that of one call, on each question that could be played."""
    accuracy_correction: float = 0.0
    calls_correction: float = 0.0
    rounds_correction: float = 0.0
    output_correction: float = 0.0
    """These four are added to the simulation's accuracy, calls, rounds and output. The last is counted in calls."""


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
    rounds: Floats
    """The batches of calls that must wait for one another."""
    reach: float = 1.0
    """The size of the fixed vote that settles doubtful questions as often."""
    model_error: ModelError = NO_ERROR
    unsupported: float = 0.0
    """The part of the accuracy that could be taken away, and the probe would have nothing against it."""
    played: Played | None = None


@dataclass(frozen=True)
class DrawnVotes:
    """Equally likely votes, the same number for each question, on which any rule can be played."""

    counts: RunningCounts
    credit: Callable[[Ints, bool], Floats]
    """It gives what each row's answer is worth, from the row's calls and whether a tie goes to the shortest."""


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

        # The caches belong to the instance, so that they are freed with it.
        self._cached_counts = lru_cache(_CACHED_COUNTS)(self._count_votes)
        self._cached_call_tokens = cache(self._call_tokens)
        self._cached_play = cache(self._play)
        self._cached_uncapped = lru_cache(_CACHED_VOTES)(partial(self._simulated_vote, cap=None))
        self._cached_offset = cache(self._calibration_offset)

    @cached_property
    def simulated(self) -> SimulatedSamples:
        """The simulation. It is made on first use, since single calls need none."""
        return simulate(self.probe, self.calls, np.random.default_rng(self.seed))

    @cached_property
    def check(self) -> GainCheck:
        """The simulation's gains, set against all that the probe allows."""
        return GainCheck(self.probe, self.simulated)

    @cached_property
    def replay(self) -> ProbeReplay:
        """The real samples, on which the simulation is checked."""
        return ProbeReplay(self.probe, self.calls, np.random.default_rng(self.seed))

    def single(self, cap: int | None) -> VoteForecast:
        """Forecast one call, straight from the probe."""
        right = self.probe.accuracy(cap)
        one = np.ones(len(right))
        return VoteForecast(float(right.mean()), right, calls=one, output=self.probe.cost(cap), rounds=one)

    def vote(self, rule: StopRule, cap: int | None) -> VoteForecast:
        """Forecast a vote that stops by `rule`, with each reply cut at `cap` tokens."""
        if rule.calls == 1:
            return self.single(cap)
        shortened = self.replay.shortened(rule)
        is_played_whole = cap is None and rule == shortened
        vote = self._cached_uncapped(rule) if is_played_whole else self._simulated_vote(rule, cap)
        if shortened.calls == 1:
            return vote
        played, uncapped_accuracy = self._cached_play(shortened)
        # A cap takes the correction away with the answers, and a vote that always makes every call needs none in cost.
        kept = min(1.0, vote.accuracy / (uncapped_accuracy + EPSILON))
        stops_early = rule.next_batch(0, 0) < rule.calls
        more_calls = played.calls_correction if stops_early else 0.0
        more_output = played.output_correction if stops_early else 0.0
        more_rounds = played.rounds_correction if stops_early else 0.0
        calls = np.clip(vote.calls + more_calls, 1, rule.calls)
        output_in_calls = vote.output.mean() / (self.probe.cost(cap).mean() + TINY)
        gaps = UNSHRINK * (vote.right - self.probe.accuracy())
        correction = kept * played.accuracy_correction
        return replace(
            vote,
            model_error=vote.model_error.reaching_back(correction, error_from_questions(gaps)),
            accuracy=float(np.clip(vote.accuracy + correction, 0, 1)),
            unsupported=vote.unsupported + max(0.0, correction),
            calls=calls,
            rounds=np.clip(vote.rounds + more_rounds, 1, calls),
            output=vote.output * (1 + more_output / (output_in_calls + TINY)),
            played=played,
        )

    def _play(self, rule: StopRule) -> tuple[Played, float]:
        """Return how a rule did on the real samples, set against the simulation, and its simulated accuracy."""
        playable = self.replay.playable
        real = self.replay.play(rule)
        expected = self._cached_uncapped(rule)
        gains = real.right - self.probe.accuracy()[playable]
        pooling = expected.accuracy - expected.right.mean()
        surprise = float((real.right - expected.right[playable]).mean() - pooling)
        # Only the part of the surprise that stands out from the noise is believed: the positive-part James-Stein rule.
        noise = PLAY_NOISE * error_from_questions(gains)
        believed = max(0.0, 1 - noise**2 / (surprise**2 + TINY))
        one_call = self.probe.cost()[playable].mean() + TINY
        played = Played(
            calls=rule.calls,
            gains=gains,
            accuracy_correction=believed * surprise,
            calls_correction=float((real.calls - expected.calls[playable]).mean()),
            rounds_correction=float((real.rounds - expected.rounds[playable]).mean()),
            output_correction=float((real.output - expected.output[playable]).mean() / one_call),
        )
        return played, expected.accuracy

    def _simulated_vote(self, rule: StopRule, cap: int | None) -> VoteForecast:
        """Forecast a vote from the simulation, kept within what the probe allows."""
        simulated = self.simulated
        counts = self._counts(cap, rule.calls)
        calls, rounds = counts.play(rule)
        last_call = (calls - 1) * len(calls) + np.arange(len(calls))  # flat indices into calls by rows
        winner = counts.leader(rule.shortest_wins).take(last_call)

        answered = simulated.by_question(winner != NO_ANSWER)
        shrunk_accuracy = simulated.by_question(chance_of(winner, simulated.shrunk_chance_right))
        accuracy = self._mean_accuracy(shrunk_accuracy, answered) + self._cached_offset(cap)
        checked = self.check.of(winner, rule.calls)

        # Simulated lengths decide how many calls' worth of tokens a vote takes. The probe sets what one call takes.
        mean_calls = simulated.by_question(calls)
        if calls.min() == calls.max():
            cost_in_calls = mean_calls
        else:
            spent = simulated.by_question(counts.spent.take(last_call))
            cost_in_calls = spent / (self._cached_call_tokens(cap) + TINY)
        return VoteForecast(
            accuracy=float(np.clip(accuracy + checked.correction, 0, answered.mean())),
            right=simulated.by_question(chance_of(winner, simulated.own_chance_right)) + self.check.later_samples,
            reach=checked.reach,
            unsupported=checked.unsupported,
            model_error=checked.model_error,
            calls=mean_calls,
            output=self.probe.cost(cap) * cost_in_calls,
            rounds=simulated.by_question(rounds),
        )

    def unanimous(self, calls: int, cap: int | None) -> tuple[Floats, Floats]:
        """Return each question's chance that so many calls all give one answer, and that all give the right one."""
        counts = self._counts(cap, calls)
        agreed = counts.lead[calls - 1] == calls
        right = chance_of(counts.earliest_leader[calls - 1], self.simulated.own_chance_right)
        return self.simulated.by_question(agreed), self.simulated.by_question(right * agreed)

    def draw(self, draws: int, calls: int, cap: int | None, rng: np.random.Generator) -> DrawnVotes:
        """Return so many votes of each question. Each takes the real samples first, and simulated ones after those."""
        simulated = self.simulated
        rows = simulated.resampled_rows(draws, rng)
        answers = simulated.answers[:calls].take(rows, axis=1)
        tokens = simulated.tokens[:calls].take(rows, axis=1)
        if not self.probe.rights_differ:  # else a right sample's code does not say which slot is its own
            questions = np.arange(len(self.probe)).repeat(draws)[:, None]
            order = shuffled_samples(self.probe.present.repeat(draws, axis=0), self.probe.common_samples, rng)[
                :, :calls
            ]
            codes = self.probe.answers[questions, order].T
            real = slice(len(codes))
            answers[real] = np.where(codes == ABSENT, answers[real], simulated.slots_of(codes, questions[:, 0]))
            tokens[real] = np.where(codes == ABSENT, tokens[real], self.probe.tokens[questions, order].T)
        counts = count_calls(answers, tokens, simulated.scattered_slot, cap)
        chance_right = np.asfortranarray(simulated.own_chance_right[rows])

        def credit(made: Ints, shortest_wins: bool) -> Floats:
            winner = counts.leader(shortest_wins)[made - 1, np.arange(len(rows))]
            return chance_of(winner, chance_right)

        return DrawnVotes(counts, credit)

    def fitted_rules(self, cap: int | None, overhead: Floats, prices: Floats) -> dict[StopRule, float]:
        """Fit a stopping rule at each price, and return each distinct rule with its price.

        `overhead` is what a call of each question costs besides its output, such as its prompt, in output tokens.
        """
        simulated = self.simulated
        counts = self._counts(cap, self.calls)
        accuracy = np.empty(counts.spent.shape)
        for call, leader in enumerate(counts.leader(simulated.shorter_is_commoner)):
            accuracy[call] = chance_of(leader, simulated.shrunk_chance_right)
        cost = counts.spent + simulated.by_row(overhead)
        cost[1:] -= counts.spent[:-1]
        return fit_rules(simulated, counts, accuracy, cost, prices)

    def forget_counts(self) -> None:
        """Free the running counts, which are the largest arrays. They are counted again if a vote needs them."""
        self._cached_counts.cache_clear()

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
        shrunk_accuracy = simulated.by_question(mean_chance_of(answers, simulated.shrunk_chance_right))
        answered = simulated.by_question((answers != NO_ANSWER).sum(0, dtype=np.int16) / len(answers))
        offset = float(self.probe.accuracy(cap).mean()) - self._mean_accuracy(shrunk_accuracy, answered)
        if cap is None:
            return offset
        uncapped_offset = self._cached_offset(None)
        cut_off = self.probe.mean(self.probe.tokens > cap)
        return uncapped_offset + _credibility(cut_off) * (offset - uncapped_offset)


def _credibility(lost: Floats) -> float:
    """Return how far, from 0 to 1, to go by the questions that lose answers. `lost` is the share that each loses."""
    return float(lost.sum() / (lost.sum() + CUT_QUESTIONS))
