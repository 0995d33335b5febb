"""Debate, refinement and verification under a window, played on simulated drafts with a fitted reviser."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from thinkroom.core.room import MIN_ROOM
from thinkroom.core.spec import Spec
from thinkroom.forecast.option import Arm, Cost, Option
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints
from thinkroom.forecast.revision import AFRESH, COPY, FOLLOW, INSIGHT, LAPSE, RECOGNISE, SILENCE, Reviser
from thinkroom.forecast.voting import vote_option

ROWS = 4000
LABEL = 6
"""Tokens that head each message in a prompt."""
PROOF = 1.64
"""A gain from reading counts only as far as it stands out from this many standard errors."""


@dataclass(frozen=True)
class Reading:
    """What is known about one kind of reading."""

    reviser: Reviser = field(default_factory=Reviser)
    instructions: float = 40.0
    """Tokens that the strategy's template adds to the question."""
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


class _Seat:
    """One model's simulated replies, and the bill that they run up. Arrays are by row."""

    def __init__(self, arm: Arm, index: int, spec: Spec, window: float | None, rng: np.random.Generator) -> None:
        draws = max(8, ROWS // len(arm.prompt))
        self.arm, self.window, self.cap = arm, window or np.inf, spec.cap or arm.cap or np.inf
        self._answers, self._tokens = arm.votes.simulated.coded(draws, index, rng)
        self._scale = np.repeat(arm.votes.probe.cost() / _by_question(self._tokens.mean(0), arm), draws)
        self._used = 0
        self.prompt = np.repeat(arm.prompt, draws)
        self.calls, self.read, self.wrote = np.zeros((3, len(self.prompt)))

    def call(self, reading: Floats | float = 0.0, stretch: float = 1.0) -> tuple[Ints, Floats, Bools]:
        """What the model would answer alone, the tokens that it writes, and whether it finishes."""
        at, self._used = self._used % len(self._answers), self._used + 1
        room = self.window - self.prompt - reading
        sent = room >= min(self.cap, MIN_ROOM)
        wanted = self._tokens[at] * stretch
        tokens = np.minimum(wanted, np.minimum(room, self.cap)) * sent
        self.calls += sent
        self.read += reading * sent
        self.wrote += tokens * self._scale
        return self._answers[at], tokens, sent & (tokens == wanted)

    def cost(self, billed_share: float) -> Cost:
        calls, wrote, read = (_by_question(part, self.arm) for part in (self.calls, self.wrote, self.read))
        return self.arm.cost(calls, wrote, read * billed_share if self.arm.prompt.any() else 0.0)


def reading_option(
    arms: Sequence[Arm], team: Sequence[int], spec: Spec, reading: Reading, window: int | None = None, seed: int = 0
) -> Option:
    """The forecast of a `debate`, `refine` or `verify` spec, whose stages or agents take `team` in turn."""
    rng = np.random.default_rng(seed)
    seats = {index: _Seat(arms[index], index, spec, window and window - reading.padding, rng) for index in team}
    size = spec["n"] or 1
    agents = [seats[team[at % len(team)]] for at in range(max(size, 3))]
    drafts = [seat.call() for seat in agents[:size]]
    first = np.array([np.where(finished, answer, NO_ANSWER) for answer, _, finished in drafts])
    play = {"debate": _debate, "refine": _refine, "verify": _verify}[spec.name]
    last, uncut = play(agents, spec, reading, first, np.array([tokens for _, tokens, _ in drafts]), rng)

    before, after, roomy = (_by_question(_credit(answers), arms[0]) for answers in (first, last, uncut))
    gain, error = float((roomy - before).mean()), float(np.hypot(reading.reviser.error, 0.5 / np.sqrt(first.shape[1])))
    unproven = gain * min(1.0, (PROOF * error / gain) ** 2) if gain > 0 else 0.0
    if not reading.reviser.calls and len(seats) == 1:
        unproven = gain  # by theory it is nothing, so this is the simulation's noise
    unproven *= after.mean() / (roomy.mean() + 1e-12)
    level = 0.0
    if len(set(team[:size])) == 1 and before.any():  # tie the forecast to that of the vote that it starts from
        arm = arms[team[0]]
        cap = int(
            min(spec.cap or np.inf, max(1.0, (window or np.inf) - reading.padding - float(arm.prompt.mean())), 10**9)
        )
        cap_or_none = cap if cap < arm.votes.probe.tokens.max() else None
        start = vote_option(arms, team[0], Spec.of("vote", n=size, cap=cap_or_none)).accuracy
        level = (start - before.mean()) * after.mean() / before.mean()
    passes = {"debate": spec["rounds"] + 1, "refine": spec["rounds"], "verify": 3}[spec.name]
    return Option(
        spec,
        tuple(team),
        float(np.clip(after.mean() + level - unproven, 0, 1)),
        after,
        sum((seat.cost(reading.billed_share) for seat in seats.values()), Cost()),
        passes,
        "probe" if passes == 1 else "revisions" if reading.reviser.calls else "theory",
        doubt=0.0 if passes == 1 else (error if reading.reviser.calls else 0.025) * np.sqrt(passes - 1),
    )


def _debate(
    agents: list[_Seat], spec: Spec, reading: Reading, answers: Ints, tokens: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    uncut = answers
    for _ in range(spec["rounds"]):
        messages, revised = _messages(tokens, spec, reading), []
        for agent in range(len(answers)):
            read = np.arange(len(answers)) != (-1 if reading.own_draft else agent)
            revised.append(_revise(agents[agent], reading, answers[read], messages[read].sum(0), rng))
        answers, tokens, uncut = (np.array(part) for part in zip(*revised, strict=True))
    return answers, uncut


def _refine(
    agents: list[_Seat], spec: Spec, reading: Reading, answers: Ints, tokens: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    uncut, read = answers, np.zeros(tokens.shape[1])
    for _ in range(spec["rounds"] - 1):
        read = read + _messages(tokens[0], spec, reading)
        answer, written, roomy = _revise(agents[0], reading, answers, read, rng)
        answers, tokens, uncut = answer[None], written[None], roomy[None]
    return answers, uncut


def _verify(
    agents: list[_Seat], spec: Spec, reading: Reading, answers: Ints, tokens: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    draft, grader = _messages(tokens[0], spec, reading), agents[1]
    stretch = reading.feedback / grader.arm.votes.probe.cost().mean() if reading.feedback else 1.0
    _, feedback, _ = grader.call(draft + reading.instructions, stretch)
    answer, _, uncut = _revise(agents[2], reading, answers, draft + _messages(feedback, spec, reading), rng)
    return answer[None], uncut[None]


def _revise(
    seat: _Seat, reading: Reading, read: Ints, messages: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats, Ints]:
    """A revision's answer, its tokens, and the answer that it would have reached with room enough."""
    afresh, tokens, finished = seat.call(messages + reading.instructions, reading.reviser.stretch)
    rows, given = np.arange(len(afresh)), read != NO_ANSWER
    follow = copy = afresh
    if len(read):
        luck = rng.random(read.shape)
        follow, copy = (read[((score + luck) * given).argmax(0), rows] for score in (_votes(read), 1))
    by_habit: dict[int, Ints | int] = {
        AFRESH: afresh,
        FOLLOW: np.where(given.any(0), follow, afresh),
        COPY: np.where(given.any(0), copy, afresh),
        RECOGNISE: np.where((read == RIGHT).any(0), RIGHT, afresh),
        INSIGHT: RIGHT,
        LAPSE: rng.integers(2**40, 2**60, len(rows)),
        SILENCE: NO_ANSWER,
    }
    habit = rng.choice(len(by_habit), len(rows), p=reading.reviser.habits)
    answer: Ints = np.select([habit == kind for kind in by_habit], list(by_habit.values()))
    return np.where(finished, answer, NO_ANSWER), tokens, answer


def _messages(tokens: Floats, spec: Spec, reading: Reading) -> Floats:
    return np.asarray(np.minimum(tokens * reading.message_scale, spec["m"]) + LABEL * (tokens > 0))


def _votes(answers: Ints) -> Ints:
    """For each agent, how many gave its answer."""
    return np.asarray((answers[:, None] == answers[None]).sum(1) * (answers != NO_ANSWER))


def _credit(answers: Ints) -> Floats:
    """The chance that a vote is right, with ties split evenly."""
    votes = _votes(answers)
    top = (votes == votes.max(0)) & (votes > 0)
    return np.asarray((top & (answers == RIGHT)).sum(0) / np.maximum(top.sum(0), 1))


def _by_question(values: Floats, arm: Arm) -> Floats:
    return np.asarray(values.reshape(len(arm.prompt), -1).mean(1))
