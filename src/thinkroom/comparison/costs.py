"""What a comparison says of money: what it saved, which arm is the cheapest, and what more it could use for free."""

from collections.abc import Sequence

from thinkroom.comparison.arms import SolverArm
from thinkroom.comparison.design import Design
from thinkroom.comparison.result import ArmResult
from thinkroom.comparison.trial import Trial
from thinkroom.core.room import MOST_CALLS
from thinkroom.core.unknowns import total

CLEARLY_CHEAPER = 0.95
"""Mean costs that are closer than this may differ by chance."""


def saved(trial: Trial, available: int, mean_costs: list[float | None]) -> float | None:
    """Return what the questions that a settled trial did not need would have cost."""
    if not trial.settled:
        return None
    savings = []
    for arm, asked, cost in zip(trial.arms, trial.tally.asked, mean_costs, strict=True):
        unused = max(0, available - asked) if arm.models else 0  # a file of answers is paid for already
        savings.append(None if cost is None else float(cost * (unused * trial.repeats)))
    return total(savings)


def cheapest_left(arms: Sequence[ArmResult]) -> int | None:
    """Return the place of the cheapest arm that is not beaten, if their costs are known and differ."""
    left = {place: arm for place, arm in enumerate(arms) if arm.beaten_by is None}
    _, costs = comparable_costs(list(left.values()))
    if not costs or min(costs) >= CLEARLY_CHEAPER * max(costs):
        return None
    return list(left)[costs.index(min(costs))]


def comparable_costs(arms: Sequence[ArmResult]) -> tuple[str, list[float]]:
    """Return a unit, `usd` or `tokens`, and each arm's mean cost in it. The list is empty where neither fits all."""
    usd = [arm.usd for arm in arms if arm.usd is not None]
    if len(usd) == len(arms) and any(usd):
        return "usd", usd
    tokens = [arm.tokens for arm in arms if arm.tokens is not None]
    are_alike = len(tokens) == len(arms) and len({arm.tokens_basis for arm in arms}) == 1
    return "tokens", tokens if are_alike else []


def samples_available(trial: Trial, design: Design) -> int | None:
    """Return the highest --samples that the recorded files allow, if that is more than was used and costs nothing."""
    solvers = [arm.solver for arm in trial.arms if isinstance(arm, SolverArm)]
    if not trial.is_free or not solvers:
        return None
    most = min(
        model.recorded_samples(row) // solver.strategy.most_calls(len(solver.variants))
        for solver in solvers
        for model in solver.models
        for unit in design.units
        for row in unit
    )
    return min(most, MOST_CALLS) if most > trial.repeats else None
