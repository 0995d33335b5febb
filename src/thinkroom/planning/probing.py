"""The probe: a few samples of each question from each model, graded and turned into numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from thinkroom.calls.gate import Gate
from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.plan import ProbeSummary, TokensBasis
from thinkroom.core.question import Question
from thinkroom.core.spec import MESSAGE, Spec
from thinkroom.forecast.error_shares import error_correlation, strongest_error_share
from thinkroom.forecast.option import Arm
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Probe
from thinkroom.forecast.votes import Votes
from thinkroom.models import Model, Replay
from thinkroom.runtime.inputs import Inputs
from thinkroom.runtime.solving import silence, total
from thinkroom.strategies import Desk, Poll, Turn
from thinkroom.strategies.poll import Group

QUESTIONS = 200
"""The default probe. More questions narrow the intervals far faster than more samples do."""
CALLS = 800


class Codebook:
    """Numbers one question's answers, alike for every model and every later revision."""

    def __init__(self, desk: Desk, gold: str) -> None:
        self._poll = Poll(desk)
        self._is_right = partial(desk.grader.right, gold=gold, choices=desk.question.choices)
        self._codes: dict[Group, int] = {}

    def codes(self, turns: Sequence[Turn]) -> list[int]:
        self._poll.add(turns)
        for group in self._poll.groups[len(self._codes) :]:
            self._codes[group] = RIGHT if self._is_right(group.answer) else len(self._codes) + 1
        return [self._codes[group] if group else NO_ANSWER for group in self._poll.ballots[-len(turns) :]]


@dataclass(frozen=True)
class Sampled:
    """One model's samples of one question."""

    question: Question
    turns: list[Turn]
    codes: list[int]
    book: Codebook


def default_samples(questions: int) -> int:
    """Four samples a question, and up to eight where there are too few questions to fill the probe."""
    return min(8, max(4, CALLS // questions))


async def probe(
    gate: Gate, inputs: Inputs, questions: list[Question], samples: int | None, spec: Spec
) -> list[list[Sampled]]:
    """Models by questions, under the spec's cap. A recorded file gives all its samples, or the first `samples`."""

    def count(question: Question, model: Model) -> int:
        if isinstance(model, Replay):
            return samples or len(model.recording(question)) or 1
        return samples or default_samples(len(questions))

    async def ask(question: Question) -> list[Sampled]:
        desk = Desk(question, inputs.task, inputs.grader, spec, inputs.models, gate)
        turns = await desk.drafts((model, at) for model in inputs.models for at in range(count(question, model)))
        book = Codebook(desk, question.gold or "")
        by_model = [[turn for turn in turns if turn.model is model] for model in inputs.models]
        return [Sampled(question, own, book.codes(own), book) for own in by_model]

    return [list(column) for column in zip(*await gate.each("Probing", questions, ask, inputs.models), strict=True)]


def written(turn: Turn) -> int | None:
    """Output tokens, with those of a forced answer."""
    return total([reply.usage.output for reply in (turn.reply, turn.forced) if reply])


def _read(turn: Turn) -> int | None:
    return total([reply.usage.input for reply in (turn.reply, turn.forced) if reply])


def tokens_basis(probes: Sequence[list[Sampled]]) -> TokensBasis | None:
    """What every model reported: the plan counts the same tokens for all."""

    def all_report(field: str) -> bool:
        return all(any(getattr(turn.reply.usage, field) for row in rows for turn in row.turns) for rows in probes)

    return None if not all_report("output") else "input+output" if all_report("input") else "output"


def arm_of(gate: Gate, rows: list[Sampled], basis: TokensBasis | None, calls: int, seed: int) -> Arm:
    model = rows[0].turns[0].model
    lengths = [[written(turn) if basis else 1 for turn in row.turns] for row in rows]
    if unknown := sum(row.count(None) for row in lengths):
        gate.warn(f"{unknown} samples of {model.label} have no token count; their question's mean stands in.")
    prompt: Floats = np.zeros(len(rows))
    if basis == "input+output":
        prompt = np.array([np.mean(row) for row in _filled([list(map(_read, row.turns)) for row in rows])])
    price = gate.price(model)
    caps = [turn.reply.cap for row in rows for turn in row.turns if turn.reply.cap]
    cut = {turn.reply.usage.output for row in rows for turn in row.turns if turn.reply.finish == "length"}
    if (
        (isinstance(model, Replay) or not caps)
        and basis
        and cut == {longest := max(count or 0 for row in lengths for count in row)}
    ):
        caps = [longest]  # the cap under which the samples were recorded
    return Arm(
        Votes(Probe.of([row.codes for row in rows], _filled(lengths)), calls, seed),
        prompt,
        price.at(float(prompt.mean())) if price else None,
        max(caps, default=None),
        lengths_known=basis is not None,
        forced=float(np.mean([turn.forced is not None for row in rows for turn in row.turns])),
    )


def summarise(rows: list[Sampled], arm: Arm) -> ProbeSummary:
    """Raises where every call failed, as nothing can be forecast from that."""
    shares: dict[str, float] = defaultdict(float)
    for row in rows:
        for turn, answer in zip(row.turns, row.codes, strict=True):
            outcome = "right" if answer == RIGHT else silence(turn.reply) if answer == NO_ANSWER else "wrong"
            shares[outcome] += 1 / len(row.turns) / len(rows)
    label, probe = rows[0].turns[0].model.label, arm.votes.probe
    if shares["failed"] > 1 - 1e-9:
        first = rows[0].turns[0].reply
        if first.finish == "no_room":
            raise InputError("The questions alone fill --window, so no call was sent. Raise it.")
        raise ThinkroomError(f"Every call to {label} failed: {first.error or first.finish}")
    wrong = probe.counts()[:, RIGHT + 1 :]
    pairs = float((wrong.sum(1) * (wrong.sum(1) - 1)).sum())
    lengths = np.ceil(np.quantile(probe.tokens[probe.present], np.linspace(0, 1, 21)))
    caps = sorted({max(1, int(length)) for length in lengths}) if arm.lengths_known else []
    return ProbeSummary(
        model=label,
        samples=arm.votes.sampled,
        cap=arm.cap,
        longest=int(probe.tokens.max()) if arm.lengths_known else None,
        accuracy=float(probe.accuracy().mean()),
        wrong=float(shares["wrong"]),
        cut_off=float(shares["cut_off"]),
        unparsed=float(shares["unparsed"]),
        failed=float(shares["failed"]),
        repeated_errors=float((wrong * (wrong - 1)).sum()) / pairs if pairs else None,
        by_cap=[(cap, float(probe.accuracy(cap).mean())) for cap in caps],
        error_correlation=error_correlation(probe.answers),
        strongest_error_share=strongest_error_share(probe.answers),
        prompt_tokens=float(arm.prompt.mean()) or None,
        message_tokens=float(probe.cost(MESSAGE).mean()) if arm.lengths_known else None,
    )


def _filled(rows: list[list[int | None]]) -> list[list[float]]:
    """Unknown counts take their question's mean, or everyone's."""
    known = [[count for count in row if count is not None] for row in rows]
    overall = sum(map(sum, known)) / max(1, sum(map(len, known)))
    means = [sum(row) / len(row) if row else overall for row in known]
    return [[mean if count is None else count for count in row] for row, mean in zip(rows, means, strict=True)]
