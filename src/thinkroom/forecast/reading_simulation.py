"""Agents that draft and revise under a window, played on simulated drafts with a fitted reviser."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from thinkroom.core.room import MESSAGE, MIN_ROOM
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints
from thinkroom.forecast.result import Cost, ProbedVariant, Team
from thinkroom.forecast.revision import AFRESH, COPY, FOLLOW, INSIGHT, LAPSE, RECOGNISE, SILENCE, Reviser

ROWS = 4000
"""The plays of all questions together, which leave under a point of noise."""
FEWEST_DRAWS = 8
"""The plays that each question gets however large the probe is."""
LABEL_TOKENS = 6
"""What heads each message in a prompt, such as `Solver 1:`."""
_NEW_MISTAKES = (2**40, 2**60)
"""A range of answer codes so high and so wide that one drawn from it matches no other."""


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
    """Plays a strategy's calls, one at a time for all rows at once. Agents are numbered, and take the team in turn."""

    def __init__(self, setup: ReadingSetup) -> None:
        self.setup = setup
        self._rng = np.random.default_rng(setup.seed)
        self._questions = len(setup.variants[0].probe)
        draws = max(FEWEST_DRAWS, ROWS // self._questions)
        self.rows = draws * self._questions
        self._callers = {index: _SimulatedCaller(setup, index, draws, self._rng) for index in setup.team}

    def drafts(self, agents: int) -> Replies:
        """Return a first draft by each of so many agents."""
        drafts = []
        for agent in range(agents):
            answers, tokens, finished = self._caller(agent).call()
            drafts.append(Replies(np.where(finished, answers, NO_ANSWER)[None], tokens[None], answers[None]))
        return Replies.joined(drafts)

    def feedback(self, agent: int, read: Floats) -> Floats:
        """Return the tokens of an agent's comments on messages of this size, by row."""
        caller = self._caller(agent)
        reading = self.setup.reading
        stretch = reading.feedback / caller.variant.probe.cost().mean() if reading.feedback else 1.0
        _, tokens, _ = caller.call(read + reading.instructions, stretch)
        return tokens

    def revise(self, agent: int, read: Ints, size: Floats) -> Replies:
        """Return an agent's revision after it reads these answers, messages by rows, which take `size` tokens."""
        reading = self.setup.reading
        afresh, tokens, finished = self._caller(agent).call(size + reading.instructions, reading.reviser.stretch)
        answers = self._answers_by_habit(afresh, read)
        return Replies(np.where(finished, answers, NO_ANSWER)[None], tokens[None], answers[None])

    def message_sizes(self, tokens: Floats) -> Floats:
        """Return the room that replies of these lengths take in another call's prompt."""
        shown = np.minimum(tokens * self.setup.reading.message_scale, self.setup.message_tokens)
        return np.asarray(shown + LABEL_TOKENS * (tokens > 0))

    def by_question(self, values: Floats) -> Floats:
        """Return each question's mean over its rows."""
        return _by_question(values, self._questions)

    def cost(self) -> Cost:
        """Return the mean cost of all the calls played so far."""
        return sum((caller.cost(self.setup.reading.billed_share) for caller in self._callers.values()), Cost())

    def _caller(self, agent: int) -> "_SimulatedCaller":
        team = self.setup.team
        return self._callers[team[agent % len(team)]]

    def _answers_by_habit(self, afresh: Ints, read: Ints) -> Ints:
        """Draw a habit for each row, and return the answer that it leads to."""
        rng = self._rng
        rows = np.arange(self.rows)
        stated = read != NO_ANSWER
        commonest = picked = afresh
        if len(read):
            tie_breaks = rng.random(read.shape)
            commonest = read[((votes_for_each(read) + tie_breaks) * stated).argmax(0), rows]
            picked = read[((1 + tie_breaks) * stated).argmax(0), rows]
        by_habit: dict[int, Ints | int] = {
            AFRESH: afresh,
            FOLLOW: np.where(stated.any(0), commonest, afresh),
            COPY: np.where(stated.any(0), picked, afresh),
            RECOGNISE: np.where((read == RIGHT).any(0), RIGHT, afresh),
            INSIGHT: RIGHT,
            LAPSE: rng.integers(*_NEW_MISTAKES, self.rows),
            SILENCE: NO_ANSWER,
        }
        habits = rng.choice(len(by_habit), self.rows, p=self.setup.reading.reviser.habits)
        return np.asarray(np.select([habits == habit for habit in by_habit], list(by_habit.values())))


class _SimulatedCaller:
    """One variant's simulated replies, and the bill that they run up. Arrays have one value for each row."""

    def __init__(self, setup: ReadingSetup, index: int, draws: int, rng: np.random.Generator) -> None:
        self.variant = variant = setup.variants[index]
        self._questions = len(variant.probe)
        self._window = setup.usable_window
        self._cap = setup.cap or variant.cap or np.inf
        self._answers, self._tokens = variant.votes.simulated.coded(draws, index, rng)
        # Simulated lengths decide what is cut off. The probe's own lengths set what a call costs.
        simulated_length = _by_question(self._tokens.mean(0), self._questions)
        self._billed_per_token = np.repeat(variant.probe.cost() / simulated_length, draws)
        self._prompt = np.repeat(variant.prompt_tokens, draws)
        self._samples_used = 0
        self._calls, self._read, self._written = np.zeros((3, len(self._prompt)))

    def call(self, reading: Floats | float = 0.0, stretch: float = 1.0) -> tuple[Ints, Floats, Bools]:
        """Return what the variant would answer alone, the tokens that it writes, and whether it finishes."""
        sample = self._samples_used % len(self._answers)
        self._samples_used += 1
        room = self._window - self._prompt - reading
        sent = room >= min(self._cap, MIN_ROOM)
        wanted = self._tokens[sample] * stretch
        tokens = np.minimum(wanted, np.minimum(room, self._cap)) * sent
        self._calls += sent
        self._read += reading * sent
        self._written += tokens * self._billed_per_token
        return self._answers[sample], tokens, sent & (tokens == wanted)

    def cost(self, billed_share: float) -> Cost:
        """Return the mean cost of its calls. Reading is left out where the plan counts output alone."""
        calls = _by_question(self._calls, self._questions)
        written = _by_question(self._written, self._questions)
        if not self.variant.prompt_tokens.any():
            return self.variant.cost(calls, written)
        return self.variant.cost(calls, written, _by_question(self._read, self._questions) * billed_share)


def votes_for_each(answers: Ints) -> Ints:
    """Return, for each of the answers (agents by rows), how many agents in its row gave it."""
    return np.asarray((answers[:, None] == answers[None]).sum(1) * (answers != NO_ANSWER))


def _by_question(values: Floats, questions: int) -> Floats:
    return np.asarray(values.reshape(questions, -1).mean(1))
