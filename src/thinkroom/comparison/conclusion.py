"""What a finished trial has shown, as the result of `compare`."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from thinkroom.comparison.arms import Arm, SolverArm
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.result import ArmResult, CompareResult, Ending, GateVerdict
from thinkroom.comparison.trial import Trial
from thinkroom.core.errors import ThinkroomError
from thinkroom.core.unknowns import total

UNEQUAL = 2.0
"""An arm that spends this many times what another does may win by its spending alone."""
OLD, NEW = 0, 1
"""The places of a gate's two arms."""


def conclude(trial: Trial, available: int, options: CompareOptions, stopped: bool) -> CompareResult:
    """Return the result of a trial that had so many questions to use. `stopped` says that --spend ended it."""
    contest = trial.contest
    empty = CompareResult(
        questions_available=available,
        threshold=1 / contest.pair_alpha,
        alpha=options.alpha,
        margin=options.margin,
        ended=_ending(trial, options, stopped),
    )
    judge = trial.arms[0].grading.judge
    if judge and trial.unscored and not trial.used and not options.dry_run:
        raise ThinkroomError(f"The judge {judge.model.label} scored no question: {judge.last_failure}.")
    if not trial.used or options.dry_run:
        return empty
    arms = [_arm_result(trial, index) for index in range(len(trial.arms))]
    pair = (NEW, OLD) if options.gate else _leading_pair(trial, arms)
    history = trial.history(*pair)
    return replace(
        empty,
        verdict=contest.verdict,
        winner=contest.winner,
        questions_used=trial.used,
        pair=pair,
        e_value=history[-1].e_value,
        difference=history[-1].difference,
        interval=(history[-1].low, history[-1].high),
        history=history,
        gate=_gate_verdict(trial) if options.gate else None,
        more_questions=trial.more_questions(),
        saved_tokens=_saved(trial, available, [arm.tokens for arm in arms]),
        saved_usd=_saved(trial, available, [arm.usd for arm in arms]),
        arms=arms,
        measure="score" if judge or any(totals.has_partial_scores for totals in trial.totals) else "accuracy",
        failures=trial.examples.listed(),
        judge_failures=trial.unscored,
        preferences=trial.preferences.results(contest.pair_alpha),
        warnings=list(_warnings(trial, arms, options)),
    )


def _ending(trial: Trial, options: CompareOptions, stopped: bool) -> Ending:
    if not trial.settled:
        return "spend" if stopped else "questions"
    if options.gate:
        return "gate"
    return "winner" if trial.contest.verdict == "better" else "equivalence"


def _gate_verdict(trial: Trial) -> GateVerdict:
    regressed = trial.contest.regressed()
    if regressed is None:
        return "undecided"
    return "failed" if regressed else "passed"


def _arm_result(trial: Trial, index: int) -> ArmResult:
    arm = trial.arms[index]
    totals = trial.totals[index]
    accuracy = trial.accuracy(index)

    def per_right(cost: float | None) -> float | None:
        return cost / accuracy if cost is not None and accuracy else None

    return ArmResult(
        name=arm.name,
        models=[model.label for model in arm.models],
        questions=len(trial.scores(index)),
        accuracy=accuracy,
        tokens=totals.mean_tokens,
        tokens_basis=totals.tokens_basis,
        usd=totals.mean_usd,
        tokens_per_right=per_right(totals.mean_tokens),
        usd_per_right=per_right(totals.mean_usd),
        cut_off=totals.outcomes["cut_off"],
        unparsed=totals.outcomes["unparsed"],
        failed=totals.outcomes["failed"],
        beaten_by=trial.contest.beaten_by.get(index),
        **asdict(trial.breakdowns[index].breakdown()),
    )


def _leading_pair(trial: Trial, arms: list[ArmResult]) -> tuple[int, int]:
    """Return the two arms that stayed in longest, the more accurate first."""

    def rank(index: int) -> tuple[bool, int, float]:
        return index not in trial.contest.active, -arms[index].questions, -arms[index].accuracy

    leader, rival, *_ = sorted(range(len(arms)), key=rank)
    return leader, rival


def _saved(trial: Trial, available: int, mean_costs: list[float | None]) -> float | None:
    """Return what the questions that a settled trial did not need would have cost."""
    if not trial.settled:
        return None
    savings = []
    for index, (arm, cost) in enumerate(zip(trial.arms, mean_costs, strict=True)):
        unused = available - len(trial.scores(index)) if arm.models else 0  # a file of answers is paid for already
        savings.append(None if cost is None else float(cost * (unused * trial.repeats)))
    return total(savings)


def _warnings(trial: Trial, arms: list[ArmResult], options: CompareOptions) -> Iterator[str]:
    for place, misreading in enumerate(trial.misreadings):
        yield from misreading.warnings(f"arm {place}")
    all_priced = all(arm.usd for arm in arms)
    costs = [cost for arm in arms if (cost := arm.usd if all_priced else arm.tokens)]
    is_controlled = options.control or _are_votes_of_one_model(trial.arms)
    if costs and max(costs) > UNEQUAL * min(costs) and not is_controlled:
        ratio = max(costs) / min(costs)
        yield f"One arm spends {ratio:.1f} times what another does. --control adds a vote of equal spend."
    if trial.unscored:
        asked = trial.used + trial.unscored
        yield f"The judge failed on {trial.unscored:,} of {asked:,} questions, which are left out for every arm."
    for arm in arms:
        if arm.failed:
            yield f"{arm.name} failed on {arm.failed} questions, which count against it."


def _are_votes_of_one_model(arms: Sequence[Arm]) -> bool:
    """Say whether the arms are already what a control would be."""
    are_votes = all(isinstance(arm, SolverArm) and arm.solver.strategy.is_plain_vote for arm in arms)
    return are_votes and len({tuple(model.label for model in arm.models) for arm in arms}) == 1
