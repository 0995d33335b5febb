"""Which few of a plan's candidates the terminal shows."""

from collections.abc import Iterator

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.strategies import Vote, parse_spec

MOST_ROWS = 6
MOST_NAMED_ROWS = 12
"""So many candidates that the user named are all shown."""
DIFFERENT_ACCURACY = 0.01
DIFFERENT_COST = 1.25
"""A row is worth showing only if it differs from each other one by that much accuracy, or by this ratio of cost."""
LIKELY = 0.8
"""A target that is reached with less chance than this gets a safer candidate beside it."""
MANY_MORE_KEPT = 0.05
"""A candidate that keeps this share more of the answers is named beside the recommended one."""


def cost_of(plan: PlanData, candidate: Candidate) -> float:
    """Return a candidate's cost in the unit that the plan weighs."""
    return float(getattr(candidate, plan.cost))


def names_of(candidate: Candidate) -> list[str]:
    """Return the names of a candidate's variants, or of its models in a plan from before there were variants."""
    return candidate.variants or candidate.models


def asks_about_reading(plan: PlanData) -> bool:
    """Say whether the user named strategies or a window, and so wants to see what theory alone says."""
    return bool(plan.strategies or plan.window)


def safer_choice(plan: PlanData) -> Candidate | None:
    """Return the cheapest candidate that is likely to reach the target, if the recommended one is not."""
    pick = plan.recommended
    if pick is None or pick.chance is None or pick.chance >= LIKELY:
        return None
    likely = [each for each in _usable(plan) if (each.chance or 0) >= LIKELY]
    return min(likely, key=lambda each: cost_of(plan, each), default=None)


def fuller_choice(plan: PlanData) -> Candidate | None:
    """Return the candidate that keeps many more answers at the least cost for each, if a target chose the pick.

    The cheapest way to a target may abstain often, and a person's time costs more than a few calls.
    """
    pick = plan.recommended
    if pick is None or not plan.target or not pick.coverage:
        return None
    least_coverage = pick.coverage + MANY_MORE_KEPT
    fuller = [each for each in _usable(plan) if each.measured >= plan.target and (each.coverage or 0) >= least_coverage]

    def cost_of_keeping_more(candidate: Candidate) -> float:
        more_kept = (candidate.coverage or 0) - (pick.coverage or 0)
        return (cost_of(plan, candidate) - cost_of(plan, pick)) / more_kept

    return min(fuller, key=cost_of_keeping_more, default=None)


def shortlist(plan: PlanData) -> list[Candidate]:
    """Return the candidates that the page speaks of, and then others that differ from those, the cheapest first."""
    if plan.strategies and len(plan.candidates) <= MOST_NAMED_ROWS:
        return plan.candidates
    spoken_of = (plan.recommended, plan.baseline, plan.knee, safer_choice(plan), fuller_choice(plan), plan.next_step)
    distinct: dict[tuple[str, ...], Candidate] = {}
    for candidate in filter(None, spoken_of):
        distinct.setdefault((candidate.strategy, *names_of(candidate)), candidate)
    shown = list(distinct.values())
    for candidate in _others(plan):
        if len(shown) < MOST_ROWS and all(_differ(plan, candidate, each) for each in shown):
            shown.append(candidate)
    return sorted(shown, key=lambda candidate: cost_of(plan, candidate))


def _others(plan: PlanData) -> Iterator[Candidate]:
    """Return further candidates, those that a user is likeliest to ask about first."""
    best_first = sorted(plan.candidates, key=lambda each: (-each.measured, cost_of(plan, each)))
    sound = [each for each in best_first if not each.objection]
    strategies = {each.strategy: parse_spec(each.strategy) for each in plan.candidates}
    readers = [each for each in best_first if strategies[each.strategy].reads_replies]
    picked = names_of(plan.recommended or best_first[0])[-1:]

    yield from sound[:1]
    yield from [each for each in readers if each.basis != "theory" or asks_about_reading(plan)][:1]
    own = [each for each in best_first if names_of(each) == picked]
    yield from [each for each in own if each.calls == 1][:1]
    yield from [each for each in sound if names_of(each)[-1:] != picked][:1]
    yield from [each for each in own if strategies[each.strategy].but(cap=None) == Vote(n=5)][:1]
    half_way = ((plan.baseline or best_first[-1]).measured + best_first[0].measured) / 2
    yield from [each for each in sound if each.frontier and each.measured >= half_way][-1:]


def _usable(plan: PlanData) -> list[Candidate]:
    """Return the candidates with no objection that keep the plan's limits, and some answers at its precision."""
    usable = [each for each in plan.candidates if not each.objection and each.coverage != 0]
    if plan.budget:
        usable = [each for each in usable if getattr(each, plan.budget.unit) <= plan.budget.value]
    if plan.max_seconds:
        usable = [each for each in usable if each.seconds and each.seconds.p95 <= plan.max_seconds]
    return usable


def _differ(plan: PlanData, ours: Candidate, theirs: Candidate) -> bool:
    cheaper, dearer = sorted((cost_of(plan, ours), cost_of(plan, theirs)))
    return abs(ours.measured - theirs.measured) >= DIFFERENT_ACCURACY or dearer > DIFFERENT_COST * cheaper
