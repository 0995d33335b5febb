"""audit: is delegating paying off in these agent logs?"""

import math
import os
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from thinkroom.agents.audit.options import AuditOptions
from thinkroom.agents.collect import Run, read_logs, runs_of
from thinkroom.agents.estimators import findings, habits, spending
from thinkroom.agents.estimators.alignment import Labelled, alignment
from thinkroom.agents.estimators.resampling import Estimate
from thinkroom.agents.record import Agent, Log
from thinkroom.core.errors import InputError
from thinkroom.core.result import Result
from thinkroom.delegation import laws
from thinkroom.delegation.constants import PAPER, RANGES, Constant, Traits, draws, traits_of
from thinkroom.questions import read_records

File = str | os.PathLike[str]
LISTED = 5
WORTH_LISTING = 0.02


class Totals(Struct, frozen=True, kw_only=True):
    """Subagents are included, and input includes the cache. A count that no log records is None."""

    model_calls: int
    input_tokens: int | None
    output_tokens: int | None
    tool_calls: int
    tool_errors: int | None
    delegations: int
    compactions: int
    calls_without_usage: int


class Unread(Struct, frozen=True):
    path: str
    problem: str | None
    broken_lines: int
    first_broken: list[int]


class Overpaid(Struct, frozen=True, kw_only=True):
    path: str
    run: str
    findings: int
    should_have: Literal["delegated", "stayed flat"]
    certain: bool
    """Its size is outside the crossover's interval."""
    share: float
    """Of its bill, by the model, against the other depth delivering as much."""
    tokens: int | None
    """That share of its input tokens, where all are in the logs."""
    opening: str | None


class AuditResult(Result, kw_only=True):
    files: int
    runs: int
    formats: dict[str, int]
    """Runs by format."""
    unread: list[Unread]
    totals: Totals
    constants: dict[str, Constant]
    estimates: dict[str, Estimate]
    concentration: list[findings.Concentration]
    compacting: list[habits.Compacting]
    crossover: float | None
    crossover_interval: tuple[float | None, float | None]
    share_past_crossover: float | None
    share_delegating: float | None
    overpaid: list[Overpaid]
    bills: list[tuple[str, int, int]]
    """The format, calls and input tokens of each context in the cost fit."""
    sizes: list[tuple[int, bool]]
    """The tool results of each run, and whether it delegated."""


def audit(options: AuditOptions) -> AuditResult:
    paths = [options.paths] if isinstance(options.paths, str | os.PathLike) else options.paths
    handoffs, quote = options.handoffs, options.quote
    labelled = read_records(handoffs, Labelled) if handoffs else None
    logs = read_logs([os.fsdecode(path) for path in paths])
    agents = [agent for log in logs for agent in log.agents]
    unread = [Unread(log.path, log.problem, log.broken_count, log.broken) for log in logs if log.problem or log.broken]
    if not agents:
        raise InputError(
            f"Found no agent runs in {', '.join(map(os.fsdecode, paths[:3]))}{_examples(unread)}. "
            "Give logs of Claude Code, Codex, OpenTelemetry, ATIF or Inspect, or lists of messages."
        )
    runs = runs_of(agents)
    deciding, null = habits.deciding(runs), findings.permutation_null(runs)
    (picks, concentration), (gap, compacting) = findings.concentration(runs), habits.compaction_gap(deciding)
    estimates = {
        "cost_exponent": spending.cost_exponent(runs),
        **spending.sizes_and_rates(runs),
        **habits.topology(deciding),
        "crowding_aggregate": findings.aggregate(runs),
        "crowding_picks": picks,
        "crowding_used": findings.hazard(runs, "used"),
        "crowding_cited": findings.hazard(runs, "cited"),
        "keep": findings.keep(runs, null.value or 0),
        "keep_null": null,
        **findings.subagent_hop(runs),
        **(alignment(labelled) if labelled else {}),
        **habits.delegation_hazard(deciding),
        "compaction_delegation_gap": gap,
    }
    constants = {
        name: _constant(name, estimates.get("crowding_used" if name == "crowding" else name)) for name in PAPER
    }
    traits = traits_of(constants)
    crossover, sizes = laws.crossover(traits), [(run.results, bool(run.root.handoffs)) for run in deciding]
    past = [crossover is not None and size > crossover for size, _ in sizes]
    totals, interval = _totals(agents), laws.crossover_interval(draws(constants))
    return AuditResult(
        files=len(logs),
        runs=len(runs),
        formats=dict(Counter(run.root.format for run in runs).most_common()),
        unread=unread,
        totals=totals,
        constants=constants,
        estimates=estimates,
        concentration=concentration,
        compacting=compacting,
        crossover=crossover,
        crossover_interval=interval,
        share_past_crossover=sum(past) / len(sizes) if sizes else None,
        share_delegating=sum(delegates for _, delegates in sizes) / len(sizes) if sizes else None,
        overpaid=_overpaid(deciding, traits, (crossover, *interval), quote),
        bills=[bill[1:] for bill in spending.bills(runs)],
        sizes=sizes,
        warnings=_warnings(logs, unread, totals, runs),
    )


