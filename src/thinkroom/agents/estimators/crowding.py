"""Crowding, the paper's δ: an item's chance of being used falls as (items in the context) ** -δ.

It is measured in three ways, which can fail for different reasons: from each agent's totals, from the age of the items
that are picked, and from the fate of each arrival (the paper's section 4).
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from thinkroom.agents.estimators.bootstrap import MIN_EVENTS, MIN_RUNS_FOR_FIT, Bootstrap, Estimate, too_little_data
from thinkroom.agents.estimators.regressions import fit_poisson, least_squares_slope
from thinkroom.agents.records import NEWEST_ITEMS
from thinkroom.agents.runs import AgentRun, each_agent

_CHANCE_BANDS = (1, 3, 6, 12, 25)
"""Where each band of chances left begins. Items are compared only within a band.

Each is about twice the last. Finer bands would compare more fairly, and have fewer items in each.
"""
_CROWD_BANDS = (2, 20, 50, 100, 200, 400)
"""Where each band of crowds begins in the table of picks, as in the paper's table 1."""
_ARRIVAL_CROWD_BANDS = (1, 5, 15, 30, 60, 120, 250)
"""Where each band of crowds begins in the table of use. The paper's table 2 has all but the first."""
_NEEDED = f"{MIN_EVENTS} in {MIN_RUNS_FOR_FIT} runs"
"""What each of these estimates takes, in words."""


class PickConcentration(Struct, frozen=True):
    """How far the picks in one band of crowds favour the newest items."""

    crowd_from: int
    """The fewest items in the context, in this band."""
    picks: int
    newest: float
    """The share of the picks that were among the newest items."""
    uniform: float
    """What that share would be if every item were as likely to be picked."""


class ItemUse(Struct, frozen=True, kw_only=True):
    """How many of the items that arrived in one band of crowds, with one band of chances left, were ever used."""

    chances_from: int
    """The fewest later tool calls that could have used an item, in this band."""
    crowd_from: int
    """The fewest items in the context on its arrival, in this band."""
    items: int
    used: int
    share: float


class _AgentTotals(NamedTuple):
    """How many items one agent saw, and how many of them it used."""

    run_index: int
    log_format: str
    surfaced: int
    used: int


class _ArrivalOutcome(NamedTuple):
    """How many of the items of one arrival were used, or cited."""

    run_index: int
    stratum: str
    crowd: int
    hits: int
    items: int


def from_totals(runs: Sequence[AgentRun]) -> Estimate:
    """Return δ as one less the slope of the items that an agent used on those that it saw, in logs (equation 6)."""
    totals = []
    for run_index, agent in each_agent(runs):
        used = sum(arrival.used for arrival in agent.arrivals)
        if used:
            totals.append(_AgentTotals(run_index, agent.format, agent.arrivals[-1].crowd, used))
    run_count = len({row.run_index for row in totals})
    all_used = sum(row.used for row in totals)
    basis = f"{all_used:,} items used in {run_count:,} runs"
    if run_count < MIN_RUNS_FOR_FIT or all_used < MIN_EVENTS:
        return too_little_data(basis, _NEEDED)

    run_indexes, formats, surfaced_counts, used_counts = zip(*totals, strict=True)
    bootstrap = Bootstrap(run_indexes)
    slopes = least_squares_slope(bootstrap, np.log(surfaced_counts), np.log(used_counts), formats)
    return bootstrap.estimate(1 - slopes, basis)


def from_picks(runs: Sequence[AgentRun]) -> Estimate:
    """Return δ from how often picks are among the newest items.

    If an item's pull falls as its age to the power δ, the newest 10 of b items get (10 / b) ** (1 - δ) of the picks.
    """
    picks = [
        (run_index, pick.crowd, pick.among_newest)
        for run_index, agent in each_agent(runs)
        for pick in agent.picks
        if pick.crowd > NEWEST_ITEMS  # in a smaller crowd, every item is among the newest
    ]
    run_count = len({run_index for run_index, _, _ in picks})
    basis = f"{len(picks):,} picks among over {NEWEST_ITEMS} items in {run_count:,} runs"
    if run_count < MIN_RUNS_FOR_FIT or len(picks) < MIN_EVENTS:
        return too_little_data(basis, _NEEDED)

    run_indexes, crowds, among_newest = np.array(picks, float).T
    bootstrap = Bootstrap(run_indexes)
    ones = np.ones(len(picks))
    fit = fit_poisson(bootstrap, np.log(crowds), hits=among_newest, trials=ones, groups=ones)
    return bootstrap.estimate(1 + fit.slopes, basis)


