"""One question through one strategy, graded and costed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, cast

from msgspec import Struct

from thinkroom.calls.gate import Gate
from thinkroom.core.call import Reply, Usage
from thinkroom.core.errors import InputError
from thinkroom.core.plan import TokensBasis
from thinkroom.core.question import Question
from thinkroom.core.spec import Spec
from thinkroom.core.stopping import StopRule
from thinkroom.core.task import Task
from thinkroom.grading import Grader
from thinkroom.models import Model, Replay
from thinkroom.runtime.inputs import fingerprint
from thinkroom.strategies import Desk, Poll, Turn, solve

N = TypeVar("N", int, float)
Outcome = Literal["right", "wrong", "ungraded", "cut_off", "unparsed", "failed"]


class Call(Struct, frozen=True, gc=False):
    model: str
    sample: int
    cap: int | None


class Answer(Struct, frozen=True, gc=False):
    """What a strategy made of one question: a row of `run -o`."""

    id: str | int
    answer: str | None
    agreement: float | None
    """The share of the deciding calls that gave this answer."""
    outcome: Outcome
    input_tokens: int | None
    output_tokens: int | None
    usd: float | None
    calls: list[Call]
    error: str | None = None
    fingerprint: str | None = None
    """Of the question's text, since ids that are row numbers say nothing of which question it was."""


@dataclass(frozen=True)
class Solver:
    spec: Spec
    models: Sequence[Model]
    task: Task
    grader: Grader
    rule: StopRule | None = None

    def __post_init__(self) -> None:
        self.spec.check_models(len(self.models))
        if self.spec.get("rule") and self.rule is None:
            raise InputError(f"The stopping table of {self.spec} lives in its plan file. Pass that with --plan.")

    async def answer(
        self, gate: Gate, question: Question, problems: Counter[str] | None = None, repeat: int = 0
    ) -> Answer:
        """`problems` counts the calls that gave no answer, by cause."""
        desk = Desk(question, self.task, self.grader, self.spec, self.models, gate, repeat)
        poll = await solve(desk, self.rule)
        turns, winner = desk.turns, poll.winner
        if problems is not None:
            problems.update(turn.reply.finish for turn in turns if turn.reply.finish != "stop")
            problems.update("stop" for turn in poll.turns if turn.answer is None and turn.reply.finish == "stop")
        prices = {model: gate.price(model) for model in self.models}
        costs = [price.of(_counted(turn)) if (price := prices[turn.model]) else None for turn in turns]
        return Answer(
            id=question.id,
            answer=winner.answer if winner else None,
            agreement=poll.agreement,
            outcome=self._outcome(question, poll),
            input_tokens=total([turn.reply.usage.input for turn in turns]),
            output_tokens=total([turn.reply.usage.output for turn in turns]),
            usd=total(costs),
            calls=[
                Call(turn.model.label, turn.sample, turn.reply.cap) for turn in turns if turn.reply.finish != "no_room"
            ],
            error=None if winner else next(filter(None, map(_error, poll.turns)), None),
            fingerprint=fingerprint(question) if question.text else None,
        )

    def _outcome(self, question: Question, poll: Poll) -> Outcome:
        if not (winner := poll.winner):
            return Counter(silence(turn.reply) for turn in poll.turns).most_common(1)[0][0]
        if question.gold is None:
            return "ungraded"
        return "right" if self.grader.right(winner.answer, question.gold, question.choices) else "wrong"


def silence(reply: Reply) -> Outcome:
    """Why a call gave no answer."""
    return "cut_off" if reply.finish == "length" else "unparsed" if reply.finish == "stop" else "failed"


def total(values: Sequence[N | None]) -> N | None:
    """The sum, or None if any part is unknown."""
    return None if None in values else cast(N, sum(cast(Sequence[N], values)))


def mean_tokens(answers: Sequence[Answer]) -> tuple[float | None, TokensBasis | None]:
    """Tokens per question, over the questions whose usage is known."""
    known = [answer for answer in answers if answer.output_tokens is not None]
    if len(known) < len(answers) and not any(answer.output_tokens for answer in known):  # only failures are known
        return None, None
    read = total([answer.input_tokens for answer in known])
    written = sum(answer.output_tokens or 0 for answer in known)
    return (written + (read or 0)) / len(known), "output" if read is None else "input+output"


def mean_usd(answers: Sequence[Answer]) -> float | None:
    return mean_known([answer.usd for answer in answers])


def mean_known(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _counted(turn: Turn) -> Usage:
    """A recorded file without input counts is costed on its output alone, as `tokens_basis` says."""
    usage = turn.reply.usage
    return Usage(0, usage.output) if usage.input is None and isinstance(turn.model, Replay) else usage


_ERRORS = {
    "refused": "the model refused",
    "no_room": "the prompt left no room in the window, so it was not sent",
    "cut_input": "the server cut the prompt",
}


def _error(turn: Turn) -> str | None:
    return turn.reply.error or _ERRORS.get(turn.reply.finish)
