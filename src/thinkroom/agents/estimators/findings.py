"""What becomes of findings: crowding by three routes, what one hop keeps, and the subagent hop (section 4)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from thinkroom.agents.collect import Run, each_agent
from thinkroom.agents.estimators.fits import least_squares, log_linear
from thinkroom.agents.estimators.resampling import FEWEST_RUNS, Estimate, Resamples, ratio, too_little
from thinkroom.agents.items import Index, carried
from thinkroom.agents.recorder import NEWEST

FEWEST_EVENTS = 30
_STRATA = (1, 3, 6, 12, 25)
_CROWDS = (2, 20, 50, 100, 200, 400, 10**9)
_NULL_HOPS = 500


class Concentration(Struct, frozen=True):
    crowd_from: int
    picks: int
    newest: float
    uniform: float


def aggregate(runs: Sequence[Run]) -> Estimate:
    """One less the slope of the items used on the items surfaced, in logs."""
    rows = [
        (at, agent.format, agent.arrivals[-1].crowd, used)
        for at, agent in each_agent(runs)
        if (used := sum(arrival.used for arrival in agent.arrivals))
    ]
    count, used = len({row[0] for row in rows}), sum(row[3] for row in rows)
    basis = f"{used:,} items used in {count:,} runs"
    if count < FEWEST_RUNS or used < FEWEST_EVENTS:
        return too_little(basis, f"{FEWEST_EVENTS} in {FEWEST_RUNS} runs")
    run, formats, surfaced, taken = zip(*rows, strict=True)
    again = Resamples(run)
    return again.estimate(1 - least_squares(again, np.log(surfaced), np.log(taken), formats), basis)


def concentration(runs: Sequence[Run]) -> tuple[Estimate, list[Concentration]]:
    """If an item's pull falls as its age to the power δ, the newest ten get (10 / b) ** (1 - δ) of the picks."""
    picks = np.array([(at, *pick) for at, agent in each_agent(runs) for pick in agent.picks], float).reshape(-1, 3)
    table = [
        Concentration(low, len(own), float(own[:, 2].mean()), float(np.minimum(1, NEWEST / own[:, 1]).mean()))
        for low, high in pairwise(_CROWDS)
        if len(own := picks[(low <= picks[:, 1]) & (picks[:, 1] < high)])
    ]
    run, crowd, newest = picks[picks[:, 1] > NEWEST].T
    basis = f"{len(run):,} picks among over {NEWEST} items in {len(set(run)):,} runs"
    if len(set(run)) < FEWEST_RUNS or len(run) < FEWEST_EVENTS:
        return too_little(basis, f"{FEWEST_EVENTS} in {FEWEST_RUNS} runs"), table
    again, ones = Resamples(run), np.ones(len(run))
    return again.estimate(1 + log_linear(again, np.log(crowd), newest, ones, ones)[0], basis), table


def hazard(runs: Sequence[Run], outcome: str) -> Estimate:
    """Equation 7, for `used` or `cited`: items are set against others that had about as many chances left."""
    rows = [
        (
            at,
            f"{agent.format} {sum(one.chances >= edge for edge in _STRATA)}",
            one.crowd,
            getattr(one, outcome),
            one.items,
        )
        for at, agent in each_agent(runs)
        for one in agent.arrivals
        if (one.chances if outcome == "used" else agent.answered)
    ]
    events, count = sum(row[3] for row in rows), len({row[0] for row in rows if row[3]})
    basis = f"{events:,} of {sum(row[4] for row in rows):,} items {outcome}, in {count:,} runs"
    if count < FEWEST_RUNS or events < FEWEST_EVENTS:
        return too_little(basis, f"{FEWEST_EVENTS} in {FEWEST_RUNS} runs")
    run, strata, crowd, hits, items = map(np.array, zip(*rows, strict=True))
    again = Resamples(run)
    return again.estimate(-log_linear(again, np.log(crowd), hits, items, strata)[0], basis)


def permutation_null(runs: Sequence[Run]) -> Estimate:
    """The share of a hop's items that another run's turn seems to name."""
    hops = list({at: agent.first_hop for at, agent in each_agent(runs) if agent.first_hop}.values())
    order = np.random.default_rng(0).permutation(len(hops))[:_NULL_HOPS].tolist()
    pairs = zip(order, order[1:] + order[:1], strict=True)
    return ratio(
        [(a, carried(hops[a][0], hops[b][1]), len(hops[a][0])) for a, b in pairs if a != b], "items", share=True
    )


def keep(runs: Sequence[Run], null: float) -> Estimate:
    """The share of lone items that the next turn names, less chance. With few lone ones, a fit to 10 reads it off."""
    hops = np.array([(at, *hop) for at, agent in each_agent(runs) for hop in agent.hops], float).reshape(-1, 3)
    for needed, widest, what in ((1, 1, "hops of one item"), (3, 10, "hops of up to 10 items, by a fit,")):
        small, (run, size, named) = hops[hops[:, 1] <= needed], hops[hops[:, 1] <= widest].T
        if len(small) >= FEWEST_EVENTS and len(set(small[:, 0])) >= FEWEST_RUNS and null < 1:
            again = Resamples(run)
            shares = log_linear(again, np.log(size), named, size, np.ones(len(run)))[1][:, 0]
            return again.share((shares - null) / (1 - null), len(run), f"{len(run):,} {what} in {again.runs:,} runs")
    return too_little(f"{len(small):,} hops of up to 3 items", f"{FEWEST_EVENTS} in {FEWEST_RUNS} runs")


def subagent_hop(runs: Sequence[Run]) -> dict[str, Estimate]:
    """Of what a subagent's searches found, the shares that its report named and that its parent then used."""
    named, used, taken = [], [], []
    for at, run in enumerate(runs):
        found = {agent.id: agent.found for agent in run.agents}
        for handoff in (handoff for agent in run.agents for handoff in agent.handoffs if handoff.report is not None):
            taken.append((at, len(handoff.used), len(handoff.named)))
            index = Index.of(found.get(handoff.child or "", []))
            named.append((at, len(index.named(b" ".join(handoff.named))), len(index.rank)))
            used.append((at, len(index.named(b" ".join(handoff.used))), len(index.rank)))
    return {
        "subagent_found_named": ratio(named, "items that subagents found", share=True),
        "subagent_found_used": ratio(used, "items that subagents found", share=True),
        "subagent_named_used": ratio(taken, "items that reports named", share=True),
    }
