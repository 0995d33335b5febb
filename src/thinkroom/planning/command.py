"""How `plan` reaches its recommendation: probe, forecast, decide."""

import asyncio

from thinkroom.planning.confirm import confirm
from thinkroom.planning.decision import Decision, after_confirmation, decide, pick_among
from thinkroom.planning.first_round import first_round
from thinkroom.planning.forecasts import forecast_candidates
from thinkroom.planning.measurements import Measurements, Unmeasured
from thinkroom.planning.options import PlanOptions
from thinkroom.planning.probe import probe
from thinkroom.planning.problem import Problem, read_problem
from thinkroom.planning.reading_trial import awaits_trial, reading_objection, try_out_reading
from thinkroom.planning.result import Plan
from thinkroom.planning.unlabelled.answer_kind import with_kind_of_replies
from thinkroom.planning.unlabelled.regrading import with_reference_answers
from thinkroom.planning.write_up import unmeasured_plan, write_up
from thinkroom.runtime.inputs import ledgers_among
from thinkroom.runtime.origin import remember_origin
from thinkroom.runtime.redaction import redact
from thinkroom.runtime.scope import Scope, command_scope

MOST_TRIALS = 3
"""How many candidates that read may be tried for real, one after another, as each looks best in its turn."""


async def plan(options: PlanOptions) -> Plan:
    """Return the plan for the options' questions and models, with what it cost to make."""
    problem = await read_problem(options)
    async with command_scope(options, ledgers_among(options.questions)) as scope:
        result = await _make_plan(scope, problem)
    remember_origin(result, options)
    result = scope.billed(result)
    return redact(result) if options.redact else result


async def _make_plan(scope: Scope, problem: Problem) -> Plan:
    # With no golds, learn from a few replies how to read them, and ask any reference.
    problem = await with_kind_of_replies(scope, problem)
    problem = await with_reference_answers(scope, problem)

    # Draw a few samples of each question from each variant, and drop the hopeless variants on the way.
    first = await first_round(scope, problem)
    problem = first.problem

    # Draw more where the replies disagree, and try a few revisions. With too few golds, something else grades them.
    measured = await probe(scope, first)
    if isinstance(measured, Unmeasured):
        return unmeasured_plan(problem, measured, scope.dry_run)
    problem = measured.regraded.problem if measured.regraded else problem

    # Forecast every candidate from those, and pick one. This makes no call.
    decision = await _forecast_and_decide(scope, problem, measured)

    # A debate or a refinement that looks best is tried for real first, which may change the pick.
    for _ in range(MOST_TRIALS):
        measured_further = await _try_out(scope, problem, measured, decision)
        if measured_further is None:
            break
        measured = measured_further
        decision = await _forecast_and_decide(scope, problem, measured)

    # With --confirm, the pick meets a single call on questions that the probe did not use, and gives way if it loses.
    confirmation = await confirm(scope, problem, measured, decision)
    decision = after_confirmation(problem, measured, decision, confirmation)
    return await asyncio.to_thread(write_up, problem, measured, decision, confirmation)


async def _forecast_and_decide(scope: Scope, problem: Problem, measured: Measurements) -> Decision:
    loop = asyncio.get_running_loop()

    def report(done: int, steps: int) -> None:
        loop.call_soon_threadsafe(scope.report, "Forecasting", done, steps)

    forecasts = await asyncio.to_thread(forecast_candidates, problem, measured, report)
    return await asyncio.to_thread(decide, problem, measured, forecasts)


async def _try_out(scope: Scope, problem: Problem, measured: Measurements, decision: Decision) -> Measurements | None:
    """Measure the candidate that reads, if one is the pick, or would be but for not having been measured."""
    if decision.pick is None or scope.mode.batch or scope.stopped or problem.inputs.are_recorded:
        return None
    lasting = {
        setup: objection
        for setup, objection in decision.objections.items()
        if not awaits_trial(measured, setup) or objection != reading_objection(problem, measured, setup)
    }
    for setup in (pick_among(problem, measured, decision.forecasts, lasting), decision.pick):
        if setup and (further := await try_out_reading(scope, problem, measured, setup)):
            return further
    return None
