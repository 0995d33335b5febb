"""The exponents of cost and of crowding for each format and model alone, as the paper has them for each provider."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from thinkroom.agents.audit.result import GroupExponents
from thinkroom.agents.estimators import crowding, spending
from thinkroom.agents.estimators.bootstrap import Estimate
from thinkroom.agents.money.bills import UNNAMED, Bill, replayable
from thinkroom.agents.records import AgentRecord
from thinkroom.agents.runs import AgentRun
from thinkroom.delegation import laws
from thinkroom.delegation.constants import RANGES, Traits


def dollar_exponent(bills: Sequence[Bill]) -> Estimate:
    """Return the slope of a context's dollars on its calls, in logs. Cache discounts make it less than that of tokens.

    Each format and model has its own intercept, since their prices differ.
    """
    amounts = []
    for bill in replayable(bills):
        agent = bill.agent
        usd = float(bill.usd.sum())
        if not agent.inherited and len(bill.calls) == len(agent.calls) > 1 and usd:
            amounts.append((bill.run_index, f"{agent.format} {bill.usual_model}", len(bill.calls), usd))
    return spending.bill_exponent(amounts)


def by_format(runs: Sequence[AgentRun], bills: Sequence[Bill], traits: Traits) -> dict[str, GroupExponents]:
    """Return the exponents of each format of log, which for Claude Code and Codex is the paper's provider."""
    return _by_group(lambda agent: agent.format, runs, bills, traits)


def by_model(runs: Sequence[AgentRun], bills: Sequence[Bill], traits: Traits) -> dict[str, GroupExponents]:
    """Return the exponents of each model. An agent counts for the model that made most of its calls."""
    models = {id(bill.agent): bill.usual_model for bill in bills if bill.is_conversation}
    return _by_group(lambda agent: models.get(id(agent), UNNAMED), runs, bills, traits)


def _by_group(
    group_of: Callable[[AgentRecord], str], runs: Sequence[AgentRun], bills: Sequence[Bill], traits: Traits
) -> dict[str, GroupExponents]:
    """Return the exponents of each group of agents, from the group with the most runs."""
    group_by_agent = {id(agent): group_of(agent) for run in runs for agent in run.agents}
    runs_by_group: dict[str, list[AgentRun]] = {}
    for run in runs:
        for group in {group_by_agent[id(agent)] for agent in run.agents}:
            members = [agent for agent in run.agents if group_by_agent[id(agent)] == group]
            runs_by_group.setdefault(group, []).append(replace(run, agents=members))

    exponents = {}
    for group in sorted(runs_by_group, key=lambda group: (-len(runs_by_group[group]), group)):
        group_runs = runs_by_group[group]
        cost_exponent = spending.cost_exponent(group_runs)
        exponents[group] = GroupExponents(
            runs=len(group_runs),
            cost_exponent=cost_exponent,
            dollar_exponent=dollar_exponent([bill for bill in bills if group_by_agent[id(bill.agent)] == group]),
            crowding=crowding.from_arrivals(group_runs, "used"),
            crossover=_crossover_at(cost_exponent, traits),
        )
    return exponents


def _crossover_at(cost_exponent: Estimate, traits: Traits) -> float | None:
    lowest, highest = RANGES["cost_exponent"]
    if cost_exponent.value is None or not lowest <= cost_exponent.value <= highest:
        return None
    return laws.crossover(replace(traits, cost_exponent=cost_exponent.value))
