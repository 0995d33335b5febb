"""What runs cost: the exponent of the bill, sizes, errors and compaction (sections 6 and 7 of the paper)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thinkroom.agents.estimators.bootstrap import (
    MIN_RUNS_FOR_FIT,
    Bootstrap,
    Estimate,
    Subtotal,
    pooled_mean,
    pooled_median,
    pooled_share,
    too_little_data,
)
from thinkroom.agents.estimators.regressions import least_squares_slope
from thinkroom.agents.runs import AgentRun, each_agent

_MIN_RANGE_OF_CALLS = 3
"""The longest context must have so many times the calls of the shortest. Over less, the slope is mostly noise."""


class ContextBill(NamedTuple):
    """All that one agent's calls read."""

    run_index: int
    log_format: str
    calls: int
    input_tokens: int


def context_bills(runs: Sequence[AgentRun]) -> list[ContextBill]:
    """Return the bill of each agent that began with an empty context, made several calls, and has usage for all."""
    bills = []
    for run_index, agent in each_agent(runs):
        if agent.inherited or len(agent.calls) < 2:
            continue
        known = [call.input_tokens for call in agent.calls if call.input_tokens is not None]
        input_tokens = sum(known)
        if len(known) == len(agent.calls) and input_tokens:
            bills.append(ContextBill(run_index, agent.format, len(agent.calls), input_tokens))
    return bills


def cost_exponent(runs: Sequence[AgentRun]) -> Estimate:
    """Return the slope of a context's input tokens on its calls, in logs.

    Each format has its own intercept, since each harness has a system prompt of its own size.
    """
    return bill_exponent(context_bills(runs))


def bill_exponent(bills: Sequence[tuple[int, str, int, float]]) -> Estimate:
    """Return that slope for bills with the fields of a `ContextBill`, whose amounts may be in any one unit."""
    run_count = len({run_index for run_index, *_ in bills})
    basis = f"{len(bills):,} contexts with usage in {run_count:,} runs"
    if run_count < MIN_RUNS_FOR_FIT:
        return too_little_data(basis, f"{MIN_RUNS_FOR_FIT} runs")
    run_indexes, groups, calls, amounts = zip(*bills, strict=True)
    if max(calls) < _MIN_RANGE_OF_CALLS * min(calls):
        return too_little_data(f"{basis}, all of {min(calls)} to {max(calls)} calls", "a threefold range")

    bootstrap = Bootstrap(run_indexes)
    slopes = least_squares_slope(bootstrap, np.log(calls), np.log(amounts), groups)
    return bootstrap.estimate(slopes, basis)


def result_size(runs: Sequence[AgentRun]) -> Estimate:
    """Return the mean characters in a tool result."""
    subtotals = [Subtotal(run_index, agent.result_characters, agent.results) for run_index, agent in each_agent(runs)]
    return pooled_mean(subtotals, "results")


def delegation_size(runs: Sequence[AgentRun]) -> Estimate:
    """Return the mean characters in a brief and its report together, where the logs have both."""
    subtotals = []
    for run_index, run in enumerate(runs):
        for handoff in run.handoffs:
            if handoff.brief_size and handoff.report_size is not None:
                subtotals.append(Subtotal(run_index, handoff.brief_size + handoff.report_size, 1))
    return pooled_mean(subtotals, "briefs with reports")


def tool_error_rate(runs: Sequence[AgentRun]) -> Estimate:
    """Return the share of tool results that are errors, leaving out the calls that were refused or cancelled."""
    subtotals = [
        Subtotal(run_index, agent.errors - agent.refusals, agent.results_with_status - agent.refusals)
        for run_index, agent in each_agent(runs)
    ]
    return pooled_share(subtotals, "results")


def compaction_survival(runs: Sequence[AgentRun]) -> Estimate:
    """Return the median share of a context that a compaction leaves."""
    shares = [(run_index, share) for run_index, agent in each_agent(runs) for share in agent.compactions if share]
    return pooled_median(shares, "compactions")