def _constant(name: str, estimate: Estimate | None) -> Constant:
    paper, (low, high) = PAPER[name], RANGES[name]
    if estimate is None or estimate.value is None:
        why = estimate.basis if estimate else "needs --handoffs" * (name == "alignment")
    elif not low <= estimate.value <= high:
        why = f"the logs give {estimate.value:.3g}, which the model cannot use"
    else:
        return Constant(estimate.value, estimate.interval, "measured", estimate.basis)
    return Constant(paper.value, paper.interval, "paper", why)


def _totals(agents: Sequence[Agent]) -> Totals:
    calls = [call for agent in agents for call in agent.calls]
    read, written = [c.input for c in calls if c.input is not None], [c.output for c in calls if c.output is not None]
    tools = sum(agent.tool_calls for agent in agents)
    return Totals(
        model_calls=len(calls),
        input_tokens=sum(read) if read else None,
        output_tokens=sum(written) if written else None,
        tool_calls=tools,
        tool_errors=sum(agent.errors for agent in agents) if any(a.checked for a in agents) or not tools else None,
        delegations=sum(len(agent.handoffs) for agent in agents),
        compactions=sum(len(agent.survivals) for agent in agents),
        calls_without_usage=len(calls) - len(read),
    )


def _overpaid(runs: Sequence[Run], traits: Traits, ends: Sequence[float | None], quote: bool) -> list[Overpaid]:
    """`ends` is the crossover and its interval. A run whose subagents did an unknown amount of work is not judged."""
    crossover, low, high = (math.inf if end is None else end for end in ends)
    found = []
    for run in runs:
        root, large = run.root, run.results > crossover
        told = [handoff.tool_calls for handoff in run.unlogged]
        if None in told or not (large or root.handoffs):
            continue
        subagents = [*(agent.results for agent in run.agents if agent is not root), *filter(None, told)]
        share, amount = laws.overpaid(root.results, subagents, 1 + large, traits)
        tokens = [call.input for agent in run.agents for call in agent.calls]
        one = Overpaid(
            path=root.path,
            run=root.id.removeprefix(os.path.abspath(root.path)).strip(),  # noqa: PTH100 (as the readers do)
            findings=run.results,
            should_have="delegated" if large else "stayed flat",
            certain=not low <= run.results <= high,
            share=share,
            tokens=None if told or None in tokens else round(share * sum(filter(None, tokens))),
            opening=root.opening if quote else None,
        )
        found += [(amount, one)] * (share >= WORTH_LISTING)
    worst = [one for _, one in sorted(found, key=lambda pair: -pair[0])]
    return [one for way in ("delegated", "stayed flat") for one in [o for o in worst if o.should_have == way][:LISTED]]


def _warnings(logs: Sequence[Log], unread: Sequence[Unread], totals: Totals, runs: Sequence[Run]) -> list[str]:
    warnings = []
    if skipped := [one for one in unread if one.problem]:
        warnings.append(
            f"{len(skipped):,} of {len(logs):,} files were not read, or not to their end{_examples(skipped)}."
        )
    if broken := [one for one in unread if one.broken_lines]:
        warnings.append(f"{sum(one.broken_lines for one in broken):,} broken lines were left out{_examples(broken)}.")
    if copies := sum(log.copy for log in logs):
        warnings.append(f"{copies:,} files only repeat what others hold, and count once.")
    if totals.calls_without_usage:
        warnings.append(f"{totals.calls_without_usage:,} model calls have no usage, so token totals leave them out.")
    if partial := sum(len(run.unlogged) for run in runs):
        warnings.append(f"The logs of {partial:,} subagents are missing, so the totals leave out their calls.")
    return warnings


def _examples(unread: Sequence[Unread]) -> str:
    named = [f"{one.path}: {one.problem or f'line {one.first_broken[0]} is broken'}" for one in unread[:3]]
    return f" ({'; '.join(named)}{'; --json names all' * (len(unread) > 3)})" if named else ""
