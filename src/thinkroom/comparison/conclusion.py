"""What a finished trial has shown, as the result of `compare`."""

from statistics import fmean

from msgspec.structs import asdict, replace

from thinkroom.comparison.cautions import cautions
from thinkroom.comparison.costs import cheapest_left, samples_available, saved
from thinkroom.comparison.design import Design
from thinkroom.comparison.judged import Judged
from thinkroom.comparison.labelling import differing, more_labels
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.result import ArmResult, CompareResult, Ending, GateVerdict
from thinkroom.comparison.scoring import ByReference
from thinkroom.comparison.trial import Trial
from thinkroom.core.errors import ThinkroomError
from thinkroom.core.result import Measure
from thinkroom.core.shares import Share, wilson
from thinkroom.evidence.one_look import OneLook
from thinkroom.evidence.power import detectable, noise_in

OLD, NEW = 0, 1
"""The places of a gate's two arms."""


def conclude(
    trial: Trial, design: Design, judged: Judged | None, options: CompareOptions, stopped: bool
) -> CompareResult:
    """Return the result of a trial. `stopped` says that --spend ended it, and `judged` that labels correct a judge."""
    contest, tally = trial.contest, trial.tally
    reference = design.scorer.reference if isinstance(design.scorer, ByReference) else None
    empty = CompareResult(
        questions_available=len(design.units),
        threshold=1 / contest.pair_alpha,
        alpha=options.alpha,
        margin=options.margin,
        fixed=options.fixed,
        ended=_ending(trial, options, stopped),
        measure=_measure(trial, design),
        reference=reference.name if reference else None,
    )
    if not tally.totals[0].answers:
        if tally.left_out and design.judge:
            raise ThinkroomError(
                f"The judge {design.judge.model.label} scored no question: {design.judge.last_failure}."
            )
        if tally.left_out and reference:
            raise ThinkroomError(f"The reference {reference.name} answered no question. Try it with thinkroom run.")
        return empty

    arms = [_arm_result(trial, index, judged, empty.measure) for index in range(len(trial.arms))]
    pair = (NEW, OLD) if options.gate else _leading_pair(trial)
    result = replace(
        empty,
        verdict=contest.verdict,
        winner=contest.winner,
        questions_used=trial.used,
        pair=pair,
        gate=_gate_verdict(trial) if options.gate else None,
        saved_tokens=saved(trial, len(design.units), [arm.tokens for arm in arms]),
        saved_usd=saved(trial, len(design.units), [arm.usd for arm in arms]),
        arms=arms,
        changed=tally.changed(*pair),
        failures=tally.examples.listed(),
        judge_failures=0 if reference else tally.left_out,
        preferences=tally.preferences.results(contest.pair_alpha),
    )
    result = _with_evidence(result, trial, pair, is_sequential=not options.fixed and not judged)
    if design.takes_labels:
        result = _with_labels(result, trial, design, pair, judged)
    if not trial.settled:
        result = _with_next_steps(result, trial, design, pair)
    if not options.gate and result.winner is None and (trial.settled or result.difference is not None):
        result.cheapest = cheapest_left(arms)
    result.warnings = list(cautions(result, trial, design, options))
    return result


def _with_evidence(result: CompareResult, trial: Trial, pair: tuple[int, int], is_sequential: bool) -> CompareResult:
    """Enter the gap within the leading pair. Before the first label, only its bounds are known."""
    difference, interval = trial.contest.gap(*pair)
    if not trial.used or (trial.needs_labels and not trial.has_scores):
        return replace(result, interval=interval)
    history = trial.history(*pair) if is_sequential else []
    test = trial.contest.test_of(*pair)
    return replace(
        result,
        difference=difference,
        interval=interval,
        history=history,
        e_value=history[-1].e_value if history else None,
        p_value=test.p_value if isinstance(test, OneLook) else None,
    )


