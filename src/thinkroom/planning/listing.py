"""From forecasts to the candidates that a plan lists."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from thinkroom.core.plan import Candidate
from thinkroom.core.stopping import StopRule
from thinkroom.core.words import counted
from thinkroom.forecast import choice
from thinkroom.forecast.intervals import accuracy_interval, chance_of_reaching, gap_interval
from thinkroom.forecast.large_vote import with_doubt
from thinkroom.forecast.result import Forecast
from thinkroom.forecast.voting import forecast_vote
from thinkroom.models.variant import Variant
from thinkroom.planning.assessment import assess
from thinkroom.planning.candidates import Setup
from thinkroom.planning.cautions import NOTICEABLE_OPTIMISM, is_extrapolated
from thinkroom.planning.decision import Decision
from thinkroom.planning.measurements import Dropped, Measurements
from thinkroom.planning.problem import Problem
from thinkroom.strategies import Single, Strategy


def listed_candidates(problem: Problem, measured: Measurements, decision: Decision) -> dict[Setup, Candidate]:
    """Return every candidate of the decision as the plan lists it."""
    on_frontier = choice.frontier(decision.forecasts, measured.unit)
    return {
        setup: replace(_listed(problem, measured, decision, setup, forecast), frontier=setup in on_frontier)
        for setup, forecast in decision.forecasts.items()
    }


def single_calls_of_dropped(problem: Problem, measured: Measurements) -> dict[Variant, Candidate]:
    """Return one call of each variant that was dropped, from the samples that it got."""
    return {each.variant: _dropped_call(problem, each) for each in measured.dropped}


def first_variants_call(problem: Problem, measured: Measurements, decision: Decision) -> Candidate:
    """Return one call of the first variant, where that was not dropped."""
    setup, forecast = next(iter(decision.singles.items()))
    return _listed(problem, measured, decision, setup, forecast)


def summary_of(problem: Problem, measured: Measurements, setup: Setup, forecast: Forecast) -> str:
    """Return what a candidate does, in plain words."""
    strategy = setup.strategy
    words = strategy.in_words(problem.names(setup.team), forecast.cost.calls)
    probes_cap = max(measured.variants[index].cap or math.inf for index in setup.team)
    if strategy.finish:
        return f"{words}, forcing an answer from a reply that is cut off"
    if strategy.cap and strategy.cap < probes_cap:
        return f"{words}, cutting replies at {counted(strategy.cap, 'token')}"
    return words


def _listed(
    problem: Problem, measured: Measurements, decision: Decision, setup: Setup, forecast: Forecast
) -> Candidate:
    variants = [problem.inputs.variants[index] for index in setup.team]
    single = decision.baseline(setup)
    if measured.regraded and measured.regraded.doubt:
        forecast = with_doubt(forecast, measured.regraded.doubt)
    candidate = _figures(problem, setup.strategy, variants, forecast, decision.optimism)
    if measured.is_agreement:
        candidate = replace(candidate, accuracy=None, agreement=forecast.accuracy)
    low, high = candidate.interval
    if setup == decision.pick and decision.optimism >= NOTICEABLE_OPTIMISM:
        low = max(0.0, low - decision.optimism)
    return replace(
        candidate,
        summary=summary_of(problem, measured, setup, forecast),
        interval=(low, high),
        gain=forecast.accuracy - single.accuracy,
        gain_interval=gap_interval(forecast, single),
        rule=setup.table,
        extrapolated=is_extrapolated(setup, forecast),
        objection=decision.objections.get(setup),
    )


def _dropped_call(problem: Problem, dropped: Dropped) -> Candidate:
    one_call = StopRule.at_lead(1, None)
    forecast = forecast_vote([dropped.probed], 0, one_call, cap=None)
    forecast = assess(problem, forecast, dropped.probed.episodes.of(one_call, cap=None))
    strategy = Single(cap=dropped.probed.cap)
    return replace(
        _figures(problem, strategy, [dropped.variant], forecast, optimism=0.0),
        summary=strategy.in_words([problem.planned[dropped.variant].name], 1),
        objection="it fell behind another variant, and the probe dropped it",
    )


def _figures(
    problem: Problem, strategy: Strategy, variants: Sequence[Variant], forecast: Forecast, optimism: float
) -> Candidate:
    """Return a candidate with all that follows from its own forecast."""
    candidate = Candidate(
        strategy=str(strategy),
        models=[variant.label for variant in variants],
        variants=[problem.planned[variant].name for variant in variants],
        accuracy=forecast.accuracy,
        interval=accuracy_interval(forecast),
        gain=0.0,
        gain_interval=(0.0, 0.0),
        tokens=None if math.isnan(forecast.cost.tokens) else forecast.cost.tokens,
        usd=None if math.isnan(forecast.cost.usd) else forecast.cost.usd,
        calls=forecast.cost.calls,
        rounds=forecast.rounds,
        basis=forecast.basis,
        weighing=forecast.weighing,
        seconds=forecast.seconds,
        chance=chance_of_reaching(forecast, problem.target, optimism) if problem.target else None,
        calibration=forecast.calibrated.stages if forecast.calibrated else [],
    )
    if cut := forecast.cut:
        candidate.threshold = cut.threshold
        candidate.coverage, candidate.coverage_interval = cut.coverage.value, cut.coverage.interval
        if cut.precision:
            candidate.precision, candidate.precision_interval = cut.precision.value, cut.precision.interval
    return candidate
