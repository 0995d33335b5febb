"""The sums over all the agents in the logs."""

from collections.abc import Sequence

import numpy as np

from thinkroom.agents.audit.result import AuditTotals
from thinkroom.agents.money.bills import CACHE_READ, CACHE_WRITE, HOUR_CACHE_WRITE, Bill
from thinkroom.agents.runs import AgentRun


def totals_of(runs: Sequence[AgentRun], bills: Sequence[Bill]) -> AuditTotals:
    """Return the totals. An advisor's tokens count, but consulting it is part of another call."""
    agents = [agent for run in runs for agent in run.agents]
    own_calls = [call for agent in agents for call in agent.calls]
    calls = own_calls + [call for agent in agents for call in agent.advisor_calls]
    inputs = [call.input_tokens for call in calls if call.input_tokens is not None]
    outputs = [call.output_tokens for call in calls if call.output_tokens is not None]
    tool_calls = sum(agent.tool_calls for agent in agents)
    errors_are_known = tool_calls == 0 or any(agent.results_with_status for agent in agents)

    cache_is_known = any(call.cache_read_tokens is not None or call.cache_write_tokens for call in calls)
    cache_reads = sum(bill.tokens[:, CACHE_READ].sum() for bill in bills)
    cache_writes = sum(bill.tokens[:, [CACHE_WRITE, HOUR_CACHE_WRITE]].sum() for bill in bills)
    usd = np.concatenate([bill.usd for bill in bills]) if bills else np.empty(0)
    unpriced_calls = int(np.isnan(usd).sum())
    priced_usd = float(np.nansum(usd)) if unpriced_calls < len(usd) else None
    return AuditTotals(
        model_calls=len(own_calls),
        input_tokens=sum(inputs) if inputs else None,
        output_tokens=sum(outputs) if outputs else None,
        tool_calls=tool_calls,
        tool_errors=sum(agent.errors for agent in agents) if errors_are_known else None,
        delegations=sum(len(agent.handoffs) for agent in agents),
        compactions=sum(len(agent.compactions) for agent in agents),
        calls_without_usage=len(calls) - len(inputs),
        unlogged_subagents=sum(len(run.unlogged_handoffs) for run in runs),
        cache_read_tokens=int(cache_reads) if cache_is_known else None,
        cache_write_tokens=int(cache_writes) if cache_is_known else None,
        usd=None if unpriced_calls else priced_usd,
        priced_usd=priced_usd,
        unpriced_calls=unpriced_calls,
    )
