"""Whether an agent that is part of the way through a task should hand the rest to subagents.

A split always loses some findings, and so does stopping early. So a split is advised only where it is the better way
to save: it must deliver more than the agent would by reading on alone until it had spent as much.
"""

import math
from typing import NamedTuple

from thinkroom.delegation import laws
from thinkroom.delegation.constants import Traits
from thinkroom.delegation.laws import Delegation

_LEAST_SAVING = 0.02
"""A split must save this share of the whole task's bill. The model is too rough to vouch for less."""
_LEAST_FINDINGS = 2
"""A subagent that is handed one finding would only pass it on."""
_COUNTS_TRIED = 500
"""How many numbers of subagents are tried, evenly spaced on a log scale. Up to 100, that is every number."""
_CARRY_ON_ALONE = Delegation(delegate=False, subagents=0, saving=0.0)


class _Split(NamedTuple):
    """One way to share out the rest of a task."""

    subagents: int
    cost: float
    """The whole task's, with what is spent already."""
    lead: float
    """The logarithm of its worth over that of the agent alone on the same bill."""


def delegate_now(load: float, remaining: float, traits: Traits) -> Delegation:
    """Return the advice for an agent that holds `load` findings and has `remaining` still to read.

    Of the splits that save enough, it is the one with the greatest lead over the agent alone on the same bill.
    """
    if remaining < _LEAST_FINDINGS:
        return _CARRY_ON_ALONE
    cost_alone = laws.reading_cost(load + remaining, traits)
    most_useful = max(load, laws.widest_useful_fan_out(1, traits))

    splits = []
    for subagents in _subagent_counts(remaining):
        cost_of_subagents = subagents * laws.subagent_cost(remaining / subagents, traits)
        cost = laws.reading_cost(load + subagents, traits) + cost_of_subagents
        if cost > (1 - _LEAST_SAVING) * cost_alone:
            continue
        read_alone = min(laws.one_agent_reads(cost, traits), most_useful)
        lead = _log_worth_of_split(load, remaining, subagents, traits) - laws.log_worth(read_alone, 1, traits)
        if lead > 0:
            splits.append(_Split(subagents, cost, lead))
    if not splits:
        return _CARRY_ON_ALONE

    best = max(splits, key=lambda split: split.lead)
    further_cost_alone = cost_alone - laws.reading_cost(load, traits)
    return Delegation(delegate=True, subagents=best.subagents, saving=(cost_alone - best.cost) / further_cost_alone)


def _subagent_counts(remaining: float) -> list[int]:
    """Return the numbers of subagents to try: from one to the width of an even tree, which is the paper's shape."""
    widest = round(math.sqrt(remaining))
    return sorted({round(widest ** (step / _COUNTS_TRIED)) for step in range(_COUNTS_TRIED + 1)})


def _log_worth_of_split(load: float, remaining: float, subagents: int, traits: Traits) -> float:
    """Return the logarithm of the findings that reach the root's answer, times its integrity."""
    reported = subagents * traits.alignment * laws.one_agent_keeps(remaining / subagents, traits)
    root_items = load + subagents
    crowd = load + reported if traits.by_findings else root_items
    return math.log(load + reported) + math.log(traits.retention(crowd)) + traits.log_integrity(root_items)
