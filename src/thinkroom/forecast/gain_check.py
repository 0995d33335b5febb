"""The simulation's gains from voting, set against all that the probe allows.

See "Checking the simulation" in docs/forecasting.md.
"""

from typing import NamedTuple

import numpy as np

from thinkroom.core.shares import Z
from thinkroom.forecast.counting import count_calls
from thinkroom.forecast.gain_range import fit_gain_range
from thinkroom.forecast.model_error import UNSHRINK, ModelError, error_from_questions
from thinkroom.forecast.posterior import EPSILON, TINY
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Probe, SmallInts
from thinkroom.forecast.simulate import SimulatedSamples, chance_of, mean_chance_of

NO_GAIN = 2
"""The largest vote that can gain nothing over one answer: where two answers differ, either is as likely to win."""
LIKENESS = 0.06
"""Each bound is moved out by this share of itself, as a rule is only like a fixed vote, and a question like a kind."""


class CheckedGain(NamedTuple):
    """What the check makes of one vote."""

    reach: float
    """The size of the fixed vote that settles doubtful questions as often."""
    correction: float
    """What to add to the simulation's accuracy."""
    model_error: ModelError
    unsupported: float
    """The part of the gain that could be taken away, and the probe would have nothing against it."""


class GainCheck:
    """Compares the two for fixed votes in which every call answers. Any other vote is like one of those."""

    def __init__(self, probe: Probe, simulated: SimulatedSamples) -> None:
        self._simulated = simulated
        answers = simulated.stated_answers
        leaders = count_calls(answers, simulated.tokens, simulated.scattered_slot, cap=None).earliest_leader
        self._doubtful = simulated.weight * (answers != simulated.commonest).mean(0)
        """Each row's weight, times how often its answers stray from the commonest."""
        self._settled = np.maximum.accumulate((leaders == simulated.commonest) @ self._doubtful)
        """By a fixed vote's size, the weight of those on which it finds the commonest answer."""

        behind_rows = probe.only(simulated.stand_ins.chosen[simulated.stand_ins.of_question])
        right = (behind_rows.answers == RIGHT).sum(1)
        stated = (behind_rows.answers > NO_ANSWER).sum(1)
        self.later_samples = probe.accuracy() - right / behind_rows.present.sum(1)
        """Each question's accuracy on its first samples, less that on all the samples behind its rows. A single call is
        forecast from the former and a vote from the latter, so this is added to the vote's to keep their difference
        free of that noise."""

        def mean_where_stated(chances: Floats) -> Floats:
            return np.where(stated > 0, simulated.by_question(chances), 0.0)

        allowed = fit_gain_range(probe, len(answers))
        sizes = allowed.sizes.astype(int)
        one_answer = mean_where_stated(mean_chance_of(answers, simulated.shrunk_chance_right)).mean()
        gains = np.zeros(len(sizes))
        noise = np.zeros(len(sizes))
        for index, winner in enumerate(leaders[sizes - 1]):
            gains[index] = mean_where_stated(chance_of(winner, simulated.shrunk_chance_right)).mean() - one_answer
            gaps = mean_where_stated(chance_of(winner, simulated.own_chance_right)) - right / np.maximum(stated, 1)
            noise[index] = error_from_questions(UNSHRINK * gaps)

        corrected = np.clip(gains, allowed.likely_lowest, allowed.likely_highest)
        self._sizes = allowed.sizes
        self._corrections = corrected - gains
        self._unsupported = corrected - allowed.likely_lowest
        self._below = _beyond(corrected - allowed.lowest + LIKENESS * abs(allowed.lowest), noise)
        self._above = _beyond(allowed.highest - corrected + LIKENESS * abs(allowed.highest), noise)

    def of(self, winners: SmallInts, most_calls: int) -> CheckedGain:
        """Check a vote of at most so many calls, from the slot that wins it in each row."""
        answered = self._doubtful @ (winners != NO_ANSWER) / (self._doubtful.sum() + TINY)
        settled = self._doubtful @ (winners == self._simulated.commonest) / (answered + EPSILON)
        reach = float(np.interp(settled, self._settled[:most_calls], np.arange(1, most_calls + 1)))

        def at_reach(by_size: Floats) -> float:
            """Interpolate, and leave out the doubtful questions that the vote does not answer at all."""
            larger = self._sizes > NO_GAIN
            sizes = np.append(NO_GAIN, self._sizes[larger])
            return float(answered * np.interp(np.log(reach), np.log(sizes), np.append(0, by_size[larger])))

        error = ModelError(at_reach(self._below), at_reach(self._above))
        return CheckedGain(reach, at_reach(self._corrections), error, at_reach(self._unsupported))


def _beyond(half_widths: Floats, noise: Floats) -> Floats:
    """Return the standard errors that make intervals of these half widths, together with those of `noise`."""
    return np.sqrt(np.maximum((np.maximum(half_widths, 0) / Z) ** 2 - noise**2, 0))
