"""audit: what did these agent logs cost, what would save money, and is delegating paying off?"""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from thinkroom.agents.audit import exponents
from thinkroom.agents.audit.gaps import gap_warnings, no_runs_error, price_warnings, unread_files
from thinkroom.agents.audit.options import AuditOptions
from thinkroom.agents.audit.overpaid import most_overpaid
from thinkroom.agents.audit.result import AuditResult, DelegationCosts
from thinkroom.agents.audit.totals import totals_of
from thinkroom.agents.audit.verdict import crossover_range, dollar_crossover, verdict
from thinkroom.agents.collect import read_logs
from thinkroom.agents.estimators import crowding, habits, hops, spending
from thinkroom.agents.estimators.alignment import LabelledRun, estimate_alignment
from thinkroom.agents.estimators.bootstrap import Estimate
from thinkroom.agents.money.advice import best_savings
from thinkroom.agents.money.bills import bills_of, replayable
from thinkroom.agents.money.breakdown import break_down
from thinkroom.agents.money.delegating import WeighedSubagent, weigh_subagents
from thinkroom.agents.money.prices import own_prices
from thinkroom.agents.money.typical_job import TypicalJob, typical_jobs
from thinkroom.agents.runs import AgentRun, group_into_runs
from thinkroom.delegation import laws
from thinkroom.delegation.constants import PAPER, RANGES, Constant, draws, traits_of
from thinkroom.questions import read_records
from thinkroom.runtime.config import given_prices


def audit(options: AuditOptions) -> AuditResult:
    """Read the logs, price them, replay them with changes, and measure the constants of delegation in them."""
    labelled_runs = read_records(options.handoffs, LabelledRun) if options.handoffs else []
    given_paths = [options.paths] if isinstance(options.paths, str | os.PathLike) else options.paths
    paths = [os.fsdecode(path) for path in given_paths]
    logs = read_logs(paths)
    agents = [agent for log in logs for agent in log.agents]
    if not agents:
        raise no_runs_error(paths, unread_files(logs))
    runs = group_into_runs(agents)
    could_delegate = habits.runs_that_could_delegate(runs)
    bills = bills_of(runs, own_prices(given_prices()))
    totals = totals_of(runs, bills)
    priced_bills = replayable(bills)
    subagents = weigh_subagents(priced_bills)

    estimates = _estimates(runs, could_delegate, labelled_runs)
    estimates["dollar_exponent"] = exponents.dollar_exponent(bills)
    constants = {name: _constant(name, estimates) for name in PAPER}
    traits = traits_of(constants)
    crossover = laws.crossover(traits)
    crossover_interval = laws.crossover_interval(draws(constants))
    in_dollars = dollar_crossover(constants, estimates["dollar_exponent"])
    crossovers = crossover_range(crossover_interval, in_dollars)

    sizes = [(run.findings, run.delegated) for run in could_delegate]
    past_crossover = [crossover is not None and findings > crossover for findings, _ in sizes]
    judgement = verdict([findings for findings, _ in sizes], estimates["delegation_rate"], crossovers)
    to_judge = [] if judgement == "cannot tell" else _unless_subagents_paid(could_delegate, runs, subagents)
    spend = break_down(bills, runs, options.quote)
    return AuditResult(
        files=len(logs),
        runs=len(runs),
        formats=dict(Counter(run.root.format for run in runs).most_common()),
        unread=unread_files(logs),
        totals=totals,
        spend=spend,
        savings=best_savings(priced_bills, subagents, totals.priced_usd or 0),
        delegation=_delegation_costs(subagents, typical_jobs(priced_bills, traits.delegation_size)),
        constants=constants,
        estimates=estimates,
        exponents_by_format=exponents.by_format(runs, bills, traits),
        exponents_by_model=exponents.by_model(runs, bills, traits),
        item_use=crowding.use_table(runs),
        carry_forward=hops.carry_table(runs, estimates["keep_null"].value or 0),
        concentration=crowding.concentration_table(runs),
        compacting=habits.compaction_table(could_delegate),
        crossover=crossover,
        crossover_interval=crossover_interval,
        dollar_crossover=in_dollars,
        verdict=judgement,
        share_past_crossover=fmean(past_crossover) if sizes else None,
        share_delegating=fmean(delegated for _, delegated in sizes) if sizes else None,
        overpaid=most_overpaid(to_judge, traits, crossovers, options.quote),
        bills=[(bill.log_format, bill.calls, bill.input_tokens) for bill in spending.context_bills(runs)],
        sizes=sizes,
        warnings=gap_warnings(logs, totals) + price_warnings(bills, spend, totals),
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


def _delegation_costs(subagents: Sequence[WeighedSubagent], jobs: list[TypicalJob]) -> DelegationCosts:
    return DelegationCosts(
        subagents=len(subagents),
        delegated_usd=sum(subagent.delegated_usd for subagent in subagents) if subagents else None,
        in_main_usd=sum(subagent.in_main_usd for subagent in subagents) if subagents else None,
        typical_jobs=jobs,
    )


def _unless_subagents_paid(
    candidates: Sequence[AgentRun], runs: Sequence[AgentRun], subagents: Sequence[WeighedSubagent]
) -> list[AgentRun]:
    """Leave out the runs whose subagents saved dollars, which the model, with no prices, cannot overrule."""
    saved_by_run: dict[int, float] = defaultdict(float)
    for subagent in subagents:
        saved_by_run[id(runs[subagent.run_index])] += subagent.in_main_usd - subagent.delegated_usd
    return [run for run in candidates if saved_by_run[id(run)] <= 0]
