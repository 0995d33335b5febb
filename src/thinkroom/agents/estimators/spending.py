"""What runs cost: the exponent of the bill, sizes, errors and compaction (sections 6 and 7 of the paper)."""

from collections.abc import Sequence

import numpy as np

from thinkroom.agents.collect import Run, each_agent
from thinkroom.agents.estimators.fits import least_squares
from thinkroom.agents.estimators.resampling import FEWEST_RUNS, Estimate, Resamples, median, ratio, too_little


def bills(runs: Sequence[Run]) -> list[tuple[int, str, int, int]]:
    """The run, format, calls and input tokens of each context that began empty and has all its usage."""
    return [
        (at, agent.format, len(agent.calls), tokens)
        for at, agent in each_agent(runs)
        if len(agent.calls) > 1 and not agent.inherited and all(call.input is not None for call in agent.calls)
        if (tokens := sum(call.input or 0 for call in agent.calls))
    ]


def cost_exponent(runs: Sequence[Run]) -> Estimate:
    """Each format has its own intercept, since each harness has a system prompt of its own size."""
    rows = bills(runs)
    count = len({row[0] for row in rows})
    basis = f"{len(rows):,} contexts with usage in {count:,} runs"
    if count < FEWEST_RUNS:
        return too_little(basis, f"{FEWEST_RUNS} runs")
    run, formats, calls, tokens = zip(*rows, strict=True)
    if max(calls) < 3 * min(calls):
        return too_little(f"{basis}, all of {min(calls)} to {max(calls)} calls", "a threefold range")
    again = Resamples(run)
    return again.estimate(least_squares(again, np.log(calls), np.log(tokens), formats), basis)


def sizes_and_rates(runs: Sequence[Run]) -> dict[str, Estimate]:
    agents = list(each_agent(runs))
    whole = [(at, h.brief + h.report, 1) for at, a in agents for h in a.handoffs if h.brief and h.report is not None]
    checked = [(at, a.errors - a.refusals, a.checked - a.refusals) for at, a in agents]
    return {
        "result_size": ratio([(at, a.result_characters, a.results) for at, a in agents], "results"),
        "delegation_size": ratio(whole, "briefs with reports"),
        "tool_error_rate": ratio(checked, "results", share=True),
        "compaction_survival": median([(at, s) for at, a in agents for s in a.survivals if s], "compactions"),
    }