def concentration_table(runs: Sequence[AgentRun]) -> list[PickConcentration]:
    """Return a row for each band of crowds that has any picks."""
    picks = [pick for _, agent in each_agent(runs) for pick in agent.picks]
    crowds = np.array([pick.crowd for pick in picks], float)
    among_newest = np.array([pick.among_newest for pick in picks], float)
    table = []
    for low, high in pairwise([*_CROWD_BANDS, math.inf]):
        in_band = (low <= crowds) & (crowds < high)
        if not in_band.any():
            continue
        uniform_chances = np.minimum(1, NEWEST_ITEMS / crowds[in_band])
        table.append(
            PickConcentration(
                crowd_from=int(low),
                picks=int(in_band.sum()),
                newest=float(among_newest[in_band].mean()),
                uniform=float(uniform_chances.mean()),
            )
        )
    return table


def use_table(runs: Sequence[AgentRun]) -> list[ItemUse]:
    """Return the paper's table 2: a cell for each band of chances and of crowds that has any items."""
    items: Counter[tuple[int, int]] = Counter()
    used: Counter[tuple[int, int]] = Counter()
    for _, agent in each_agent(runs):
        for arrival in agent.arrivals:
            if arrival.chances:
                cell = band_of(arrival.chances, _CHANCE_BANDS), band_of(arrival.crowd, _ARRIVAL_CROWD_BANDS)
                items[cell] += arrival.items
                used[cell] += arrival.used
    return [
        ItemUse(chances_from=cell[0], crowd_from=cell[1], items=count, used=used[cell], share=used[cell] / count)
        for cell, count in sorted(items.items())
    ]


def band_of(value: int, starts: Sequence[int]) -> int:
    """Return where the band that holds a value begins. The value must not be below the first start."""
    return starts[bisect_right(starts, value) - 1]


def from_arrivals(runs: Sequence[AgentRun], outcome: Literal["used", "cited"]) -> Estimate:
    """Return δ from how an item's chance of being used, or cited, falls with the crowd at its arrival (equation 7).

    Late items meet a larger crowd, and also have fewer chances left. So each is set against others of the same format
    that had about as many chances.
    """
    outcomes = _arrival_outcomes(runs, outcome)
    all_hits = sum(row.hits for row in outcomes)
    all_items = sum(row.items for row in outcomes)
    runs_with_hits = len({row.run_index for row in outcomes if row.hits})
    basis = f"{all_hits:,} of {all_items:,} items {outcome}, in {runs_with_hits:,} runs"
    if runs_with_hits < MIN_RUNS_FOR_FIT or all_hits < MIN_EVENTS:
        return too_little_data(basis, _NEEDED)

    run_indexes, strata, crowds, hits, items = map(np.array, zip(*outcomes, strict=True))
    bootstrap = Bootstrap(run_indexes)
    fit = fit_poisson(bootstrap, np.log(crowds), hits, trials=items, groups=strata)
    return bootstrap.estimate(-fit.slopes, basis)


def _arrival_outcomes(runs: Sequence[AgentRun], outcome: Literal["used", "cited"]) -> list[_ArrivalOutcome]:
    """Return the arrivals that could have had the outcome: a use needs a later tool call, and a citation an answer."""
    outcomes = []
    for run_index, agent in each_agent(runs):
        for arrival in agent.arrivals:
            if outcome == "used" and arrival.chances:
                hits = arrival.used
            elif outcome == "cited" and agent.answered:
                hits = arrival.cited
            else:
                continue
            band = sum(arrival.chances >= start for start in _CHANCE_BANDS)
            outcomes.append(_ArrivalOutcome(run_index, f"{agent.format} {band}", arrival.crowd, hits, arrival.items))
    return outcomes
