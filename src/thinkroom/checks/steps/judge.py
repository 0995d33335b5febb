"""Judge one reply: its answers, how much of the procedure it carried out, and where it first went wrong."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from thinkroom.checks.steps.faults import Fault, find_faults
from thinkroom.checks.steps.procedure import Procedure, close
from thinkroom.checks.steps.trace import ReplyTrace, StatedAnswer, read_trace
from thinkroom.core.call import Reply

FirstAnswerOutcome = Literal["right", "wrong", "cut_off", "unparsed", "failed"]
Execution = Literal["exact", "under", "over", "cut_off", "unreadable", "failed"]


class JudgedReply(Struct, frozen=True, kw_only=True):
    """How one reply did, with the traits of its procedure that results are broken down by."""

    id: str
    length: int
    lookback: int
    range: str
    type: str
    operation: str
    flagged: bool
    """Whether the answer could be had without following the steps."""
    answer_size: float
    """The absolute value of the right answer."""
    outcome: FirstAnswerOutcome
    any_right: bool
    """Whether any of its answers is right, the first or a later one."""
    answer_position: float | None
    """Where its first answer is, from 0 at the reply's start to 1 at its end."""
    execution: Execution
    """Whether it worked all the steps, fewer or more, or else why that cannot be told."""
    premature: bool
    """Whether it answered before it had worked the steps."""
    self_corrected: bool
    invented_steps: bool
    fault: Fault | None
    """What went wrong at the first bad step."""
    fault_step: int | None
    """The number of that step, from 1."""
    steps_by_reach: dict[int, tuple[int, int]]
    """By how far back a step reached for its operand: how many such steps went wrong, and how many were judged."""
    tokens: int | None
    output_tokens: int | None
    """The length of the reply, reasoning included. It is None for a failed call, or where it was not reported."""


def judge_reply(procedure: Procedure, reply: Reply) -> JudgedReply:
    """Return how a reply did. One that was cut off has its working judged, but none of its answers counts."""
    is_complete = reply.finish == "stop"
    is_cut_off = reply.finish == "length"
    text = reply.text if is_complete or is_cut_off else ""
    trace = read_trace(text, procedure.steps[0].target, procedure.steps[-1].target)
    answers = trace.answers if is_complete else []
    faults = find_faults(procedure, trace, is_cut_off)
    first_bad_step = min((number for number, fault in faults.items() if fault), default=None)
    return JudgedReply(
        id=procedure.id,
        length=len(procedure.steps),
        lookback=procedure.lookback,
        range=procedure.range,
        type=procedure.type,
        operation=procedure.operation,
        flagged=bool(procedure.flags),
        answer_size=float(abs(procedure.answer)),
        outcome=_outcome(procedure, answers) if is_complete else _why_incomplete(reply),
        any_right=any(close(answer.value, procedure.answer) for answer in answers),
        answer_position=answers[0].position / trace.length if answers else None,
        execution=_execution(procedure, trace) if is_complete else _why_incomplete(reply),
        premature=_is_premature(procedure, trace, answers),
        self_corrected=trace.corrected,
        invented_steps=_has_invented_steps(procedure, trace),
        fault=faults[first_bad_step] if first_bad_step else None,
        fault_step=first_bad_step,
        steps_by_reach=_count_by_reach(procedure, trace, faults),
        tokens=reply.usage.total,
        output_tokens=reply.usage.output if is_complete or is_cut_off else None,
    )


def _why_incomplete(reply: Reply) -> Literal["cut_off", "failed"]:
    return "cut_off" if reply.finish == "length" else "failed"


def _outcome(procedure: Procedure, answers: Sequence[StatedAnswer]) -> FirstAnswerOutcome:
    if not answers:
        return "unparsed"
    return "right" if close(answers[0].value, procedure.answer) else "wrong"


def _execution(procedure: Procedure, trace: ReplyTrace) -> Execution:
    if not trace.worked:
        return "unreadable"
    if any(step.target not in trace.worked for step in procedure.steps):
        return "under"
    return "over" if _has_invented_steps(procedure, trace) else "exact"


def _has_invented_steps(procedure: Procedure, trace: ReplyTrace) -> bool:
    return any(variable > procedure.steps[-1].target for variable in trace.worked)


def _is_premature(procedure: Procedure, trace: ReplyTrace, answers: Sequence[StatedAnswer]) -> bool:
    """Return whether a reply that shows working never reached the last step, or answered before an earlier one.

    The last step itself may follow the marker, as in "Answer: S7 = 9".
    """
    positions = [trace.worked[step.target].position for step in procedure.steps if step.target in trace.worked]
    if not answers or not positions:
        return False
    if procedure.steps[-1].target not in trace.worked:
        return True
    return any(answers[0].position < position for position in positions[:-1])


def _count_by_reach(
    procedure: Procedure, trace: ReplyTrace, faults: Mapping[int, Fault | None]
) -> dict[int, tuple[int, int]]:
    """Return the bad and the judged steps at each reach, among the worked steps whose operand is a variable."""
    counts: dict[int, tuple[int, int]] = {}
    for number, fault in faults.items():
        step = procedure.steps[number - 1]
        if step.source is None or step.target not in trace.worked:
            continue
        reach = step.target - 1 - step.source
        bad, judged = counts.get(reach, (0, 0))
        if fault:
            bad += 1
        counts[reach] = (bad, judged + 1)
    return counts
