"""Writing a decision up as a plan."""

import math
from collections import Counter

from msgspec.structs import replace

from thinkroom.core.plan import Candidate, Confirmation, Example, PlayedVote, TokensBasis
from thinkroom.core.room import MESSAGE
from thinkroom.forecast import choice
from thinkroom.forecast.intervals import accuracy_interval, gap_interval, mean_interval
from thinkroom.forecast.probe import FIRST_SAMPLES
from thinkroom.forecast.synergy import closed_form
from thinkroom.planning.advice import reason
from thinkroom.planning.candidates import Setup
from thinkroom.planning.cautions import NOTICEABLE_OPTIMISM, cautions, is_extrapolated
from thinkroom.planning.decision import Decision
from thinkroom.planning.forecasts import Forecasts
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.probe_warnings import probe_warnings
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_advice import reading_advice
from thinkroom.planning.result import Plan
from thinkroom.planning.sampling import MEAN_SAMPLES, is_adaptive

SHOWN_END = 200
"""The characters that an example shows at each end of a text: a few lines of a terminal."""


def empty_plan(problem: Problem, basis: TokensBasis | None, dry_run: bool = False) -> Plan:
    """Return a plan that holds what was asked for, and no finding."""
    inputs = problem.inputs
    warnings = list(inputs.warnings)
    notes = []
    if dry_run and is_adaptive(problem):
        notes.append(
            f"The probe draws {FIRST_SAMPLES} samples of each question, and then more where the replies disagree: "
            f"at most {MEAN_SAMPLES} a question on average. --samples fixes the number."
        )
    if dry_run and problem.held_back:
        warnings.append("The bound leaves out --confirm, whose cost depends on the plan.")
    return Plan(
        models=[variant.label for variant in inputs.variants],
        task=inputs.task,
        window=problem.window,
        budget=problem.budget,
        tolerance=problem.tolerance,
        tokens_basis=basis,
        advice=notes,
        warnings=warnings,
    )


def write_up(problem: Problem, measured: Measurements, decision: Decision, confirmation: Confirmation | None) -> Plan:
    """Return the whole plan: the candidates, the recommendation, and the reasons for it."""
    if not decision.forecasts:  # the limit on spending stopped the probe that every candidate needed
        return empty_plan(problem, measured.tokens_basis)
    on_frontier = choice.frontier(decision.forecasts, measured.unit)
    candidates = {setup: _candidate(problem, decision, setup, setup in on_frontier) for setup in decision.forecasts}
    return replace(
        empty_plan(problem, measured.tokens_basis),
        recommended=candidates[decision.pick] if decision.pick else None,
        reason=reason(problem, measured, decision),
        advice=list(cautions(problem, measured, decision)),
        warnings=[*problem.inputs.warnings, *probe_warnings(measured, decision)],
        cost=measured.unit,
        questions=len(measured.questions),
        probes=measured.summaries,
        confirmation=confirmation,
        revisions=[reading.summary for reading in measured.readings.values() if reading.summary],
        reading=reading_advice(problem, measured, _readers_and_rivals(decision)) if measured.has_right_sample else None,
        played=_played(decision),
        example=None if measured.has_right_sample else _example(measured),
        theory=_theory(problem, measured),
        candidates=list(candidates.values()),
        probed=sorted(sampled.question.fingerprint for sampled in measured.questions),
    )


def _candidate(problem: Problem, decision: Decision, setup: Setup, on_frontier: bool) -> Candidate:
    forecast = decision.forecasts[setup]
    baseline = decision.baseline(setup)
    low, high = accuracy_interval(forecast)
    if setup == decision.pick and decision.optimism >= NOTICEABLE_OPTIMISM:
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
        extrapolated=is_extrapolated(setup, forecast),
        objection=decision.objections.get(setup),
    )


def _readers_and_rivals(decision: Decision) -> Forecasts:
    """Return the candidates that read, and those others that could be recommended in their place."""
    return {
        setup: forecast
        for setup, forecast in decision.forecasts.items()
        if setup.strategy.reads_replies or setup not in decision.objections
    }


def _played(decision: Decision) -> PlayedVote | None:
    """Return what the pick gained on the real samples. A lower cap is not played, so its gain there would mislead."""
    pick = decision.pick
    if pick is None or pick.strategy.cap != decision.single_for(pick).strategy.cap:
        return None
    played = decision.forecasts[pick].played
    if played is None:
        return None
    return PlayedVote(calls=played.calls, gain=float(played.gains.mean()), gain_interval=mean_interval(played.gains))


def _example(measured: Measurements) -> Example:
    """Return a sample with the commonest outcome."""
    samples = [(each.question, sample) for each in measured.questions for own in each.by_variant for sample in own]
    outcome, _ = Counter(sample.outcome for _, sample in samples).most_common(1)[0]
    question, sample = next(pair for pair in samples if pair[1].outcome == outcome)
    answer = sample.turn.answer
    return Example(
        id=question.id,
        reply=_shortened(sample.turn.reply.text),
        answer=None if answer is None else _shortened(answer),
        gold=None if question.gold is None else _shortened(question.gold),
        outcome=outcome,
    )


def _shortened(text: str) -> str:
    """Keep the two ends of a long text, where its instructions are echoed and its answer stands."""
    return text if len(text) <= 2 * SHOWN_END else f"{text[:SHOWN_END]} … {text[-SHOWN_END:]}"


def _theory(problem: Problem, measured: Measurements) -> dict[str, float | None] | None:
    """Return the paper's closed form for the first variant, which needs a window and the lengths of replies."""
    if not problem.window or not measured.tokens_basis:
        return None
    variant = measured.variants[0]
    message_tokens = float(variant.probe.cost(MESSAGE).mean())
    return closed_form(variant.probe, float(variant.prompt_tokens.mean()), problem.window, message_tokens)
