"""How `plan` reaches its recommendation: probe, forecast, decide."""

import asyncio

from thinkroom.planning.confirm import confirm
from thinkroom.planning.decision import decide
from thinkroom.planning.forecasts import forecast_candidates
from thinkroom.planning.options import PlanOptions
from thinkroom.planning.probe import probe
from thinkroom.planning.problem import Problem, read_problem
from thinkroom.planning.result import Plan
from thinkroom.planning.write_up import empty_plan, write_up
from thinkroom.runtime.origin import remember_origin
from thinkroom.runtime.scope import Scope, command_scope


async def plan(options: PlanOptions) -> Plan:
    """Return the plan for the options' questions and models, with what it cost to make."""
    problem = await read_problem(options)
    async with command_scope(options) as scope:
        result = await _probe_forecast_decide(scope, problem)
    remember_origin(result, options)
    return scope.billed(result)


async def _probe_forecast_decide(scope: Scope, problem: Problem) -> Plan:
    # 1. Draw a few samples of each question from each variant, and try a few revisions.
    measurements = await probe(scope, problem)
    if measurements is None:  # a dry run, or the limit on spending left nothing to go by
        return empty_plan(problem, scope.dry_run)

    # 2. Forecast the accuracy and cost of every candidate from those. This makes no call.
    forecasts = await asyncio.to_thread(forecast_candidates, problem, measurements)

    # 3. Pick the cheapest candidate that fits the budget and is nearly as accurate as the best that does.
    decision = await asyncio.to_thread(decide, problem, measurements, forecasts)

    # With --confirm, test the pick against a single call, on questions that the probe did not use.
    confirmation = await confirm(scope, problem, measurements, decision)
    return await asyncio.to_thread(write_up, problem, measurements, decision, confirmation)
