"""Agents that draft and revise under a window, played on simulated drafts with a fitted reviser."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from thinkroom.core.room import MESSAGE, MIN_ROOM
from thinkroom.forecast.habits import TAKING_HABITS, Habit, Situation
from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints
from thinkroom.forecast.result import Cost, ProbedVariant, Team
from thinkroom.forecast.revision import Reviser

ROWS = 4000
"""The plays of all questions together, which leave under a point of noise."""
LABEL_TOKENS = 6
"""What heads each message in a prompt, such as `Solver 1:`."""
_NEW_MISTAKES = (2**40, 2**60)
"""A range of answer codes so high and so wide that one drawn from it matches no other."""
_UNSEEN_MISTAKE = _NEW_MISTAKES[0] - 1
"""The code of a question's usual mistake where none of its simulated drafts is wrong."""
_CUT_OFF_LENGTH = 1.25
"""How long a draft that was cut off is taken to have wanted to be, as a multiple of the cap. It is a judgement."""


class Layout(NamedTuple):
    """What tells apart the candidates of one kind of reading."""

    agents: int
    passes: int
    """The calls that wait for one another, the drafts among them."""
    cap: int | None
    message_tokens: int


@dataclass(frozen=True)
class TrialRun:
    """One candidate, run from start to end on some of the probe's questions."""

    questions: Ints
    """Their rows in the probe."""
    right: Bools
    """Whether its final answer to each was right."""
    input_tokens: float | None = None
    """The mean for a question, where it is known."""
    output_tokens: float | None = None
    window: int | None = None
    """The window under which it ran."""


@dataclass(frozen=True)
class Reading:
    """What is known about one kind of reading."""

    reviser: Reviser = field(default_factory=Reviser)
    instructions: float = 40.0
    """Tokens that the strategy's template adds to the question. The default is about those of our own templates."""
    feedback: float | None = None
    """The length of a grader's feedback, where it was measured."""
    own_draft: bool = False
    """Whether a debater's prompt also holds its own last reply."""
    message_scale: float = 1.0
    """A reply's size as the gate counts it, over its output tokens. Hidden reasoning, for one, is never read."""
    padding: float = 0.0
    """What the gate's estimate adds to the size of the question, and so takes from the window."""
    billed_share: float = 1.0
    """The input tokens billed for each token of reading that is estimated here."""
    by_group: Mapping[int, Reviser] = field(default_factory=dict)
    """A reviser for each size of group that was measured. Where there are any, `in_group` picks `reviser` from them."""
    measured: frozenset[tuple[int, int]] = frozenset()
    """The agents and passes of each layout in which revisions were made."""
    trials: Mapping[Layout, TrialRun] = field(default_factory=dict)
    spreads: dict[Layout, float] = field(default_factory=dict, compare=False)
    """A cache of how far the reviser's fits differ on each layout's accuracy. That takes most of a forecast's time."""

    def in_group(self, agents: int) -> "Reading":
        """Return this with the reviser of the nearest measured size, or with a mix of those on both sides.

        Sizes are fitted apart, because what happens among eight agents need not happen among three.
        """
        if not self.by_group:
            return self
        sizes = sorted(self.by_group)
        below = max((size for size in sizes if size <= agents), default=sizes[0])
        above = min((size for size in sizes if size >= agents), default=sizes[-1])
        reviser = self.by_group[below]
        return replace(self, reviser=reviser if below == above else reviser.mixed_with(self.by_group[above]))


@dataclass(frozen=True)
class ReadingSetup:
    """What every strategy that reads is forecast from."""

    variants: Sequence[ProbedVariant]
    team: Team
    reading: Reading
    cap: int | None = None
    message_tokens: int = MESSAGE
    window: int | None = None
    seed: int = 0

    @property
    def usable_window(self) -> float:
        """The window as the gate will see it, or infinity where there is none."""
        return self.window - self.reading.padding if self.window else np.inf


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
        self._callers = {index: _SimulatedCaller(setup, index, draws, self._rng) for index in setup.team}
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
        return _by_question(values, self._questions)

    def tokens(self) -> Floats:
        """Return the tokens of all the calls played so far: a row of input and one of output, by question."""
        return np.asarray(np.sum([caller.tokens() for caller in self._callers.values()], 0))

    def cost(self, input_scale: float = 1.0, output_scale: float = 1.0) -> Cost:
        """Return the mean cost of all the calls played so far, with their tokens multiplied by these scales."""
        return sum((caller.cost(input_scale, output_scale) for caller in self._callers.values()), Cost())

    def _caller(self, agent: int) -> "_SimulatedCaller":
        team = self.setup.team
        return self._callers[team[agent % len(team)]]

    def _mistakes(self, usual: Ints) -> Ints:
        """Draw a wrong answer for each row: the usual one, so often that two agree as the model's errors do."""
        is_usual = self._rng.random(self.rows) < np.sqrt(self.setup.reading.reviser.errors_agree)
        return np.where(is_usual, usual, self._rng.integers(*_NEW_MISTAKES, self.rows))

    def _answers_by_habit(self, situation: Situation, afresh: Ints, mistake: Ints) -> Ints:
        """Draw a habit for each row, and return the answer that it leads to."""
        rng = self._rng
        rows = np.arange(self.rows)
        cumulative = (self._habits * situation.appeal).cumsum(0)
        habit = (rng.random(self.rows) * cumulative[-1] >= cumulative).sum(0)

        sources = situation.sources[np.minimum(habit, TAKING_HABITS - 1), :, rows]  # rows by answers
        taken = situation.answers[(sources * (1 + rng.random(sources.shape))).argmax(1), rows]
        by_habit = np.empty((len(Habit), self.rows), np.int64)
        by_habit[:TAKING_HABITS] = taken
        by_habit[Habit.AFRESH] = afresh
        by_habit[[Habit.INSIGHT, Habit.FIX]] = RIGHT
        by_habit[[Habit.BREAK, Habit.LAPSE, Habit.OVERLOAD]] = mistake
        by_habit[Habit.STRAY] = rng.integers(*_NEW_MISTAKES, self.rows)
        by_habit[Habit.SILENCE] = NO_ANSWER
        return np.asarray(by_habit[habit, rows])

    def _corrected(self, answers: Ints, own: Ints, mistake: Ints) -> Ints:
        """Return the answers with as many changed as it takes to match the observed fixes and breaks."""
        correction = self.setup.reading.reviser.corrections[self._fit_of_row, (own == RIGHT).astype(int)]
        uniform = self._rng.random(self.rows)
        made_right = uniform < correction
        made_wrong = (uniform < -correction) & (answers == RIGHT)
        return np.select([made_right, made_wrong], [RIGHT, mistake], default=answers)


class _SimulatedCaller:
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
        simulated_length = _by_question(self._tokens.mean(0), self._questions)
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
        read = self._calls * self._prompt + self._read * self._billed_share * self._prompt.any()
        return _by_question(read, self._questions), _by_question(self._written, self._questions)

    def cost(self, input_scale: float, output_scale: float) -> Cost:
        """Return the mean cost of its calls, with their tokens multiplied by these scales."""
        calls = _by_question(self._calls, self._questions)
        read, written = self.tokens()
        besides_question = read * input_scale - calls * self.variant.prompt_tokens
        return self.variant.cost(calls, written * output_scale, besides_question)


def _by_question(values: Floats, questions: int) -> Floats:
    return np.asarray(values.reshape(questions, -1).mean(1))