def _with_labels(
    result: CompareResult, trial: Trial, design: Design, pair: tuple[int, int], judged: Judged | None
) -> CompareResult:
    result = replace(result, labels_used=trial.labels_used, differing=differing(trial.tally.seen, *pair))
    if judged:
        result.judge_agreement = judged.agreement()
        result.judged_difference = judged.gap(*pair)
        result.judge_failures = judged.failures
    if not design.left_aside and (judged or not design.judge):
        result.more_labels = more_labels(trial, must_finish=result.fixed and not judged)
    return result


def _with_next_steps(result: CompareResult, trial: Trial, design: Design, pair: tuple[int, int]) -> CompareResult:
    """Enter what would settle an undecided trial, and what it could have shown."""
    if result.ended == "labels" or not trial.used:
        return result
    result = replace(result, more_questions=trial.more_questions(), samples_available=samples_available(trial, design))
    if not design.corrects_judge:
        contest, gaps = trial.contest, trial.gaps(*pair)
        bound = contest.margin if contest.gating else 0
        result.detectable = detectable(design.test, len(gaps), noise_in(gaps), bound, contest.pair_alpha)
    return result


def _measure(trial: Trial, design: Design) -> Measure:
    if isinstance(design.scorer, ByReference):
        return "agreement"
    is_judged = design.judge is not None and not design.corrects_judge
    return "score" if is_judged or trial.tally.has_partial_scores else "accuracy"


def _ending(trial: Trial, options: CompareOptions, stopped: bool) -> Ending:
    if trial.settled and options.gate:
        return "gate"
    if trial.settled:
        return "winner" if trial.contest.verdict == "better" else "equivalence"
    if stopped:
        return "spend"
    return "labels" if trial.needs_labels else "questions"


def _gate_verdict(trial: Trial) -> GateVerdict:
    regressed = trial.contest.regressed()
    if regressed is None:
        return "undecided"
    return "failed" if regressed else "passed"


def _arm_result(trial: Trial, index: int, judged: Judged | None, measure: Measure) -> ArmResult:
    arm = trial.arms[index]
    totals = trial.tally.totals[index]
    mean = _mean_score(trial, index, judged)
    accuracy = mean.value if mean and measure != "agreement" else None

    def per_right(cost: float | None) -> float | None:
        return cost / accuracy if cost is not None and accuracy else None

    return ArmResult(
        name=arm.name,
        models=[model.label for model in arm.models],
        questions=len(trial.scores(index)),
        accuracy=accuracy,
        agreement=mean.value if mean and measure == "agreement" else None,
        interval=mean.interval if mean else None,
        tokens=totals.mean_tokens,
        tokens_basis=totals.tokens_basis,
        usd=totals.mean_usd,
        tokens_per_right=per_right(totals.mean_tokens),
        usd_per_right=per_right(totals.mean_usd),
        cut_off=totals.outcomes["cut_off"],
        unparsed=totals.outcomes["unparsed"],
        failed=totals.outcomes["failed"],
        beaten_by=trial.contest.beaten_by.get(index),
        **asdict(trial.tally.breakdowns[index].breakdown()),
    )


def _mean_score(trial: Trial, arm: int, judged: Judged | None) -> Share | None:
    scores = trial.tally.fair_scores(arm)
    if not scores:
        return None
    if judged:
        return judged.mean_score(arm, scores)
    return Share(fmean(scores), wilson(fmean(scores), len(scores)))


def _leading_pair(trial: Trial) -> tuple[int, int]:
    """Return the two arms that stayed in longest, the one that is ahead first."""
    contest = trial.contest

    def rank(index: int) -> tuple[bool, int, float]:
        scores = trial.scores(index)
        return index not in contest.active, -len(scores), -sum(scores)

    leader, rival, *_ = sorted(range(len(trial.arms)), key=rank)
    is_behind = rival in contest.active and contest.gap(leader, rival)[0] < 0  # a judge's scores count there too
    return (rival, leader) if is_behind else (leader, rival)
