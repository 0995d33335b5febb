"""Writing a decision up as a plan."""

from collections import Counter

from msgspec.structs import replace

from thinkroom.core.mistakes import Example, shortened
from thinkroom.core.plan import Candidate, Confirmation, Cut, PlayedVote, ProbeSummary, TokensBasis
from thinkroom.core.room import MESSAGE
from thinkroom.forecast.intervals import mean_interval
from thinkroom.forecast.probe import FIRST_SAMPLES
from thinkroom.forecast.synergy import closed_form
from thinkroom.planning.advice import reason
from thinkroom.planning.alternatives import knee, next_step
from thinkroom.planning.candidates import Setup
from thinkroom.planning.cautions import cautions
from thinkroom.planning.decision import Decision
from thinkroom.planning.expectations import expectations
from thinkroom.planning.first_round import may_race
from thinkroom.planning.forecasts import Forecasts
from thinkroom.planning.listing import first_variants_call, listed_candidates, single_calls_of_dropped
from thinkroom.planning.measurements import Measurements, Unmeasured
from thinkroom.planning.probe_warnings import probe_warnings
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_advice import reading_advice
from thinkroom.planning.result import Plan
from thinkroom.planning.sampling import MEAN_SAMPLES, is_adaptive
from thinkroom.planning.unlabelled.write_up import as_it_was_graded
from thinkroom.runtime.misreading import MisreadingTally
from thinkroom.runtime.mistakes import Examples, judge_warnings
from thinkroom.strategies import Single

CURVE_POINTS = 25
"""The thresholds at which precision is set against coverage: enough for a smooth plot."""


def unmeasured_plan(problem: Problem, unmeasured: Unmeasured, dry_run: bool) -> Plan:
    """Return the plan of a probe that gave nothing to forecast from."""
    return replace(_empty_plan(problem, unmeasured.tokens_basis, dry_run), to_label=unmeasured.to_label)


def _empty_plan(problem: Problem, basis: TokensBasis | None, dry_run: bool = False) -> Plan:
    """Return a plan that holds what was asked for, and no finding."""
    inputs = problem.inputs
    warnings = list(inputs.warnings)
    notes = []
    if dry_run and is_adaptive(problem):
        notes.append(
            f"The probe draws {FIRST_SAMPLES} samples of each question, and then more where the replies disagree: "
            f"at most {MEAN_SAMPLES} a question on average. --samples fixes the number."
        )
    if dry_run and may_race(problem):
        notes.append("The bound counts every variant to the end. A live probe drops those that fall behind.")
    if dry_run and problem.held_back:
        warnings.append("The bound leaves out --confirm, whose cost depends on the plan.")
    return Plan(
        models=[model.label for model in dict.fromkeys(variant.model for variant in problem.planned)],
        variants=list(problem.planned.values()),
        strategies=list(map(str, problem.strategies)),
        target=problem.target,
        precision=problem.precision,
        max_seconds=problem.max_seconds,
        task=inputs.task,
        window=problem.window,
        budget=problem.budget,
        tolerance=problem.tolerance,
        tokens_basis=basis,
        of_requests=any(question.is_own_request for question in problem.questions),
        advice=notes,
        how_read=inputs.how_read,
        warnings=warnings,
    )


