"""audit: is delegating paying off in these agent logs?"""

import os
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from thinkroom.agents.audit.gaps import gap_warnings, no_runs_error, unread_files
from thinkroom.agents.audit.options import AuditOptions
from thinkroom.agents.audit.overpaid import most_overpaid
from thinkroom.agents.audit.result import AuditResult, AuditTotals
from thinkroom.agents.collect import read_logs
from thinkroom.agents.estimators import crowding, habits, hops, spending
from thinkroom.agents.estimators.alignment import LabelledRun, estimate_alignment
from thinkroom.agents.estimators.bootstrap import Estimate
from thinkroom.agents.records import AgentRecord
from thinkroom.agents.runs import AgentRun, group_into_runs
from thinkroom.delegation import laws
from thinkroom.delegation.constants import PAPER, RANGES, Constant, draws, traits_of
from thinkroom.questions import read_records


def audit(options: AuditOptions) -> AuditResult:
    """Read the logs, measure the constants of delegation in them, and judge the runs by those constants."""
    labelled_runs = read_records(options.handoffs, LabelledRun) if options.handoffs else []
    given_paths = [options.paths] if isinstance(options.paths, str | os.PathLike) else options.paths
    paths = [os.fsdecode(path) for path in given_paths]
    logs = read_logs(paths)
    agents = [agent for log in logs for agent in log.agents]
    if not agents:
        raise no_runs_error(paths, unread_files(logs))
    runs = group_into_runs(agents)
    could_delegate = habits.runs_that_could_delegate(runs)
    totals = _totals(agents)

    estimates = _estimates(runs, could_delegate, labelled_runs)
    constants = {name: _constant(name, estimates) for name in PAPER}
    traits = traits_of(constants)
    crossover = laws.crossover(traits)
    crossover_interval = laws.crossover_interval(draws(constants))

    sizes = [(run.findings, run.delegated) for run in could_delegate]
    past_crossover = [crossover is not None and findings > crossover for findings, _ in sizes]
    return AuditResult(
        files=len(logs),
        runs=len(runs),
        formats=dict(Counter(run.root.format for run in runs).most_common()),
        unread=unread_files(logs),
        totals=totals,
        constants=constants,
        estimates=estimates,
        concentration=crowding.concentration_table(runs),
        compacting=habits.compaction_table(could_delegate),
        crossover=crossover,
        crossover_interval=crossover_interval,
        share_past_crossover=fmean(past_crossover) if sizes else None,
        share_delegating=fmean(delegated for _, delegated in sizes) if sizes else None,
        overpaid=most_overpaid(could_delegate, traits, crossover, crossover_interval, options.quote),
        bills=[(bill.log_format, bill.calls, bill.input_tokens) for bill in spending.context_bills(runs)],
        sizes=sizes,
        warnings=gap_warnings(logs, runs, totals),
    )


def _estimates(
    runs: Sequence[AgentRun], could_delegate: Sequence[AgentRun], labelled_runs: Sequence[LabelledRun]
) -> dict[str, Estimate]:
    """Return every estimate under its key in the JSON. Habits are measured only on the runs that could delegate."""
    chance_match_rate = hops.chance_match_rate(runs)
    alignment = estimate_alignment(labelled_runs) if labelled_runs else {}
    return {
        "cost_exponent": spending.cost_exponent(runs),
        "result_size": spending.result_size(runs),
        "delegation_size": spending.delegation_size(runs),
        "tool_error_rate": spending.tool_error_rate(runs),
        "compaction_survival": spending.compaction_survival(runs),
        "delegation_rate": habits.delegation_rate(could_delegate),
        "fan_out": habits.fan_out(could_delegate),
        "depth": habits.depth(could_delegate),
        "crowding_aggregate": crowding.from_totals(runs),
        "crowding_picks": crowding.from_picks(runs),
        "crowding_used": crowding.from_arrivals(runs, "used"),
        "crowding_cited": crowding.from_arrivals(runs, "cited"),
        "keep": hops.keep(runs, chance_match_rate.value or 0),
        "keep_null": chance_match_rate,
        **hops.subagent_hop(runs),
        **alignment,
        **habits.delegation_hazard(could_delegate),
        "compaction_delegation_gap": habits.compaction_gap(could_delegate),
    }


def _constant(name: str, estimates: dict[str, Estimate]) -> Constant:
    """Return a constant as it was measured. If it was not, or is unusable, return the paper's with the reason."""
    estimate = estimates.get("crowding_used" if name == "crowding" else name)
    lowest, highest = RANGES[name]
    if estimate is None:
        reason = "needs --handoffs" if name == "alignment" else ""
    elif estimate.value is None:
        reason = estimate.basis
    elif not lowest <= estimate.value <= highest:
        reason = f"the logs give {estimate.value:.3g}, which the model cannot use"
    else:
        return Constant(estimate.value, estimate.interval, "measured", estimate.basis)
    return Constant(PAPER[name].value, PAPER[name].interval, "paper", reason)


def _totals(agents: Sequence[AgentRecord]) -> AuditTotals:
    calls = [call for agent in agents for call in agent.calls]
    inputs = [call.input_tokens for call in calls if call.input_tokens is not None]
    outputs = [call.output_tokens for call in calls if call.output_tokens is not None]
    tool_calls = sum(agent.tool_calls for agent in agents)
    errors_are_known = tool_calls == 0 or any(agent.results_with_status for agent in agents)
    return AuditTotals(
        model_calls=len(calls),
        input_tokens=sum(inputs) if inputs else None,
        output_tokens=sum(outputs) if outputs else None,
        tool_calls=tool_calls,
        tool_errors=sum(agent.errors for agent in agents) if errors_are_known else None,
        delegations=sum(len(agent.handoffs) for agent in agents),
        compactions=sum(len(agent.compactions) for agent in agents),
        calls_without_usage=len(calls) - len(inputs),
    )
