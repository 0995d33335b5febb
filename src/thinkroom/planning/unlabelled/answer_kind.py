"""Settling a plan's kind of answer from its first replies."""

from dataclasses import replace

from thinkroom.planning.problem import Problem
from thinkroom.runtime.first_replies import first_replies, how_replies_are_read, read_as, task_by_replies
from thinkroom.runtime.inputs import shuffled
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single


async def with_kind_of_replies(scope: Scope, problem: Problem) -> Problem:
    """Return the problem with answers read as its first variant's replies suggest, if no gold has settled that."""
    inputs, unlabelled = problem.inputs, problem.unlabelled
    if unlabelled is None or not inputs.kind_is_open or scope.dry_run:
        return problem
    solver = replace(inputs.solver(Single(cap=problem.cap), inputs.variants[:1]), probes_scores=problem.may_use_scores)
    replies = await first_replies(scope, solver, inputs.task, shuffled(problem.questions, problem.seed))
    task = task_by_replies(inputs.task, replies, unlabelled.labels)
    if warning := how_replies_are_read(task, replies):
        scope.warn(warning)

    grading = read_as(task, inputs.grading)
    reference = unlabelled.reference and replace(unlabelled.reference, grading=grading)
    return replace(
        problem,
        inputs=replace(inputs, task=task, grading=grading),
        unlabelled=replace(unlabelled, grading=read_as(task, unlabelled.grading), reference=reference),
    )
