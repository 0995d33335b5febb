"""The probe: a few samples of each question from each model, graded and turned into numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thinkroom.calls.gate import Gate, together
from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.plan import ProbeSummary, TokensBasis
from thinkroom.core.question import Question
from thinkroom.core.spec import Spec
from thinkroom.forecast.option import Arm
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Probe
from thinkroom.forecast.votes import Votes
from thinkroom.models import Model, Replay
from thinkroom.strategies import Poll, Turn
from thinkroom.workflows.inputs import Inputs
from thinkroom.workflows.solving import Solver, silence

QUESTIONS = 200
"""The default probe. More questions narrow the intervals far faster than more samples do."""
CALLS = 800


@dataclass(frozen=True)
class Sampled:
    """One model's samples of one question."""

    question: Question
    turns: list[Turn]
    codes: list[int]


def default_samples(questions: int) -> int:
    """Four samples a question, and up to eight where there are too few questions to fill the probe."""
    return min(8, max(4, CALLS // questions))


async def probe(
    gate: Gate, inputs: Inputs, questions: list[Question], samples: int | None, cap: int | None
) -> list[list[Sampled]]:
    """Models by questions. A recorded file gives all its samples, or the first `samples`."""

    async def sample(question: Question, model: Model) -> Sampled:
        count = samples or default_samples(len(questions))
        if isinstance(model, Replay):
            count = samples or len(model.recording(question)) or 1
        desk = Solver(Spec.of("single", cap=cap), [model], inputs.task, inputs.grader).desk(gate, question)
        poll = Poll(desk, await desk.drafts(model, range(count)))
        return Sampled(question, poll.turns, code(poll, question, inputs))

    async def ask(question: Question) -> list[Sampled]:
        if all(isinstance(model, Replay) for model in inputs.models):
            return [await sample(question, model) for model in inputs.models]
        return await together(sample(question, model) for model in inputs.models)

    return [list(column) for column in zip(*await gate.each("Probing", questions, ask, inputs.models), strict=True)]


def code(poll: Poll, question: Question, inputs: Inputs) -> list[int]:
    codes = {
        id(group): RIGHT if inputs.grader.right(group.answer, question.gold or "", question.choices) else number
        for number, group in enumerate(poll.groups, RIGHT + 1)
    }
    return [codes[id(group)] if group else NO_ANSWER for group in poll.ballots]


def tokens_basis(probes: Sequence[list[Sampled]]) -> TokensBasis | None:
    """What every model reported: the plan counts the same tokens for all."""

    def all_report(field: str) -> bool:
        return all(any(getattr(turn.reply.usage, field) for row in rows for turn in row.turns) for rows in probes)

    return None if not all_report("output") else "input+output" if all_report("input") else "output"


def arm_of(gate: Gate, rows: list[Sampled], basis: TokensBasis | None, calls: int, seed: int) -> Arm:
    model = rows[0].turns[0].model
    written = [[turn.reply.usage.output if basis else 1 for turn in row.turns] for row in rows]
    if unknown := sum(row.count(None) for row in written):
        gate.warn(f"{unknown} samples of {model.label} have no token count; their question's mean stands in.")
    prompt: Floats = np.zeros(len(rows))
    if basis == "input+output":
        prompt = np.array([max(row) for row in _filled([[t.reply.usage.input for t in row.turns] for row in rows])])
    price = gate.line(model).price
    caps = [turn.reply.cap for row in rows for turn in row.turns if turn.reply.cap]
    cut = {turn.reply.usage.output for row in rows for turn in row.turns if turn.reply.finish == "length"}
    if not caps and basis and cut == {longest := max(count or 0 for row in written for count in row)}:
        caps = [longest]  # the cap under which the samples were recorded
    return Arm(
        Votes(Probe.of([row.codes for row in rows], _filled(written)), calls, seed),
        prompt,
        price.at(float(prompt.mean())) if price else None,
        max(caps, default=None),
        lengths_known=basis is not None,
    )


def summarise(rows: list[Sampled], arm: Arm) -> ProbeSummary:
    """Raises where no sample holds an answer, as nothing can be forecast from that."""
    shares: dict[str, float] = defaultdict(float)
    for row in rows:
        for turn, answer in zip(row.turns, row.codes, strict=True):
            outcome = "right" if answer == RIGHT else silence(turn) if answer == NO_ANSWER else "wrong"
            shares[outcome] += 1 / len(row.turns) / len(rows)
    label, probe = rows[0].turns[0].model.label, arm.votes.probe
    if shares["failed"] > 1 - 1e-9:
        first = rows[0].turns[0].reply
        if first.finish == "no_room":
            raise InputError("The questions alone fill --window, so no call was sent. Raise it.")
        raise ThinkroomError(f"Every call to {label} failed: {first.error or first.finish}")
    wrong = probe.counts()[:, RIGHT + 1 :]
    pairs = float((wrong.sum(1) * (wrong.sum(1) - 1)).sum())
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
    )


def _filled(rows: list[list[int | None]]) -> list[list[float]]:
    """Unknown counts take their question's mean, or everyone's."""
    known = [[count for count in row if count is not None] for row in rows]
    overall = sum(map(sum, known)) / max(1, sum(map(len, known)))
    means = [sum(row) / len(row) if row else overall for row in known]
    return [[mean if count is None else count for count in row] for row, mean in zip(rows, means, strict=True)]
