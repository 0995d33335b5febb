"""When and how runs delegate (sections 6 and 7 of the paper).

The estimators here take the runs that `runs_that_could_delegate` returns.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from thinkroom.agents.estimators.bootstrap import (
    MIN_RUNS_FOR_FIT,
    MIN_RUNS_FOR_MEAN,
    Bootstrap,
    Estimate,
    Subtotal,
    pooled_mean,
    pooled_share,
    too_little_data,
)
from thinkroom.agents.estimators.regressions import fit_logistic, label_codes
from thinkroom.agents.readers import messages
from thinkroom.agents.runs import AgentRun

_SIZE_BANDS = (0, 40, 160)
"""Where each band of run sizes begins, in the root's tool results. They are the paper's bands."""
_LOG_LOAD_STEP = 0.25
"""The logarithm of a context's size is rounded to this. Turns that are then alike are summed, which speeds the fit."""
_LOG_TURN_DECIMALS = 1
"""The logarithm of a turn's number is rounded to so many decimals, for the same reason."""


class CompactionBand(Struct, frozen=True):
    """Among runs of about one size: those that compact and those that do not, and how many of each delegate."""

    results_from: int
    """The fewest tool results of a run in this band."""
    compacting: int
    compacting_delegate: int
    others: int
    others_delegate: int


def runs_that_could_delegate(runs: Sequence[AgentRun]) -> list[AgentRun]:
    """Return the whole runs that used a tool, and whose logs would show it if they had delegated."""
    return [run for run in runs if _could_delegate(run)]


def _could_delegate(run: AgentRun) -> bool:
    if run.root.parent_id is not None:  # a subagent whose parent's log is missing
        return False
    if run.delegated:
        return True
    # A plain list of messages has no way to mark a tool as a subagent.
    return run.root.tool_calls > 0 and run.root.format != messages.FORMAT


def delegation_rate(runs: Sequence[AgentRun]) -> Estimate:
    """Return the share of runs that delegate."""
    subtotals = [Subtotal(run_index, run.delegated, 1) for run_index, run in enumerate(runs)]
    return pooled_share(subtotals, "runs with a tool call")


def fan_out(runs: Sequence[AgentRun]) -> Estimate:
    """Return the mean number of subagents that a root starts in a turn in which it starts any."""
    subtotals = []
    for run_index, run in enumerate(runs):
        handoffs_by_turn = Counter(handoff.turn for handoff in run.root.handoffs)
        subtotals += [Subtotal(run_index, started, 1) for started in handoffs_by_turn.values()]
    return pooled_mean(subtotals, "turns that delegate")


def depth(runs: Sequence[AgentRun]) -> Estimate:
    """Return the mean number of tiers in the runs that delegate."""
    subtotals = [Subtotal(run_index, run.tiers, 1) for run_index, run in enumerate(runs) if run.delegated]
    mean = pooled_mean(subtotals, "runs that delegate")
    all_alike = len({subtotal.total for subtotal in subtotals}) == 1
    if all_alike:  # resampling equal values says nothing of the doubt
        return Estimate(mean.value, None, mean.basis)
    return mean


def delegation_hazard(runs: Sequence[AgentRun]) -> dict[str, Estimate]:
    """Return the factors on the odds that a turn is the first to delegate, as the context or the turns double.

    Each turn up to a run's first delegation is an observation. Only what came before that turn is used to explain it.
    """
    roots = [run.root for run in runs if not run.root.inherited]
    first_delegating_turns = []  # 0 stands for none, since turns count from 1
    loads = []
    for root in roots:
        first_turn = min((handoff.turn for handoff in root.handoffs), default=0)
        first_delegating_turns.append(first_turn)
        loads.append(root.loads[:first_turn] if first_turn else root.loads)
    turn_counts = [len(root_loads) for root_loads in loads]
    delegations = sum(turn > 0 for turn in first_delegating_turns)
    basis = f"{delegations:,} first delegations in {sum(turn_counts):,} turns"
    if delegations < MIN_RUNS_FOR_FIT:
        missing = too_little_data(basis, str(MIN_RUNS_FOR_FIT))
        return {"odds_per_doubled_context": missing, "odds_per_doubled_turns": missing}

    # From here on, each array has one entry for each turn.
    bootstrap = Bootstrap(np.repeat(np.arange(len(roots)), turn_counts))
    turns = np.concatenate([np.arange(1, count + 1) for count in turn_counts])
    delegates = turns == np.repeat(first_delegating_turns, turn_counts)
    intercept = np.ones(len(turns))
    log_loads = (np.log1p(np.concatenate(loads)) / _LOG_LOAD_STEP).round() * _LOG_LOAD_STEP
    log_turns = np.log(turns).round(_LOG_TURN_DECIMALS)
    coefficients = fit_logistic(bootstrap, [intercept, log_loads, log_turns], delegates)
    _, per_doubled_context, per_doubled_turns = (coefficients * math.log(2)).T
    return {
        "odds_per_doubled_context": bootstrap.estimate(per_doubled_context, basis, from_logs=True),
        "odds_per_doubled_turns": bootstrap.estimate(per_doubled_turns, basis, from_logs=True),
    }


def compaction_table(runs: Sequence[AgentRun]) -> list[CompactionBand]:
    """Return a row for each band of sizes that has any runs."""
    runs_by_band: dict[int, list[AgentRun]] = {}
    for run in runs:
        runs_by_band.setdefault(_size_band(run), []).append(run)
    table = []
    for band in sorted(runs_by_band):
        compacting = [run for run in runs_by_band[band] if run.root.compactions]
        others = [run for run in runs_by_band[band] if not run.root.compactions]
        table.append(
            CompactionBand(
                results_from=band,
                compacting=len(compacting),
                compacting_delegate=sum(run.delegated for run in compacting),
                others=len(others),
                others_delegate=sum(run.delegated for run in others),
            )
        )
    return table


def compaction_gap(runs: Sequence[AgentRun]) -> Estimate:
    """Return how much more often runs that compact delegate than others of their size.

    Large runs do more of both, so the difference is taken in each band of sizes, and pooled with Mantel and Haenszel's
    weights.
    """
    table = compaction_table(runs)
    basis = f"{sum(band.compacting for band in table):,} runs that compact, of {len(runs):,}"
    matched_pairs = sum(min(band.compacting, band.others) for band in table)
    if matched_pairs < MIN_RUNS_FOR_MEAN:
        return too_little_data(basis, f"{MIN_RUNS_FOR_MEAN}, and as many of their size that do not")

    bootstrap = Bootstrap(np.arange(len(runs)))
    bands = label_codes([_size_band(run) for run in runs])
    compacts = np.array([bool(run.root.compactions) for run in runs])
    delegates = np.array([run.delegated for run in runs])
    # These are the table's four counts again, with shape (replicates, bands).
    compacting = bootstrap.sums(compacts, bands)
    compacting_delegate = bootstrap.sums(compacts & delegates, bands)
    others = bootstrap.sums(~compacts, bands)
    others_delegate = bootstrap.sums(~compacts & delegates, bands)

    band_sizes = np.maximum(compacting + others, 1)
    weighted_gaps = ((compacting_delegate * others - others_delegate * compacting) / band_sizes).sum(axis=1)
    weights = (compacting * others / band_sizes).sum(axis=1)
    return bootstrap.estimate(weighted_gaps / np.where(weights > 0, weights, np.nan), basis)


def _size_band(run: AgentRun) -> int:
    """Return where the band that holds a run begins."""
    return max(start for start in _SIZE_BANDS if start <= run.root.results)
