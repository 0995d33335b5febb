"""Prove which arm is better, and stop paying once it is proven."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, cast

from msgspec import Struct

from thinkroom.comparison.arms import Arm, Field, Solving, line_up
from thinkroom.comparison.trial import Look, Trial, Unit, units_of
from thinkroom.core.errors import InputError
from thinkroom.core.plan import TokensBasis
from thinkroom.core.result import Billed, Interval
from thinkroom.core.spec import MOST_CALLS, Spec
from thinkroom.evidence.contest import Contest, Verdict
from thinkroom.runtime.inputs import Sources, split
from thinkroom.runtime.options import Options, billed, check_range
from thinkroom.runtime.solving import Answer, mean_tokens, mean_usd

PILOT = 10
UNEQUAL = 2.0
TYPICAL_DISCORD = 0.15
"""The share of questions on which two arms differ, for the estimate that is given before any is run."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    alpha: float = 0.05
    margin: float = 1.0
    samples: int = 1
    control: bool = False
    gate: bool = False

    def __post_init__(self) -> None:
        check_range("--alpha", self.alpha, 1e-9, 0.5)
        check_range("--margin", self.margin, 0, 99)
        check_range("--samples", self.samples, 1, MOST_CALLS)


class ArmResult(Struct, kw_only=True):
    """Costs are means per question, over the questions that the arm was in for."""

    name: str
    models: list[str]
    questions: int
    accuracy: float
    tokens: float | None
    tokens_basis: TokensBasis | None
    usd: float | None
    tokens_per_right: float | None
    usd_per_right: float | None
    cut_off: int
    unparsed: int
    failed: int
    beaten_by: int | None


class CompareResult(Billed, kw_only=True):
    verdict: Verdict = "undecided"
    winner: int | None = None
    questions_used: int = 0
    questions_available: int
    ended: Literal["winner", "equivalence", "gate", "spend", "questions"] = "questions"
    pair: tuple[int, int] | None = None
    """The leading arm and its closest rival, which the next five fields are about."""
    e_value: float | None = None
    threshold: float
    difference: float | None = None
    interval: Interval | None = None
    history: list[Look] = []
    alpha: float
    margin: float
    """In points."""
    gate: Literal["passed", "failed", "undecided"] | None = None
    more_questions: int | None = None
    saved_tokens: float | None = None
    saved_usd: float | None = None
    arms: list[ArmResult] = []


async def compare(sources: Sources, options: Options, field: Field, rules: Rules) -> CompareResult:
    arms, questions, warnings = line_up(split(sources), replace(options, limit=None), field)
    if rules.gate and (len(arms) != 2 or rules.control):
        raise InputError("--gate takes exactly two arms: the old one, then the new one.")
    units = units_of(questions, options.seed or 0)
    if len(units) < len(questions):
        warnings.append(f"{len(questions) - len(units)} rows repeat a question; each question counts once.")
    units = units[: options.limit]
    if rules.margin and options.notice and len(units) < (needed := _needed(rules)):
        options.notice(
            f"Showing two arms to be within a {rules.margin:g}-point margin usually takes about {needed:,} questions, "
            f"and there are {len(units):,}. A clear winner takes far fewer."
        )
    async with options.gate() as gate:
        if rules.control:  # its size is chosen on questions that are then left out of the evidence
            pilot, units = units[:PILOT], units[PILOT:]
            arms += await _control(Trial(gate, arms, Contest(2, rules.alpha, 0)), pilot)
        trial = Trial(gate, arms, Contest(len(arms), rules.alpha, rules.margin / 100, rules.gate), rules.samples)
        await trial.run(units)
    result = conclude(trial, len(units), rules)
    result.warnings[:0] = warnings
    return billed(result, gate)