def write_up(problem: Problem, measured: Measurements, decision: Decision, confirmation: Confirmation | None) -> Plan:
    """Return the whole plan: the candidates, the recommendation, and the reasons for it."""
    if not decision.forecasts:  # the limit on spending stopped the probe that every candidate needed
        return _empty_plan(problem, measured.tokens_basis)
    candidates = listed_candidates(problem, measured, decision)
    dropped = single_calls_of_dropped(problem, measured)
    first_variant = next(iter(problem.planned))
    lists_single_calls = not problem.strategies or any(isinstance(each, Single) for each in problem.strategies)

    def listed(setup: Setup | None) -> Candidate | None:
        return candidates[setup] if setup else None

    grading = problem.inputs.grading
    failures = _failures(problem, measured)
    scores = [sample.score for each in measured.questions for sample in each.samples if sample.group is not None]
    about_judge = judge_warnings(grading, scores.count(None), len(scores))
    plan = replace(
        _empty_plan(problem, measured.tokens_basis),
        measure="score" if grading.judge or set(scores) - {0, 1, None} else "accuracy",
        failures=failures,
        judge_failures=scores.count(None) if grading.judge else 0,
        recommended=listed(decision.pick),
        baseline=dropped.get(first_variant) or first_variants_call(problem, measured, decision),
        knee=listed(knee(problem, measured, decision)),
        next_step=listed(next_step(problem, measured, decision)),
        precision_curve=_precision_curve(decision),
        reason=reason(problem, measured, decision),
        advice=list(cautions(problem, measured, decision)),
        warnings=[
            *problem.inputs.warnings,
            *_misreadings(problem, measured),
            *probe_warnings(problem, measured, decision),
            *about_judge,
        ],
        cost=measured.unit,
        questions=len(measured.questions),
        probes=_probes(problem, measured),
        confirmation=confirmation,
        revisions=[reading.summary for reading in measured.readings.values() if reading.summary],
        reading=reading_advice(problem, measured, _readers_and_rivals(decision)) if measured.has_right_sample else None,
        played=_played(decision),
        example=None if measured.has_right_sample else next(iter(failures), _first_sample(measured)),
        expected=expectations(problem, measured, decision.pick),
        theory=_theory(problem, measured),
        candidates=[*candidates.values(), *(dropped.values() if lists_single_calls else ())],
        probed=sorted(sampled.question.fingerprint(problem.inputs.task.columns) for sampled in measured.questions),
    )
    return as_it_was_graded(plan, problem, measured, decision)


def _probes(problem: Problem, measured: Measurements) -> list[ProbeSummary]:
    """Return what each variant did on the probe, in the order in which they were given."""
    summaries = dict(zip(problem.inputs.variants, measured.summaries, strict=True))
    for each in measured.dropped:
        summaries[each.variant] = replace(each.summary, dropped_after=each.dropped_after)
    return [replace(summaries[variant], variant=planned.name) for variant, planned in problem.planned.items()]


def _precision_curve(decision: Decision) -> list[Cut]:
    calibrated = decision.forecasts[decision.pick].calibrated if decision.pick else None
    return calibrated.curve(CURVE_POINTS) if calibrated else []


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


def _failures(problem: Problem, measured: Measurements) -> list[Example]:
    """Return some samples that were not right, those with the commonest outcome first."""
    samples = [(each.question, sample) for each in measured.as_known for sample in each.samples if not sample.is_right]
    outcomes = Counter(sample.outcome for _, sample in samples)
    examples = Examples()
    for question, sample in sorted(samples, key=lambda pair: -outcomes[pair[1].outcome]):
        turn = sample.turn
        by = problem.planned[turn.variant].name if len(problem.planned) > 1 else None
        examples.add(question, turn.text, turn.answer, sample.outcome, sample.score, by)
    return examples.listed()


def _first_sample(measured: Measurements) -> Example:
    """Return a sample to show where none is known to be wrong, and none agrees with the reference."""
    sampled = measured.questions[0]
    turn = sampled.samples[0].turn
    text, answer = shortened(turn.text), turn.answer and shortened(turn.answer)
    return Example(id=sampled.question.id, reply=text, answer=answer, gold=None, outcome="ungraded")


def _misreadings(problem: Problem, measured: Measurements) -> list[str]:
    """Return the warnings about each variant whose samples seem to have been misread."""
    variants = problem.inputs.variants
    tallies = [MisreadingTally(problem.inputs.grading) for _ in variants]
    for each in measured.as_known:
        for tally, samples in zip(tallies, each.by_variant, strict=True):
            for sample in samples:
                tally.add(each.question, sample.turn.text, sample.turn.answer, sample.outcome, sample.score)
    names = problem.names(range(len(variants))) if len(problem.planned) > 1 else [""]
    return [warning for tally, name in zip(tallies, names, strict=True) for warning in tally.warnings(name)]


def _theory(problem: Problem, measured: Measurements) -> dict[str, float | None] | None:
    """Return the paper's closed form for the first variant, which needs a window and the lengths of replies."""
    is_first = problem.inputs.variants[0] == next(iter(problem.planned))
    has_plain_grades = not measured.variants[0].has_parts and not measured.regraded
    if not problem.window or not is_first or not measured.tokens_basis or not has_plain_grades:
        return None
    variant = measured.variants[0]
    message_tokens = float(variant.probe.cost(MESSAGE).mean())
    return closed_form(variant.probe, float(variant.prompt_tokens.mean()), problem.window, message_tokens)
