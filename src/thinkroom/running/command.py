"""Carry out a strategy on every question."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from msgspec import structs

from thinkroom.core.errors import InputError
from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.question import Question
from thinkroom.models.address import without_keys
from thinkroom.running.options import RunOptions
from thinkroom.running.result import RunResult
from thinkroom.running.tally import RunTally
from thinkroom.runtime.answers import Answer, answer_question
from thinkroom.runtime.deploy import (
    candidate_named,
    departures,
    is_edited,
    models_for,
    read_plan,
    recommended,
    solver_for,
)
from thinkroom.runtime.inputs import Inputs, ledgers_among, load, require_text
from thinkroom.runtime.origin import with_origin
from thinkroom.runtime.redaction import redact
from thinkroom.runtime.scope import call_mode, command_scope
from thinkroom.strategies import parse_spec
from thinkroom.strategies.context import Solver


@dataclass(frozen=True)
class _Job:
    """What is to be run, and on what."""

    inputs: Inputs
    solver: Solver
    forecast: Candidate | None = None


async def run(options: RunOptions, take: Callable[[Answer], None] | None = None) -> RunResult:
    """Answer the questions. Each answer goes, in order, to `take` if it is given, and else into the result."""
    plan = None if options.plan is None else read_plan(options.plan)
    if plan:
        options = with_origin(replace(options, window=options.window or plan.window), plan)
    job = await _planned_job(options, plan) if plan else await _unplanned_job(options)
    solver = job.solver
    require_text(job.inputs.questions, solver.models)

    tally = RunTally(job.inputs, probed=set(plan.probed) if plan else set(), may_abstain=solver.threshold is not None)
    silent_calls: Counter[str] = Counter()
    answers: list[Answer] = []
    take = take or answers.append
    is_bare_vote = solver.strategy.is_plain_vote and not solver.strategy.finish
    async with command_scope(options, ledgers_among(options.questions)) as scope:

        async def answer(question: Question) -> tuple[Question, Answer]:
            return question, await answer_question(scope, solver, question, silent_calls=silent_calls)

        def record(answered: tuple[Question, Answer]) -> None:
            if not scope.dry_run:
                question, answer = answered
                tally.add(question, answer, is_bare_vote)
                take(answer)

        await scope.stream("Answering", job.inputs.questions, answer, [*solver.models, *solver.grading.models], record)

    labels = [variant.label for variant in solver.variants]
    result = RunResult(strategy=str(solver.strategy), models=labels, forecast=job.forecast, answers=answers)
    result = tally.entered_in(result, silent_calls)
    result.warnings = job.inputs.warnings + result.warnings
    result.how_read = job.inputs.how_read
    result = scope.billed(result)
    return redact(result) if options.redact else result


async def _planned_job(options: RunOptions, plan: PlanData) -> _Job:
    candidate = recommended(plan) if options.strategy is None else candidate_named(plan, options.strategy)
    inputs = await load(options.questions, options, plan.task)
    models = models_for(plan, candidate, inputs.models, options)
    solver = solver_for(plan, candidate, models, inputs.task, inputs.grading)
    inputs.warnings.extend(departures(plan, candidate, solver, inputs.task, call_mode(options).window))
    if is_edited(plan, candidate):
        return _Job(inputs, solver)
    return _Job(inputs, solver, structs.replace(candidate, models=list(map(without_keys, candidate.models))))


async def _unplanned_job(options: RunOptions) -> _Job:
    if not options.strategy:
        raise InputError("Say what to run: --plan plan.json, or a --strategy such as vote:n=5.")
    strategy = parse_spec(options.strategy)
    inputs = await load(options.questions, options)
    inputs.require_models()
    return _Job(inputs, inputs.solver(strategy, inputs.variants).checked())
