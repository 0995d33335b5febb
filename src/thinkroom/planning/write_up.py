"""Writing a decision up as a plan."""

import math
from collections import Counter

from msgspec.structs import replace

from thinkroom.core.mistakes import Example
from thinkroom.core.plan import Candidate, Confirmation, PlayedVote, TokensBasis
from thinkroom.core.room import MESSAGE
from thinkroom.forecast import choice
from thinkroom.forecast.intervals import accuracy_interval, gap_interval, mean_interval
from thinkroom.forecast.probe import FIRST_SAMPLES
from thinkroom.forecast.synergy import closed_form
from thinkroom.models.variant import Variant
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
from thinkroom.runtime.misreading import MisreadingTally
from thinkroom.runtime.mistakes import Examples, judge_warnings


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
        how_read=inputs.how_read,
        warnings=warnings,
    )


def write_up(problem: Problem, measured: Measurements, decision: Decision, confirmation: Confirmation | None) -> Plan:
    """Return the whole plan: the candidates, the recommendation, and the reasons for it."""
    if not decision.forecasts:  # the limit on spending stopped the probe that every candidate needed
        return empty_plan(problem, measured.tokens_basis)
    on_frontier = choice.frontier(decision.forecasts, measured.unit)
    candidates = {setup: _candidate(problem, decision, setup, setup in on_frontier) for setup in decision.forecasts}
    grading = problem.inputs.grading
    failures = _failures(measured, problem.inputs.variants)
    scores = [sample.score for each in measured.questions for sample in each.samples if sample.group is not None]
    about_judge = judge_warnings(grading, scores.count(None), len(scores))
    return replace(
        empty_plan(problem, measured.tokens_basis),
        measure="score" if grading.judge or set(scores) - {0, 1} else "accuracy",
        failures=failures,
        judge_failures=scores.count(None),
        recommended=candidates[decision.pick] if decision.pick else None,
        reason=reason(problem, measured, decision),
        advice=list(cautions(problem, measured, decision)),
        warnings=[
            *problem.inputs.warnings,
            *_misreadings(problem, measured),
            *probe_warnings(measured, decision),
            *about_judge,
        ],
        cost=measured.unit,
        questions=len(measured.questions),
        probes=measured.summaries,
        confirmation=confirmation,
        revisions=[reading.summary for reading in measured.readings.values() if reading.summary],
        reading=reading_advice(problem, measured, _readers_and_rivals(decision)) if measured.has_right_sample else None,
        played=_played(decision),
        example=None if measured.has_right_sample else failures[0],
        theory=_theory(problem, measured),
        candidates=list(candidates.values()),
        probed=sorted(sampled.question.fingerprint(problem.inputs.task.columns) for sampled in measured.questions),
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


def _failures(measured: Measurements, variants: list[Variant]) -> list[Example]:
    """Return some samples that were not right, those with the commonest outcome first."""
    samples = [(each.question, sample) for each in measured.questions for sample in each.samples]
    outcomes = Counter(sample.outcome for _, sample in samples)
    examples = Examples()
    for question, sample in sorted(samples, key=lambda pair: -outcomes[pair[1].outcome]):
        turn = sample.turn
        by = f"model {variants.index(turn.variant) + 1}" if len(variants) > 1 else None
        examples.add(question, turn.text, turn.answer, sample.outcome, sample.score, by)
    return examples.listed()


def _misreadings(problem: Problem, measured: Measurements) -> list[str]:
    """Return the warnings about each variant whose samples seem to have been misread."""
    variants = problem.inputs.variants
    tallies = [MisreadingTally(problem.inputs.grading) for _ in variants]
    for each in measured.questions:
        for sample in each.samples:
            turn = sample.turn
            tally = tallies[variants.index(turn.variant)]
            tally.add(each.question, turn.text, turn.answer, sample.outcome, sample.score)
    names = [f"model {place}" for place in range(1, len(variants) + 1)] if len(variants) > 1 else [""]
    return [warning for tally, name in zip(tallies, names, strict=True) for warning in tally.warnings(name)]


def _theory(problem: Problem, measured: Measurements) -> dict[str, float | None] | None:
    """Return the paper's closed form for the first variant, which needs a window and the lengths of replies."""
    if not problem.window or not measured.tokens_basis or measured.variants[0].has_parts:
        return None
    variant = measured.variants[0]
    message_tokens = float(variant.probe.cost(MESSAGE).mean())
    return closed_form(variant.probe, float(variant.prompt_tokens.mean()), problem.window, message_tokens)
