"""Agents that draft and revise under a window, played on simulated drafts with a fitted reviser."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thinkroom.forecast.habits import TAKING_HABITS, Habit, Situation
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Ints
from thinkroom.forecast.reading_setup import ReadingSetup
from thinkroom.forecast.result import Cost
from thinkroom.forecast.simulated_caller import NEW_MISTAKES, SimulatedCaller, mean_by_question

ROWS = 4000
"""The plays of all questions together, which leave under a point of noise."""
LABEL_TOKENS = 6
"""What heads each message in a prompt, such as `Solver 1:`."""


class Replies(NamedTuple):
    """Simulated replies. Each array is agents by rows, and a row is one play of one question."""

    answers: Ints
    tokens: Floats
    answers_with_room: Ints
    """What the answers would have been if no reply had been cut off."""

    @classmethod
    def joined(cls, parts: Sequence["Replies"]) -> "Replies":
        """Return the replies of several agents as one."""
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


class ReadingSimulation:
    """Plays a strategy's calls, one at a time for all rows at once. Agents are numbered, and take the team in turn.

    Args:
        setup: What to play it on. The rows take the reviser's fits in turn.
        rows: About how many plays to make in all.
        probes_drafts: Whether the agents start from the probe's own samples, as far as those go, as a trial does.
    """

    def __init__(self, setup: ReadingSetup, rows: int = ROWS, probes_drafts: bool = False) -> None:
        self.setup = setup
        self._rng = np.random.default_rng(setup.seed)
        self._questions = len(setup.variants[0].probe)
        self._probes_drafts = probes_drafts
        draws = math.ceil(rows / self._questions)
        self.rows = draws * self._questions
        self._callers = {index: SimulatedCaller(setup, index, draws, self._rng) for index in setup.team}
        reviser = setup.reading.reviser
        self._fit_of_row = np.arange(self.rows) % len(reviser.habits)
        self._habits = reviser.habits[self._fit_of_row].T

    def drafts(self, agents: int) -> Replies:
        """Return a first draft by each of so many agents."""
        drafts = []
        for agent in range(agents):
            caller = self._caller(agent)
            if self._probes_drafts:
                caller.take_next_from_probe()
            answers, tokens, finished = caller.call()
            drafts.append(Replies(np.where(finished, answers, NO_ANSWER)[None], tokens[None], answers[None]))
        return Replies.joined(drafts)

    def feedback(self, agent: int, read: Floats) -> Floats:
        """Return the tokens of an agent's comments on messages of this size, by row."""
        caller = self._caller(agent)
        reading = self.setup.reading
        stretch = reading.feedback / caller.variant.probe.cost().mean() if reading.feedback else 1.0
        _, tokens, _ = caller.call(read + reading.instructions, stretch)
        return tokens

    def revise(self, agent: int, own: Ints, read: Ints, size: Floats) -> Replies:
        """Return an agent's revision of its `own` answer. `read` is messages by rows, and takes `size` tokens."""
        reading = self.setup.reading
        caller = self._caller(agent)
        afresh, tokens, finished = caller.call(size + reading.instructions, reading.reviser.stretch)
        mistake = self._mistakes(caller.usual_mistake)
        answers = self._answers_by_habit(Situation(own, read), afresh, mistake)
        answers = self._corrected(answers, own, mistake)
        return Replies(np.where(finished, answers, NO_ANSWER)[None], tokens[None], answers[None])

    def message_sizes(self, tokens: Floats) -> Floats:
        """Return the room that replies of these lengths take in another call's prompt."""
        shown = np.minimum(tokens * self.setup.reading.message_scale, self.setup.message_tokens)
        return np.asarray(shown + LABEL_TOKENS * (tokens > 0))

    def by_question(self, values: Floats) -> Floats:
        """Return each question's mean over its rows."""
        return mean_by_question(values, self._questions)

    def tokens(self) -> Floats:
        """Return the tokens of all the calls played so far: a row of input and one of output, by question."""
        return np.asarray(np.sum([caller.tokens() for caller in self._callers.values()], 0))

    def cost(self, input_scale: float = 1.0, output_scale: float = 1.0) -> Cost:
        """Return the mean cost of all the calls played so far, with their tokens multiplied by these scales."""
        return sum((caller.cost(input_scale, output_scale) for caller in self._callers.values()), Cost())

    def _caller(self, agent: int) -> SimulatedCaller:
        team = self.setup.team
        return self._callers[team[agent % len(team)]]

    def _mistakes(self, usual: Ints) -> Ints:
        """Draw a wrong answer for each row: the usual one, so often that two agree as the model's errors do."""
        is_usual = self._rng.random(self.rows) < np.sqrt(self.setup.reading.reviser.errors_agree)
        return np.where(is_usual, usual, self._rng.integers(*NEW_MISTAKES, self.rows))

    def _answers_by_habit(self, situation: Situation, afresh: Ints, mistake: Ints) -> Ints:
        """Draw a habit for each row, and return the answer that it leads to."""
        rng = self._rng
        rows = np.arange(self.rows)
        # Each row takes the first habit at which the running total of the chances passes a uniform draw.
        running_total = (self._habits * situation.appeal).cumsum(0)
        uniform = rng.random(self.rows) * running_total[-1]
        habit = (uniform >= running_total).sum(0)

        # The first habits take an answer that was read. For the others, what is taken here goes unused.
        taking_habit = np.minimum(habit, TAKING_HABITS - 1)
        may_take = situation.sources[taking_habit, :, rows]  # rows by answers
        lots = may_take * (1 + rng.random(may_take.shape))  # the highest lot is a random one of those allowed
        taken = situation.answers[lots.argmax(1), rows]

        by_habit = np.empty((len(Habit), self.rows), np.int64)
        by_habit[:TAKING_HABITS] = taken
        by_habit[Habit.AFRESH] = afresh
        by_habit[[Habit.INSIGHT, Habit.FIX]] = RIGHT
        by_habit[[Habit.BREAK, Habit.LAPSE, Habit.OVERLOAD]] = mistake
        by_habit[Habit.STRAY] = rng.integers(*NEW_MISTAKES, self.rows)
        by_habit[Habit.SILENCE] = NO_ANSWER
        return np.asarray(by_habit[habit, rows])

    def _corrected(self, answers: Ints, own: Ints, mistake: Ints) -> Ints:
        """Return the answers with as many changed as it takes to match the observed fixes and breaks."""
        correction = self.setup.reading.reviser.corrections[self._fit_of_row, (own == RIGHT).astype(int)]
        uniform = self._rng.random(self.rows)
        made_right = uniform < correction
        made_wrong = (uniform < -correction) & (answers == RIGHT)
        return np.select([made_right, made_wrong], [RIGHT, mistake], default=answers)
