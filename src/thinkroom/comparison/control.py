"""The control of a comparison: a plain vote that spends as much as the dearest arm."""

from collections.abc import Sequence
from dataclasses import replace

from thinkroom.comparison.arms import Arm, SolverArm
from thinkroom.comparison.asking import ask_arms
from thinkroom.comparison.scoring import ByGrades, Unit
from thinkroom.core.errors import InputError
from thinkroom.core.room import MOST_CALLS
from thinkroom.runtime.answers import AnswerTotals
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single, Vote

PILOT = 10
"""The questions on which the arms' costs are measured. They are then left out of the evidence."""


async def control_arm(scope: Scope, arms: Sequence[Arm], pilot: Sequence[Unit]) -> SolverArm | None:
    """Return a vote of the cheapest arm's first variant, or None where it is an arm already or could not be sized."""
    solvers = {index: arm.solver for index, arm in enumerate(arms) if isinstance(arm, SolverArm)}
    if not solvers:
        raise InputError(
            "--control needs a model or recorded samples to vote with, and these arms are files of answers."
        )
    totals = await _totals(scope, arms, pilot)
    if not totals[0].answers:
        return None
    all_priced = all(own.mean_usd for own in totals)

    def cost(own: AnswerTotals) -> float:
        return (own.mean_usd if all_priced else own.mean_tokens) or own.mean_calls

    cheapest = solvers[min(solvers, key=lambda index: cost(totals[index]))]
    cap = cheapest.strategy.cap
    single = replace(
        cheapest, strategy=Single(cap=cap), variants=cheapest.variants[:1], stopping_table=None, weighing=None
    )
    (one_call,) = await _totals(scope, [SolverArm("", single)], pilot)
    size = round(max(map(cost, totals)) / (cost(one_call) or 1)) if one_call.answers else 1

    vote = replace(single, strategy=Vote(n=min(MOST_CALLS, max(1, size)), cap=cap))
    if vote in solvers.values():
        scope.warn(f"--control adds nothing: the vote of equal spend, {vote.strategy}, is an arm already.")
        return None
    return SolverArm(f"control: {vote.strategy} on {vote.variants[0].label}", vote)


async def _totals(scope: Scope, arms: Sequence[Arm], units: Sequence[Unit]) -> list[AnswerTotals]:
    by_unit = await ask_arms(scope, dict(enumerate(arms)), units, ByGrades())
    return [AnswerTotals.of(answer for each in by_unit for answer in each.answers[arm]) for arm in range(len(arms))]
