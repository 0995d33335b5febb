"""One variant's calls in a simulation of reading."""

import numpy as np

from thinkroom.core.room import MIN_ROOM
from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints
from thinkroom.forecast.reading_setup import ReadingSetup
from thinkroom.forecast.result import Cost

NEW_MISTAKES = (2**40, 2**60)
"""A range of answer codes so high and so wide that one drawn from it matches no other."""
_UNSEEN_MISTAKE = NEW_MISTAKES[0] - 1
"""The code of a question's usual mistake where none of its simulated drafts is wrong."""
_CUT_OFF_LENGTH = 1.25
"""How long a draft that was cut off is taken to have wanted to be, as a multiple of the cap. It is a judgement."""


class SimulatedCaller:
    """One variant's simulated replies, and the bill that they run up. Arrays have one value for each row."""

    def __init__(self, setup: ReadingSetup, index: int, draws: int, rng: np.random.Generator) -> None:
        self.variant = variant = setup.variants[index]
        self._questions = len(variant.probe)
        self._draws = draws
        self._billed_share = setup.reading.billed_share
        self._window = setup.usable_window
        self._cap = setup.cap or variant.cap or np.inf
        self._answers, self._tokens = variant.votes.simulated.coded(draws, index, rng)
        # Simulated lengths decide what is cut off. The probe's own lengths set what a call costs.
        simulated_length = mean_by_question(self._tokens.mean(0), self._questions)
        self._billed_per_token = np.repeat(variant.probe.cost() / (simulated_length + EPSILON), draws)
        self._prompt = np.repeat(variant.prompt_tokens, draws)
        self._samples_used = 0
        self._calls, self._read, self._written = np.zeros((3, len(self._prompt)))
        is_wrong = self._answers > RIGHT
        first_wrong = self._answers[is_wrong.argmax(0), np.arange(len(self._prompt))]
        self.usual_mistake = np.where(is_wrong.any(0), first_wrong, _UNSEEN_MISTAKE)
        """A wrong answer that the variant tends to give."""

    def take_next_from_probe(self) -> None:
        """Make the next call give the probe's sample of the same number, on the questions that have one."""
        probe = self.variant.probe
        sample = self._samples_used
        if sample >= min(probe.answers.shape[1], len(self._answers)):
            return
        present = np.repeat(probe.present[:, sample], self._draws)
        self._answers[sample, present] = np.repeat(probe.answers[:, sample], self._draws)[present]
        self._tokens[sample, present] = np.repeat(probe.tokens[:, sample], self._draws)[present]

    def call(self, reading: Floats | float = 0.0, stretch: float = 1.0) -> tuple[Ints, Floats, Bools]:
        """Return what the variant would answer alone, the tokens that it writes, and whether it finishes."""
        sample = self._samples_used % len(self._answers)
        self._samples_used += 1
        room = self._window - self._prompt - reading
        sent = room >= min(self._cap, MIN_ROOM)
        limit = np.minimum(room, self._cap)
        wanted = self._tokens[sample] * stretch
        tokens = np.minimum(wanted, limit) * sent
        self._calls += sent
        self._read += reading * sent
        self._written += tokens * self._billed_per_token
        was_cut_off = (self._answers[sample] == NO_ANSWER) & (self._tokens[sample] >= (self.variant.cap or np.inf))
        needed = np.where(was_cut_off, wanted * _CUT_OFF_LENGTH, wanted)
        return self._answers[sample], tokens, sent & (needed <= limit)

    def tokens(self) -> tuple[Floats, Floats]:
        """Return each question's mean input and output tokens. There is no input where the plan counts output alone."""
        counts_input = self._prompt.any()
        messages = self._read * self._billed_share if counts_input else 0.0
        read = self._calls * self._prompt + messages
        return mean_by_question(read, self._questions), mean_by_question(self._written, self._questions)

    def cost(self, input_scale: float, output_scale: float) -> Cost:
        """Return the mean cost of its calls, with their tokens multiplied by these scales."""
        calls = mean_by_question(self._calls, self._questions)
        read, written = self.tokens()
        besides_question = read * input_scale - calls * self.variant.prompt_tokens
        return self.variant.cost(calls, written * output_scale, besides_question)


def mean_by_question(values: Floats, questions: int) -> Floats:
    """Return each question's mean over its rows, which lie next to one another."""
    return np.asarray(values.reshape(questions, -1).mean(1))
