"""Writing a decision up as a plan."""

import math

from msgspec.structs import replace

from thinkroom.core.plan import Candidate, Confirmation
from thinkroom.core.room import MESSAGE
from thinkroom.forecast import choice
from thinkroom.forecast.intervals import accuracy_interval, gap_interval
from thinkroom.forecast.synergy import closed_form
from thinkroom.planning import advice
from thinkroom.planning.candidates import Setup
from thinkroom.planning.decision import Decision
from thinkroom.planning.probe import Measurements
from thinkroom.planning.probe_warnings import probe_warnings
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_advice import reading_advice
from thinkroom.planning.result import Plan


def empty_plan(problem: Problem, dry_run: bool = False) -> Plan:
    """Return a plan that holds what was asked for, and no finding."""
    inputs = problem.inputs
    warnings = list(inputs.warnings)
    if dry_run and problem.held_back:
        warnings.append("The bound leaves out --confirm, whose cost depends on the plan.")
    return Plan(
        models=[variant.label for variant in inputs.variants],
        task=inputs.task,
        window=problem.window,
        budget=problem.budget,
        tolerance=problem.tolerance,
        warnings=warnings,
    )


def write_up(problem: Problem, measured: Measurements, decision: Decision, confirmation: Confirmation | None) -> Plan:
    """Return the whole plan: the candidates, the recommendation, and the reasons for it."""
    if not decision.forecasts:  # the limit on spending stopped the probe that every candidate needed
        return empty_plan(problem)
    on_frontier = choice.frontier(decision.forecasts, measured.unit)
    candidates = {setup: _candidate(problem, decision, setup, setup in on_frontier) for setup in decision.forecasts}
    return replace(
        empty_plan(problem),
        recommended=candidates[decision.pick] if decision.pick else None,
        reason=advice.reason(problem, measured, decision),
        advice=advice.cautions(problem, measured, decision),
        warnings=[*problem.inputs.warnings, *probe_warnings(measured, decision)],
        cost=measured.unit,
        tokens_basis=measured.tokens_basis,
        questions=len(measured.questions),
        probes=measured.summaries,
        confirmation=confirmation,
        revisions=[reading.summary for reading in measured.readings.values() if reading.summary],
        reading=reading_advice(problem, measured, decision.forecasts),
        theory=_theory(problem, measured),
        candidates=list(candidates.values()),
        probed=sorted(sampled.question.fingerprint for sampled in measured.questions),
    )


def _candidate(problem: Problem, decision: Decision, setup: Setup, on_frontier: bool) -> Candidate:
    forecast = decision.forecasts[setup]
    baseline = decision.baseline(setup)
    low, high = accuracy_interval(forecast)
    if setup == decision.pick and decision.optimism >= advice.NOTICEABLE_OPTIMISM:
        low = max(0.0, low - decision.optimism)
    return Candidate(
        strategy=str(setup.strategy),
        models=[problem.inputs.variants[index].label for index in setup.team],
        accuracy=forecast.accuracy,
        interval=(low, high),
        gain=forecast.accuracy - baseline.accuracy,
        gain_interval=gap_interval(forecast, baseline),
        tokens=None if math.isnan(forecast.cost.tokens) else forecast.cost.tokens,
        usd=None if math.isnan(forecast.cost.usd) else forecast.cost.usd,
        calls=forecast.cost.calls,
        rounds=forecast.rounds,
        basis=forecast.basis,
        frontier=on_frontier,
        rule=setup.table,
    )


def _theory(problem: Problem, measured: Measurements) -> dict[str, float | None] | None:
    """Return the paper's closed form for the first variant, which needs a window and the lengths of replies."""
    if not problem.window or not measured.tokens_basis:
        return None
    variant = measured.variants[0]
    message_tokens = float(variant.probe.cost(MESSAGE).mean())
    return closed_form(variant.probe, float(variant.prompt_tokens.mean()), problem.window, message_tokens)
