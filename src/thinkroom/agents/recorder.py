"""Readers tell a recorder what one agent did, in order. It keeps the counts and lets the text go."""

from typing import NamedTuple

import msgspec

from thinkroom.agents.items import Index, carried, references, results_of, search_kind
from thinkroom.agents.record import Agent, Arrival, Call, Handoff, Item

NEWEST = 10
_SAMPLE = 8000
_DELEGATING = frozenset({"Task", "Agent", "spawn_agent", "Workflow"})


class _Open(NamedTuple):
    search: str | None
    handoff: Handoff | None


class Recorder:
    def __init__(self, id_: str, format_: str, parent: str | None = None) -> None:
        self.agent = Agent(id=id_, format=format_, parent=parent)
        self._open: dict[str, _Open] = {}
        self._load = self._chances = 0
        self._turn: list[bytes] = []
        self._acted = False
        self._index, self._reported = Index(), Index()
        self._arrival: dict[bytes, Arrival] = {}
        self._used: set[bytes] = set()
        self._handed: dict[bytes, Item] = {}
        self._arriving: dict[bytes, Item] = {}
        self._compactions: list[tuple[int, int | None, int | None]] = []

    def prompt(self, text: str) -> None:
        if not self.agent.opening and not text.startswith(("<", "# AGENTS")):
            self.agent.opening = " ".join(text[:200].split())[:80]

    def turn(self, call: Call | None = None) -> None:
        """The model begins a reply."""
        self._close_hop()
        new = [item for item in self._arriving.values() if item.key not in self._index.rank]
        if new:
            self._index.add(new)
            self.agent.arrivals.append(arrival := Arrival(len(self._index.rank), -self._chances, len(new)))
            self._arrival.update(dict.fromkeys((item.key for item in new), arrival))
        self._handed, self._arriving, self._turn, self._acted = self._arriving, {}, [], False
        self.agent.loads.append(self._load)
        if call is not None:
            self.agent.calls.append(call)

    def say(self, text: str) -> None:
        self._turn.append(text.encode(errors="replace"))

    def tool(self, id_: str, name: str, arguments: bytes, delegates: bool = False) -> Handoff | None:
        self.agent.tool_calls += 1
        self._turn.append(arguments)
        self._acted = True
        handoff = self.delegation(_brief(name, arguments)) if delegates or name in _DELEGATING else None
        search = None if handoff else search_kind(name, arguments)
        self._open[id_] = _Open(search, handoff)
        if search is None:
            self._chances += 1
            if self._index.rank:
                self._pick(self._index.named(arguments))
        if self._reported.rank and (taken := self._reported.named(arguments)):
            for earlier in self.agent.handoffs:
                earlier.used += taken.intersection(earlier.named).difference(earlier.used)
        return handoff

    def result(self, id_: str, text: str, error: bool | None, refused: bool = False) -> Handoff | None:
        """Returns the delegation that it answers, if any; whether the text is its report is the reader's to say."""
        agent, opened = self.agent, self._open.pop(id_, None) or _Open(None, None)
        self._load += len(text)
        agent.checked += error is not None
        agent.errors += bool(error)
        agent.refusals += bool(error and refused)
        if opened.handoff:
            if error and not opened.handoff.child:  # it never started
                agent.handoffs = [one for one in agent.handoffs if one is not opened.handoff]
            return opened.handoff
        agent.results += 1
        agent.result_characters += len(text)
        if opened.search:
            found = results_of(opened.search, text.encode(errors="replace"), b" ".join(self._turn))
            self._arriving.update((item.key, item) for item in found)
        return None

    def delegation(self, brief: int | None, child: str | None = None) -> Handoff:
        self.agent.handoffs.append(handoff := Handoff(len(self.agent.loads), brief, child=child))
        return handoff

    def report(self, handoff: Handoff, text: str) -> None:
        """The first report stands: logs repeat them."""
        if handoff.report is None:
            items = references(text.encode(errors="replace"))
            handoff.report, handoff.named = len(text), list(dict.fromkeys(item.key for item in items))
            self._reported.add(items)

    def compaction(self, before: int | None = None, after: int | None = None) -> None:
        self._compactions.append((len(self.agent.calls), before, after))

    def finish(self) -> Agent:
        agent = self.agent
        self._close_hop()
        agent.answered = any(self._turn) and not self._acted
        for key in self._index.named(b" ".join(self._turn)) if agent.answered else ():
            self._arrival[key].cited += 1
        for arrival in agent.arrivals:
            arrival.chances += self._chances
        sizes = [None, *(call.context or call.input for call in agent.calls), None]
        for at, before, after in self._compactions:
            before, after = before or sizes[at], after or sizes[at + 1]
            agent.survivals.append(after / before if before and after else None)
        # An ATIF file does not say whether it is a subagent's.
        agent.found = (
            list({**self._index.rank, **self._arriving}) if agent.parent is not None or agent.format == "atif" else []
        )
        return agent

    def _pick(self, keys: set[bytes]) -> None:
        crowd = len(self._index.rank)
        for key in sorted(keys - self._used):
            self._arrival[key].used += 1
            self.agent.picks.append((crowd, self._index.rank[key] >= crowd - NEWEST))
        self._used |= keys

    def _close_hop(self) -> None:
        if self._handed:
            items, turn = list(self._handed.values()), b" ".join(self._turn)
            self.agent.hops.append((len(items), carried(items, turn)))
            self.agent.first_hop = self.agent.first_hop or (items[:100], turn[:_SAMPLE])


def _brief(tool: str, arguments: bytes) -> int | None:
    """Characters in the longest argument. A workflow's script is no brief."""
    try:
        values = msgspec.json.decode(arguments, type=dict[str, object]).values()
    except (ValueError, RecursionError):
        return len(arguments) or None
    return None if tool == "Workflow" else max((len(v) for v in values if isinstance(v, str)), default=None)
