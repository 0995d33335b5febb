"""When and how runs delegate (sections 6 and 7). Plain message lists have no way to say, and are left out."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from thinkroom.agents.collect import Run
from thinkroom.agents.estimators.fits import codes, logistic
from thinkroom.agents.estimators.resampling import FEWEST_FOR_MEAN, FEWEST_RUNS, Estimate, Resamples, ratio, too_little
from thinkroom.agents.readers import messages

_SIZES = (0, 40, 160)


class Compacting(Struct, frozen=True):
    """Among runs of one size in tool results: those that compact and those that do not, and how many delegate."""

    results_from: int
    compacting: int
    compacting_delegate: int
    others: int
    others_delegate: int


def deciding(runs: Sequence[Run]) -> list[Run]:
    """The whole runs that used a tool, and would show it if they had delegated."""
    return [
        run
        for run in runs
        if run.root.parent is None
        and (run.root.handoffs or (run.root.tool_calls and run.root.format != messages.FORMAT))
    ]


def topology(runs: Sequence[Run]) -> dict[str, Estimate]:
    turns = [(at, n, 1) for at, run in enumerate(runs) for n in Counter(h.turn for h in run.root.handoffs).values()]
    delegates = [(at, bool(run.root.handoffs), 1) for at, run in enumerate(runs)]
    depth = ratio([(at, run.tiers, 1) for at, run in enumerate(runs) if run.root.handoffs], "runs that delegate")
    if len({run.tiers for run in runs if run.root.handoffs}) == 1:  # resampling like values says nothing of the doubt
        depth = Estimate(depth.value, None, depth.basis)
    return {
        "delegation_rate": ratio(delegates, "runs with a tool call", share=True),
        "fan_out": ratio(turns, "turns that delegate"),
        "depth": depth,
    }


def delegation_hazard(runs: Sequence[Run]) -> dict[str, Estimate]:
    """The odds of delegating for the first time in a turn, for each doubling of what came before that turn."""
    roots = [run.root for run in runs if not run.root.inherited]
    firsts = [min((handoff.turn for handoff in root.handoffs), default=0) for root in roots]
    loads = [root.loads[: first or None] for root, first in zip(roots, firsts, strict=True)]
    events = sum(map(bool, firsts))
    basis = f"{events:,} first delegations in {sum(map(len, loads)):,} turns"
    names = ("odds_per_doubled_context", "odds_per_doubled_turns")
    if events < FEWEST_RUNS:
        return dict.fromkeys(names, too_little(basis, str(FEWEST_RUNS)))
    lengths = list(map(len, loads))
    turn = np.concatenate([np.arange(1, length + 1) for length in lengths])
    again = Resamples(np.repeat(np.arange(len(roots)), lengths))
    columns = [np.ones(len(turn)), (np.log1p(np.concatenate(loads)) * 4).round() / 4, np.log(turn).round(1)]
    slopes = logistic(again, columns, turn == np.repeat(firsts, lengths)) * math.log(2)
    return {name: again.estimate(slopes[:, at], basis, logged=True) for at, name in enumerate(names, 1)}


def compaction_gap(runs: Sequence[Run]) -> tuple[Estimate, list[Compacting]]:
    """How much more often compacting runs delegate than others of their size, by Mantel and Haenszel's weights."""
    rows = [
        (max(s for s in _SIZES if s <= r.root.results), bool(r.root.survivals), bool(r.root.handoffs)) for r in runs
    ]
    n = Counter(rows)
    table = [
        Compacting(
            size, *(x for own in (True, False) for x in (n[size, own, True] + n[size, own, False], n[size, own, True]))
        )
        for size in sorted({row[0] for row in rows})
    ]
    matched = sum(min(row.compacting, row.others) for row in table)
    basis = f"{sum(row.compacting for row in table):,} runs that compact, of {len(rows):,}"
    if matched < FEWEST_FOR_MEAN:
        return too_little(basis, f"{FEWEST_FOR_MEAN}, and as many of their size that do not"), table
    size, compacts, delegates = np.array(rows).T
    again, cells = Resamples(np.arange(len(rows))), codes(size)
    (these, hits), (those, misses) = (
        (again.sums(own, cells), again.sums(own * delegates, cells)) for own in (compacts, 1 - compacts)
    )
    total = np.maximum(these + those, 1)
    weight = (these * those / total).sum(1)
    gap = ((hits * those - misses * these) / total).sum(1) / np.where(weight > 0, weight, np.nan)
    return again.estimate(gap, basis), table
