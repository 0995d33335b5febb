"""Settling a comparison's kind of answer from its first replies."""

from dataclasses import replace

from thinkroom.comparison.arms import Arm, FileArm, SolverArm
from thinkroom.comparison.design import Design
from thinkroom.comparison.line_up import LineUp
from thinkroom.core.task import Task
from thinkroom.grading.from_replies import REPLIES_READ
from thinkroom.grading.reasoning import visible
from thinkroom.runtime.first_replies import first_replies, how_replies_are_read, read_as, task_by_replies
from thinkroom.runtime.scope import Scope


async def with_kind_of_replies(scope: Scope, lined_up: LineUp, design: Design) -> LineUp:
    """Return the line-up with answers read as its first arm's replies suggest, if no gold has settled that."""
    if lined_up.open_task is None or scope.dry_run:
        return lined_up
    questions = [unit[0] for unit in design.units[:REPLIES_READ]]
    first = lined_up.arms[0]
    if isinstance(first, SolverArm):
        replies = await first_replies(scope, first.solver, lined_up.open_task, questions)
    else:
        assert isinstance(first, FileArm)
        answers = [first.answers[str(question.id)] for question in questions]
        is_field = lined_up.open_task.field is not None
        replies = [visible(each.text) if each.text and not is_field else each.answer for each in answers if each.answer]
    task = task_by_replies(lined_up.open_task, replies, design.labels)
    if warning := how_replies_are_read(task, replies):
        scope.warn(warning)
    if task == lined_up.open_task:
        return lined_up

    grading = read_as(task, lined_up.grading)
    reference = lined_up.reference and replace(lined_up.reference, grading=grading)
    return replace(lined_up, arms=[_reading(arm, task) for arm in lined_up.arms], grading=grading, reference=reference)


def _reading(arm: Arm, task: Task) -> Arm:
    """Return the arm as it reads replies under a newly settled task."""
    grading = read_as(task, arm.grading)
    if isinstance(arm, SolverArm):
        return replace(arm, solver=replace(arm.solver, grading=grading))
    assert isinstance(arm, FileArm)
    return arm.read_anew(grading)
