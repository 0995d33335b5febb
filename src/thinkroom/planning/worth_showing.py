"""Which of a plan's candidates its page shows. The JSON has them all."""

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.planning.caps import REAL_SAVING
from thinkroom.planning.shortlist import cost_of, names_of, shortlist
from thinkroom.strategies import Single, parse_spec

_VariantAndCap = tuple[str, int | None]


def worth_showing(plan: PlanData) -> list[Candidate]:
    """Return the candidates, without those that were passed over and whose lower cap saves next to nothing.

    That is so of every cap where a file records its dollars, and where replies are short beside their prompts.
    """
    if plan.strategies:
        return plan.candidates
    useless = _useless_caps(plan)
    spoken_of = shortlist(plan)
    return [
        candidate
        for candidate in plan.candidates
        if not candidate.objection or _variant_and_cap(candidate) not in useless or candidate in spoken_of
    ]


def lists_cap_that_saves(plan: PlanData) -> bool:
    """Say whether any candidate has a lower cap that is not known to save next to nothing."""
    useless = _useless_caps(plan)
    return any(has_lower_cap(plan, each) and _variant_and_cap(each) not in useless for each in plan.candidates)


def has_lower_cap(plan: PlanData, candidate: Candidate) -> bool:
    """Say whether a candidate cuts replies shorter than the probe did."""
    cap = parse_spec(candidate.strategy).cap
    probes_cap = plan.probes_cap(candidate)
    return cap is not None and (not probes_cap or cap < probes_cap)


def _useless_caps(plan: PlanData) -> set[_VariantAndCap | None]:
    """Return the lower caps at which one call of a variant costs nearly as much as at the probe's own."""
    singles = [each for each in plan.candidates if parse_spec(each.strategy).but(cap=None) == Single()]
    full_costs = {names_of(each)[0]: cost_of(plan, each) for each in singles if not has_lower_cap(plan, each)}
    useless = set()
    for single in singles:
        full_cost = full_costs.get(names_of(single)[0])
        if full_cost is None or not has_lower_cap(plan, single):
            continue
        if cost_of(plan, single) >= (1 - REAL_SAVING) * full_cost:
            useless.add(_variant_and_cap(single))
    return useless


def _variant_and_cap(candidate: Candidate) -> _VariantAndCap | None:
    """Return None for a candidate on several variants, whose cap is the probe's own."""
    name, *others = names_of(candidate)
    return None if others else (name, parse_spec(candidate.strategy).cap)
