"""Agents -> runs: each subagent is joined to the main agent that started it."""

import os
from collections.abc import Iterator, Sequence

from msgspec import Struct

from thinkroom.agents.records import AgentRecord, Handoff


class AgentRun(Struct):
    """An agent that nothing in the logs started, with all the agents below it."""

    root: AgentRecord
    agents: list[AgentRecord]
    """The root is among them."""
    tiers: int
    """1 for an agent that worked alone, 2 if it delegated, 3 if a subagent did too, and so on."""

    @property
    def name(self) -> str:
        """The id of its main agent, without the file's path."""
        absolute_path = os.path.abspath(self.root.path)  # noqa: PTH100 (as the readers make it, without following links)
        return self.root.id.removeprefix(absolute_path).strip()

    @property
    def delegated(self) -> bool:
        """Whether the root started a subagent."""
        return bool(self.root.handoffs)

    @property
    def handoffs(self) -> list[Handoff]:
        """The delegations of all its agents."""
        return [handoff for agent in self.agents for handoff in agent.handoffs]

    @property
    def unlogged_handoffs(self) -> list[Handoff]:
        """The delegations whose subagent's log is not at hand."""
        handoffs = self.handoffs
        logged_ids = {agent.id for agent in self.agents}
        unlogged = [handoff for handoff in handoffs if handoff.child_id not in logged_ids]
        unclaimed_ids = logged_ids - {self.root.id} - {handoff.child_id for handoff in handoffs}
        if not unclaimed_ids:
            return unlogged
        # A delegation that names no single child, such as a workflow, is taken to have started the unclaimed agents.
        return [handoff for handoff in unlogged if handoff.child_id is not None and handoff.brief_size is not None]

    @property
    def findings(self) -> int:
        """How many tool results its agents read. For a subagent with no log, its parent's word is taken."""
        logged = sum(agent.results for agent in self.agents)
        unlogged = sum(handoff.child_tool_calls or 0 for handoff in self.unlogged_handoffs)
        return logged + unlogged


def each_agent(runs: Sequence[AgentRun]) -> Iterator[tuple[int, AgentRecord]]:
    """Yield every agent, after the index of its run."""
    for run_index, run in enumerate(runs):
        for agent in run.agents:
            yield run_index, agent


def group_into_runs(agents: Sequence[AgentRecord]) -> list[AgentRun]:
    """Return the runs that the agents make up.

    Two records may have the same `id`, as a session and its resumption do, so they are told apart by Python's `id()`.
    """
    parents = _find_parents(agents)
    runs: dict[int, AgentRun] = {}
    for agent in agents:
        lineage = _lineage(agent, parents)
        root = lineage[-1]
        run = runs.setdefault(id(root), AgentRun(root, agents=[], tiers=1))
        run.agents.append(agent)
        if agent.handoffs:
            run.tiers = max(run.tiers, len(lineage) + 1)
    return list(runs.values())


def _find_parents(agents: Sequence[AgentRecord]) -> dict[int, AgentRecord]:
    """Return the parent of each record that has one, by the record's `id()`."""
    by_id: dict[str, AgentRecord] = {}
    for agent in sorted(agents, key=lambda agent: -len(agent.calls)):  # the longest record stands for its id
        by_id.setdefault(agent.id, agent)

    parents: dict[int, AgentRecord] = {}
    for agent in agents:
        if agent.parent_id and agent.parent_id in by_id:
            parents[id(agent)] = by_id[agent.parent_id]
    # A handoff overrules the child's own word, which may name only the session at the top.
    for agent in agents:
        for handoff in agent.handoffs:
            if handoff.child_id and handoff.child_id in by_id:
                parents[id(by_id[handoff.child_id])] = agent
    return parents


def _lineage(agent: AgentRecord, parents: dict[int, AgentRecord]) -> list[AgentRecord]:
    """Return the agent, its parent, and so on up to the root. If a faulty log makes a loop, it ends there."""
    lineage = [agent]
    while True:
        parent = parents.get(id(lineage[-1]))
        if parent is None or any(parent is earlier for earlier in lineage):
            return lineage
        lineage.append(parent)
