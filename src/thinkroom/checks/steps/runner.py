"""Put procedures to a model, whole or in pieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from thinkroom.checks.shared import ModelInScope
from thinkroom.checks.steps.generate import generate
from thinkroom.checks.steps.judge import JudgedReply, judge_reply
from thinkroom.checks.steps.procedure import Procedure, ProcedureStep, close, prompt_for
from thinkroom.checks.steps.trace import read_trace
from thinkroom.core.call import Finish, Reply
from thinkroom.core.unknowns import total

ProcedureKey = tuple[int, int]
"""A procedure's length and number, from which it is generated when its turn comes."""


class PiecewiseOutcome(NamedTuple):
    """Whether a procedure came out right in pieces, and the tokens of all its calls."""

    is_right: bool
    tokens: int | None
    finishes: list[Finish]
    """How each of its calls ended."""


@dataclass(frozen=True)
class ProcedureRunner:
    """Runs one seed's procedures on one model. Those that the limit on spending leaves unfinished give no result."""

    model: ModelInScope
    seed: int

    async def run(
        self, keys: Sequence[ProcedureKey], only_steps: int | None = None, of: tuple[int, int] | None = None
    ) -> list[JudgedReply]:
        """Return the judged reply to each procedure.

        With `only_steps`, the prompt shows all the steps and asks for only so many. `of` is for the progress line: the
        items done before these, and the items in all.
        """

        async def run_one(key: ProcedureKey) -> JudgedReply:
            procedure = generate(*key, self.seed)
            if only_steps:
                procedure = replace(procedure, steps=procedure.steps[:only_steps], unused=procedure.steps[only_steps:])
            return judge_reply(procedure, await self.model.ask(procedure.prompt))

        return await self.model.each("Checking steps", keys, run_one, of)

    async def run_in_pieces(self, keys: Sequence[ProcedureKey], piece_steps: int) -> list[PiecewiseOutcome]:
        """Return how each procedure came out when every `piece_steps` of its steps had a call of their own."""

        async def run_one(key: ProcedureKey) -> PiecewiseOutcome:
            return await self._carry_through_pieces(generate(*key, self.seed), piece_steps)

        return await self.model.each("Checking in pieces", keys, run_one)

    async def _carry_through_pieces(self, procedure: Procedure, piece_steps: int) -> PiecewiseOutcome:
        """Ask for each piece with the model's own earlier values, and give up where it left out one that is needed."""
        # A dry run gets no replies, so it takes the true values, in order to count the calls of every piece.
        values = dict(procedure.values) if self.model.scope.dry_run else procedure.inputs
        replies = []
        for start in range(0, len(procedure.steps), piece_steps):
            piece = procedure.steps[start : start + piece_steps]
            needed = _variables_needed(piece)
            if any(variable not in values for variable in needed):
                break
            given = {variable: values[variable] for variable in needed}
            reply = await self.model.ask(prompt_for(given, piece))
            replies.append(reply)
            values.update(_values_in_reply(reply, piece))
        answer = values.get(procedure.steps[-1].target)
        tokens = total(reply.usage.total for reply in replies)
        return PiecewiseOutcome(close(answer, procedure.answer), tokens, [reply.finish for reply in replies])


def _variables_needed(piece: Sequence[ProcedureStep]) -> list[int]:
    """Return the variables from before a piece that its steps use, in order."""
    first = piece[0].target
    earlier_sources = {step.source for step in piece if step.source is not None and step.source < first}
    return sorted(earlier_sources | {first - 1})


def _values_in_reply(reply: Reply, piece: Sequence[ProcedureStep]) -> dict[int, Decimal]:
    """Return the values that a finished reply gives a piece's variables. Its first answer stands for the last."""
    if reply.finish != "stop":
        return {}
    last = piece[-1].target
    trace = read_trace(reply.text, piece[0].target, last)
    values = {variable: step.value for variable, step in trace.worked.items() if variable <= last}
    if trace.answers:
        values[last] = trace.answers[0].value
    return values
