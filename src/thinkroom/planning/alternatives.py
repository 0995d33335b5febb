"""The candidates that are worth knowing of beside the pick: a cheaper one, and the best step up."""

from thinkroom.forecast import choice
from thinkroom.planning.candidates import Setup
from thinkroom.planning.decision import Decision
from thinkroom.planning.forecasts import Forecasts
from thinkroom.planning.goals import coverage, in_time
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem

WORTH_A_STEP = 0.01
"""The least gain that is offered as a step, however low the tolerance."""
WORTH_A_KNEE = 0.7
"""A cheaper candidate is shown only if it costs at most this share of the pick."""


def knee(problem: Problem, measured: Measurements, decision: Decision) -> Setup | None:
    """Return the knee of the frontier below the pick, where nothing has said how much is enough."""
    if decision.pick is None or problem.budget or problem.target or problem.precision:
        return None
    picked = decision.forecasts[decision.pick]
    most = WORTH_A_KNEE * picked.cost.in_unit(measured.unit)
    cheaper = {
        setup: each for setup, each in _sound(problem, decision).items() if each.cost.in_unit(measured.unit) <= most
    }
    return choice.knee(cheaper, picked, measured.unit)


def steps_up(problem: Problem, decision: Decision) -> Forecasts:
    """Return the candidates that are more accurate than the pick by a step, and that only money stands against."""
    if decision.pick is None:
        return {}
    picked = decision.forecasts[decision.pick]
    floor = picked.accuracy + max(problem.tolerance / 100, WORTH_A_STEP) + choice.ROUNDING
    least_coverage = coverage(picked) - WORTH_A_STEP  # it is no step up to abstain more often
    return {
        setup: forecast
        for setup, forecast in _sound(problem, decision).items()
        if forecast.accuracy > floor and coverage(forecast) >= least_coverage
    }


def next_step(problem: Problem, measured: Measurements, decision: Decision) -> Setup | None:
    """Return the step up that adds the most accuracy for what it adds to the cost."""
    if decision.pick is None or (problem.precision and not problem.target):  # the aim is then coverage
        return None
    return choice.best_step(steps_up(problem, decision), decision.forecasts[decision.pick], measured.unit)


def _sound(problem: Problem, decision: Decision) -> Forecasts:
    quick_enough = in_time(problem, decision.forecasts)
    return {setup: forecast for setup, forecast in quick_enough.items() if setup not in decision.objections}
