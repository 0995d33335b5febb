"""Judge one reply: its answers, how much of the procedure it carried out, and where it first went wrong."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from thinkroom.checks.steps.procedure import OPERATIONS, Procedure, Step, apply, close
from thinkroom.checks.steps.trace import Trace, Worked, read_trace
from thinkroom.core.call import Reply

Fault = Literal["arithmetic_slip", "wrong_reference", "wrong_operation", "skipped_step", "stopped_early", "cut_off"]
Execution = Literal["exact", "under", "over", "cut_off", "unreadable", "failed"]


class Judged(Struct, frozen=True, kw_only=True):
    id: str
    length: int
    lookback: int
    range: str
    type: str
    operation: str
    flagged: bool
    size: float
    """Of the expected answer."""
    outcome: Literal["right", "wrong", "cut_off", "unparsed", "failed"]
    """By the first answer."""
    any_right: bool
    position: float | None
    """Of the first answer, from 0 at the reply's start to 1 at its end."""
    execution: Execution
    premature: bool
    self_corrected: bool
    invented_steps: bool
    fault: Fault | None
    fault_step: int | None
    references: dict[int, tuple[int, int]]
    """By how far back a step reached: the steps that went wrong, and the steps judged."""
    tokens: int | None


def judge(procedure: Procedure, reply: Reply) -> Judged:
    steps, whole, cut = procedure.steps, reply.finish == "stop", reply.finish == "length"
    trace = read_trace(reply.text if whole or cut else "", steps[0].target, steps[-1].target)
    answers = trace.answers if whole else []
    faults = _faults(procedure, trace, cut) if trace.worked else {}
    first = min((number for number, fault in faults.items() if fault), default=None)
    references: dict[int, tuple[int, int]] = {}
    for number, fault in faults.items():
        step = steps[number - 1]
        if step.source and step.target in trace.worked:
            wrong, judged = references.get(distance := step.target - 1 - step.source, (0, 0))
            references[distance] = (wrong + (fault is not None), judged + 1)
    invented = any(name > steps[-1].target for name in trace.worked)
    done = [trace.worked[step.target].position for step in steps if step.target in trace.worked]
    execution: Execution = "under" if len(done) < len(steps) else "over" if invented else "exact"
    right = bool(answers) and close(answers[0][0], procedure.answer)
    return Judged(
        id=procedure.id,
        length=len(steps),
        lookback=procedure.lookback,
        range=procedure.range,
        type=procedure.type,
        operation=procedure.operation,
        flagged=bool(procedure.flags),
        size=float(abs(procedure.answer)),
        outcome="cut_off"
        if cut
        else "failed"
        if not whole
        else "right"
        if right
        else "wrong"
        if answers
        else "unparsed",
        any_right=any(close(value, procedure.answer) for value, _ in answers),
        position=answers[0][1] / trace.length if answers else None,
        execution="cut_off" if cut else "failed" if not whole else execution if trace.worked else "unreadable",
        premature=bool(answers and done)
        and (steps[-1].target not in trace.worked or answers[0][1] < max(done[:-1], default=0)),
        self_corrected=trace.corrected,
        invented_steps=invented,
        fault=faults[first] if first else None,
        fault_step=first,
        references=references,
        tokens=reply.usage.total,
    )


def _faults(procedure: Procedure, trace: Trace, cut_off: bool) -> dict[int, Fault | None]:
    """By step number, judging each step by the model's own earlier values."""
    own = {1: procedure.values[1], 2: procedure.values[2]}
    faults: dict[int, Fault | None] = {}
    for number, step in enumerate(procedure.steps, 1):
        if (worked := trace.worked.get(step.target)) is None:
            faults[number] = (
                "skipped_step" if step.target < max(trace.worked) else "cut_off" if cut_off else "stopped_early"
            )
            continue
        if step.target - 1 in own and (step.source is None or step.source in own):
            faults[number] = _fault(step, worked, own)
            if faults[number] and cut_off and step.target == max(trace.worked) and trace.length - worked.position < 60:
                faults[number] = "cut_off"  # the cap may have fallen inside this very number
        own[step.target] = worked.value
    return faults


def _fault(step: Step, worked: Worked, own: Mapping[int, Decimal]) -> Fault | None:
    left, right = step.operands(own)
    if close(worked.value, apply(step.operation, left, right)):
        return None
    if worked.operands:
        pair, swapped = (all(map(close, worked.operands, order)) for order in ((left, right), (right, left)))
        if not pair and not swapped:
            return "wrong_reference"
        reversed_ = not pair and step.operation in "-/"
        return "wrong_operation" if worked.operation != step.operation or reversed_ else "arithmetic_slip"
    if any(close(worked.value, apply(other, left, right)) for other in OPERATIONS):
        return "wrong_operation"
    if any(close(worked.value, apply(step.operation, left, value)) for value in own.values()):
        return "wrong_reference"
    return "arithmetic_slip"