def conclude(trial: Trial, available: int, rules: Rules) -> CompareResult:
    contest = trial.contest
    result = CompareResult(
        questions_available=available, threshold=1 / contest.pair_alpha, alpha=rules.alpha, margin=rules.margin
    )
    result.ended = "spend" if trial.gate.stopped else "questions"
    if not trial.used or trial.gate.dry_run:
        return result
    result.verdict, result.winner, result.questions_used = contest.verdict, contest.winner, trial.used
    result.arms = [_arm_result(trial, at) for at in range(len(trial.arms))]
    ranked = sorted(
        range(len(trial.arms)),
        key=lambda at: (at not in contest.active, -result.arms[at].questions, -result.arms[at].accuracy),
    )
    result.pair = (1, 0) if rules.gate else (ranked[0], ranked[1])
    result.history = trial.history(*result.pair)
    last = result.history[-1]
    result.e_value, result.difference, result.interval = last.e_value, last.difference, (last.low, last.high)
    if rules.gate:
        regressed = contest.regressed()
        result.gate = "undecided" if regressed is None else "failed" if regressed else "passed"
    if trial.settled:
        trial.gate.stopped = None
        result.ended = "gate" if rules.gate else "winner" if result.verdict == "better" else "equivalence"
        result.saved_tokens, result.saved_usd = (_saved(trial, result, cost) for cost in ("tokens", "usd"))
    elif growth := contest.growth_needed():
        result.more_questions = _rounded(trial.used * (growth - 1))
    costs = (
        [arm.usd for arm in result.arms] if all(arm.usd for arm in result.arms) else [arm.tokens for arm in result.arms]
    )
    voting = all(isinstance(arm, Solving) and arm.solver.spec.name in ("single", "vote") for arm in trial.arms)
    controlled = rules.control or (voting and len({tuple(arm.models) for arm in result.arms}) == 1)
    if (known := list(filter(None, costs))) and max(known) > UNEQUAL * min(known) and not controlled:
        result.warnings.append(
            f"One arm spends {max(known) / min(known):.1f} times what another does. "
            "--control adds a vote of equal spend."
        )
    result.warnings += [
        f"{arm.name} failed on {arm.failed} questions, which count against it." for arm in result.arms if arm.failed
    ]
    return result


def _arm_result(trial: Trial, at: int) -> ArmResult:
    arm, answers = trial.arms[at], trial.answers[at]
    scores = [scores[at] for scores in trial.scores if at in scores]
    accuracy, outcomes = fmean(scores), Counter(answer.outcome for answer in answers)
    (tokens, basis), usd = mean_tokens(answers), mean_usd(answers)
    return ArmResult(
        name=arm.name,
        models=[model.label for model in arm.models],
        questions=len(scores),
        accuracy=accuracy,
        tokens=tokens,
        tokens_basis=basis,
        usd=usd,
        tokens_per_right=tokens / accuracy if tokens is not None and accuracy else None,
        usd_per_right=usd / accuracy if usd is not None and accuracy else None,
        cut_off=outcomes["cut_off"],
        unparsed=outcomes["unparsed"],
        failed=outcomes["failed"],
        beaten_by=trial.contest.beaten_by.get(at),
    )


def _saved(trial: Trial, result: CompareResult, cost: str) -> float | None:
    """What the questions that were not run would have cost. An earlier run, which has no model, is paid for."""
    means = [getattr(arm, cost) for arm in result.arms]
    left = [(result.questions_available - arm.questions) * trial.repeats * bool(arm.models) for arm in result.arms]
    return None if None in means else float(sum(mean * count for mean, count in zip(means, left, strict=True)))


async def _control(trial: Trial, pilot: list[Unit]) -> list[Arm]:
    """A vote of the cheapest arm's first model that spends as much as the dearest arm."""
    solving = [at for at, arm in enumerate(trial.arms) if isinstance(arm, Solving)]
    if not solving:
        raise InputError(
            "--control needs a model or recorded samples to vote with, and these arms are files of answers."
        )
    solvers = [arm.solver for arm in trial.arms if isinstance(arm, Solving)]
    rows = await trial.ask(pilot, range(len(trial.arms)), len(pilot))
    answers = [[answer for row in rows for answer in row[at]] for at in range(len(trial.arms))]
    if not rows:
        return []
    priced = all(map(mean_usd, answers))

    def cost(own: list[Answer]) -> float:
        return (mean_usd(own) if priced else mean_tokens(own)[0]) or fmean(len(answer.calls) for answer in own)

    cheapest = min(solving, key=lambda at: cost(answers[at]))
    solver = cast(Solving, trial.arms[cheapest]).solver
    single = replace(solver, spec=Spec.of("single", cap=solver.spec.cap), models=solver.models[:1], rule=None)
    trial.arms = [Solving("", single)]
    one_call = [answer for row in await trial.ask(pilot, [0], len(pilot)) for answer in row[0]]
    size = min(MOST_CALLS, max(1, round(max(map(cost, answers)) / (cost(one_call) or 1)))) if one_call else 1
    spec = Spec.of("vote", n=size, cap=solver.spec.cap)
    if replace(single, spec=spec) in solvers:
        trial.gate.warn(f"--control adds nothing: the vote of equal spend, {spec}, is an arm already.")
        return []
    return [Solving(f"control: {spec} on {single.models[0].label}", replace(single, spec=spec))]


def _needed(rules: Rules) -> int:
    margin = rules.margin / 100
    return _rounded(math.log(8 / rules.alpha) * (2 * TYPICAL_DISCORD / margin**2 + 1 / margin))


def _rounded(count: float) -> int:
    return int(float(f"{max(1, math.ceil(count)):.2g}"))
