"""Name what went wrong at each step of a reply. `docs/steps.md` describes the kinds of fault.

A step is judged by the model's own earlier values, so one slip does not make every later step wrong.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from thinkroom.checks.steps.procedure import OPERATIONS, Procedure, ProcedureStep, calculate, close
from thinkroom.checks.steps.trace import ReplyTrace, WorkedStep

Fault = Literal["arithmetic_slip", "wrong_reference", "wrong_operation", "skipped_step", "stopped_early", "cut_off"]

_LINE_CHARACTERS = 60
"""About one line of working. If a reply is cut off this soon after a step begins, the cap may have split its number."""


def find_faults(procedure: Procedure, trace: ReplyTrace, is_cut_off: bool) -> dict[int, Fault | None]:
    """Return each step's fault, or None for a good step, by its number from 1.

    A step that uses a value which the reply never gave cannot be judged, and is left out. So is every step of a reply
    that shows no working.
    """
    if not trace.worked:
        return {}
    last_worked = max(trace.worked)
    own_values = procedure.inputs
    faults: dict[int, Fault | None] = {}
    for number, step in enumerate(procedure.steps, 1):
        worked = trace.worked.get(step.target)
        if worked is None:
            faults[number] = _fault_of_missing_step(step, last_worked, is_cut_off)
            continue
        has_operands = step.target - 1 in own_values and (step.source is None or step.source in own_values)
        if has_operands:
            fault = _fault_of_worked_step(step, worked, own_values)
            ends_the_reply = step.target == last_worked and trace.length - worked.position < _LINE_CHARACTERS
            if fault and is_cut_off and ends_the_reply:
                fault = "cut_off"
            faults[number] = fault
        own_values[step.target] = worked.value
    return faults


def _fault_of_missing_step(step: ProcedureStep, last_worked: int, is_cut_off: bool) -> Fault:
    if step.target < last_worked:
        return "skipped_step"
    return "cut_off" if is_cut_off else "stopped_early"


def _fault_of_worked_step(step: ProcedureStep, worked: WorkedStep, own_values: Mapping[int, Decimal]) -> Fault | None:
    left, right = step.operands(own_values)
    if close(worked.value, calculate(step.operation, left, right)):
        return None
    if worked.operands is None:
        return _guess_fault(step, worked.value, own_values)
    shown_left, shown_right = worked.operands
    in_order = close(shown_left, left) and close(shown_right, right)
    swapped = close(shown_left, right) and close(shown_right, left)
    if not in_order and not swapped:
        return "wrong_reference"
    order_matters = step.operation in ("-", "/")
    if worked.operation != step.operation or (order_matters and not in_order):
        return "wrong_operation"
    return "arithmetic_slip"


def _guess_fault(step: ProcedureStep, value: Decimal, own_values: Mapping[int, Decimal]) -> Fault:
    """Return the fault that would explain a wrong value which is shown without its calculation."""
    left, right = step.operands(own_values)
    if any(close(value, calculate(operation, left, right)) for operation in OPERATIONS):
        return "wrong_operation"
    if any(close(value, calculate(step.operation, left, other)) for other in own_values.values()):
        return "wrong_reference"
    return "arithmetic_slip"
