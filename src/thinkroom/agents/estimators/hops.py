"""How many items survive one hop: from a search to the next turn, or from a subagent to its parent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from thinkroom.agents.estimators.bootstrap import (
    MIN_EVENTS,
    MIN_RUNS_FOR_FIT,
    Bootstrap,
    Estimate,
    Subtotal,
    pooled_share,
    too_little_data,
)
from thinkroom.agents.estimators.crowding import band_of
from thinkroom.agents.estimators.regressions import fit_poisson
from thinkroom.agents.items.matching import ItemIndex, count_named
from thinkroom.agents.records import Hop, HopSample, SearchItem
from thinkroom.agents.runs import AgentRun, each_agent

_MAX_NULL_HOPS = 500
"""The most hops that are matched against another run's turn. Matching is slow, and the rate is a small correction."""
_SIZE_BANDS = (1, 2, 3, 4, 6, 9, 13, 24, 35, 51)
"""Where each band of a hop's sizes begins. The first nine each hold one row of the paper's table 3."""


class CarryForward(Struct, frozen=True, kw_only=True):
    """How many of a search's items the next turn names, beyond chance, for the hops in one band of sizes."""

    items_from: int
    """The fewest items in a hop of this band."""
    hops: int
    items: float
    """Their mean number of items: the paper's b."""
    carried: float
    """The mean number named: its ρ(b)."""
    share: float
    """That over the mean number of items: its r(b)."""


class _KeepMethod(NamedTuple):
    """One way to measure `keep`."""

    small_size: int
    """It needs enough hops of up to so many items."""
    fitted_size: int
    """It uses all the hops of up to so many items."""
    noun: str


_KEEP_METHODS = (
    _KeepMethod(small_size=1, fitted_size=1, noun="hops of one item"),
    _KeepMethod(small_size=3, fitted_size=10, noun="hops of up to 10 items, by a fit,"),
)
"""The first is the paper's. The second reads the value at one item off a fit, so it needs hops that are near to one."""


def chance_match_rate(runs: Sequence[AgentRun]) -> Estimate:
    """Return the share of a hop's items that a turn of another run seems to name: the paper's permutation null."""
    sample_of_run: dict[int, HopSample] = {}
    for run_index, agent in each_agent(runs):
        if agent.first_hop:
            sample_of_run[run_index] = agent.first_hop
    samples = list(sample_of_run.values())

    # The samples are shuffled into a ring, and each one's items are looked for in the next one's text.
    ring = np.random.default_rng(0).permutation(len(samples))[:_MAX_NULL_HOPS].tolist()
    subtotals = []
    for index, next_index in zip(ring, ring[1:] + ring[:1], strict=True):
        if index != next_index:
            items = samples[index].items
            subtotals.append(Subtotal(index, count_named(items, samples[next_index].text), len(items)))
    return pooled_share(subtotals, "items")


def keep(runs: Sequence[AgentRun], chance_rate: float) -> Estimate:
    """Return the share of lone items that the next turn names, beyond those that it names by chance (equation 8)."""
    hops = [(run_index, hop.handed, hop.named) for run_index, agent in each_agent(runs) for hop in agent.hops]
    run_indexes, handed, named = np.array(hops, float).reshape(-1, 3).T
    for method in _KEEP_METHODS:
        runs_of_small_hops = run_indexes[handed <= method.small_size]
        has_enough = len(runs_of_small_hops) >= MIN_EVENTS and len(set(runs_of_small_hops)) >= MIN_RUNS_FOR_FIT
        if not has_enough or chance_rate >= 1:
            continue
        fitted = handed <= method.fitted_size
        hop_count = int(fitted.sum())
        bootstrap = Bootstrap(run_indexes[fitted])
        fit = fit_poisson(bootstrap, np.log(handed[fitted]), named[fitted], handed[fitted], groups=np.ones(hop_count))
        rates_at_one_item = fit.base_rates[:, 0]
        beyond_chance = (rates_at_one_item - chance_rate) / (1 - chance_rate)
        basis = f"{hop_count:,} {method.noun} in {bootstrap.run_count:,} runs"
        return bootstrap.estimate_share(beyond_chance, hop_count, basis)
    has = f"{len(runs_of_small_hops):,} hops of up to {method.small_size} items"
    return too_little_data(has, f"{MIN_EVENTS} in {MIN_RUNS_FOR_FIT} runs")


def carry_table(runs: Sequence[AgentRun], chance_rate: float) -> list[CarryForward]:
    """Return the paper's table 3: a row for each band of sizes that has any hops."""
    if chance_rate >= 1:
        return []
    hops_by_band: dict[int, list[Hop]] = {}
    for _, agent in each_agent(runs):
        for hop in agent.hops:
            hops_by_band.setdefault(band_of(hop.handed, _SIZE_BANDS), []).append(hop)
    table = []
    for band, hops in sorted(hops_by_band.items()):
        handed = sum(hop.handed for hop in hops)
        named_share = sum(hop.named for hop in hops) / handed
        share = max(0.0, (named_share - chance_rate) / (1 - chance_rate))
        items = handed / len(hops)
        table.append(CarryForward(items_from=band, hops=len(hops), items=items, carried=share * items, share=share))
    return table


def subagent_hop(runs: Sequence[AgentRun]) -> dict[str, Estimate]:
    """Return the shares of items that pass from a subagent's searches to its report, and on to its parent's tools."""
    found_and_named = []
    found_and_used = []
    named_and_used = []
    for run_index, run in enumerate(runs):
        found_by_agent = {agent.id: agent.found for agent in run.agents}
        for handoff in run.handoffs:
            if handoff.report_size is None:
                continue
            found_keys = found_by_agent.get(handoff.child_id or "", [])
            found = ItemIndex(SearchItem(key) for key in found_keys)
            named = found.named_in(b" ".join(handoff.named))
            used = found.named_in(b" ".join(handoff.used))
            found_and_named.append(Subtotal(run_index, len(named), len(found.rank)))
            found_and_used.append(Subtotal(run_index, len(used), len(found.rank)))
            named_and_used.append(Subtotal(run_index, len(handoff.used), len(handoff.named)))
    return {
        "subagent_found_named": pooled_share(found_and_named, "items that subagents found"),
        "subagent_found_used": pooled_share(found_and_used, "items that subagents found"),
        "subagent_named_used": pooled_share(named_and_used, "items that reports named"),
    }
