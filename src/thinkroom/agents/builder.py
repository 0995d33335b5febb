"""A reader tells an `AgentBuilder` what one agent did, in order. The builder keeps the counts and lets the text go."""

from typing import NamedTuple

import msgspec

from thinkroom.agents.items.extraction import SearchKind, items_in_result, items_in_text, search_kind
from thinkroom.agents.items.matching import ItemIndex
from thinkroom.agents.items.tracking import ItemTracker
from thinkroom.agents.records import AgentRecord, CallUsage, Handoff

_DELEGATING_TOOLS = frozenset({"Task", "Agent", "spawn_agent", "Workflow"})
"""The tools with which Claude Code and Codex start subagents."""
_HARNESS_PREFIXES = ("<", "# AGENTS")
"""A user's message that begins so was written by the harness: a tag such as `<environment_context>`, or AGENTS.md."""
_OPENING_CHARACTERS = 80
"""How much of the first prompt is kept: enough to recognise a run by, in a cell of a table."""
_OPENING_SOURCE_CHARACTERS = 200
"""How much of the prompt is read to get that much, once runs of white space are squeezed."""


class _PendingTool(NamedTuple):
    """A tool call whose result has not come yet: a search, a delegation or neither."""

    search: SearchKind | None
    handoff: Handoff | None


_ORDINARY_TOOL = _PendingTool(None, None)


class _Compaction(NamedTuple):
    """A compaction, with the size of the context on each side of it where the log gives them."""

    calls_before: int
    tokens_before: int | None
    tokens_after: int | None


class AgentBuilder:
    """Builds the record of one agent from its events, which must come in the order in which they happened."""

    def __init__(self, agent_id: str, log_format: str, parent_id: str | None = None) -> None:
        self.agent = AgentRecord(id=agent_id, format=log_format, parent_id=parent_id)
        self._items = ItemTracker(self.agent)
        self._reported_items = ItemIndex()
        self._pending_tools: dict[str, _PendingTool] = {}
        self._compactions: list[_Compaction] = []
        self._load = 0
        """The characters of all tool results so far."""
        self._turn_texts: list[bytes] = []
        """All that the model has written in this turn, the arguments of its tool calls included."""
        self._turn_called_tool = False

    def add_prompt(self, text: str) -> None:
        """Note a message from the user. Only the start of the first is kept."""
        if not self.agent.opening and not text.startswith(_HARNESS_PREFIXES):
            words = text[:_OPENING_SOURCE_CHARACTERS].split()
            self.agent.opening = " ".join(words)[:_OPENING_CHARACTERS]

    def begin_turn(self, usage: CallUsage | None = None) -> None:
        """Note that the model begins a reply. Without `usage`, the reader must add to `agent.calls` itself."""
        self._items.begin_turn(self._turn_texts)
        self._turn_texts = []
        self._turn_called_tool = False
        self.agent.loads.append(self._load)
        if usage is not None:
            self.agent.calls.append(usage)

    def add_text(self, text: str) -> None:
        """Note prose or reasoning that the model wrote in this turn."""
        self._turn_texts.append(text.encode(errors="replace"))

    def add_tool_call(self, call_id: str, tool: str, arguments: bytes, delegates: bool = False) -> Handoff | None:
        """Note a tool call, and return its handoff if it starts a subagent.

        It does so if the tool is known to, or if the reader has found that it `delegates`.
        """
        self.agent.tool_calls += 1
        self._turn_texts.append(arguments)
        self._turn_called_tool = True
        if delegates or tool in _DELEGATING_TOOLS:
            handoff = self.add_handoff(_brief_size(tool, arguments))
            search = None
        else:
            handoff = None
            search = search_kind(tool, arguments)
        self._pending_tools[call_id] = _PendingTool(search, handoff)
        if search is None:
            self._items.add_chance(arguments)
        if self._reported_items.rank:
            self._note_use_of_reports(arguments)
        return handoff

    def add_tool_result(self, call_id: str, text: str, failed: bool | None, refused: bool = False) -> Handoff | None:
        """Note a tool's result, and return the handoff that it answers, if any.

        `failed` is None where the log does not say. A result that answers a handoff may be a mere acknowledgement,
        so it is for the reader to pass it on to `add_report`.
        """
        agent = self.agent
        search, handoff = self._pending_tools.pop(call_id, _ORDINARY_TOOL)
        self._load += len(text)
        if failed is not None:
            agent.results_with_status += 1
        if failed:
            agent.errors += 1
            if refused:
                agent.refusals += 1
        if handoff:
            if failed and not handoff.child_id:  # the subagent never started
                agent.handoffs = [other for other in agent.handoffs if other is not handoff]
            return handoff
        agent.results += 1
        agent.result_characters += len(text)
        if search:
            query = b" ".join(self._turn_texts)
            self._items.add_search_results(items_in_result(search, text.encode(errors="replace"), query))
        return None

    def add_handoff(self, brief_size: int | None) -> Handoff:
        """Note a delegation in this turn, and return it. Readers call this for one that no tool call made."""
        handoff = Handoff(turn=len(self.agent.loads), brief_size=brief_size, calls_before=len(self.agent.calls))
        self.agent.handoffs.append(handoff)
        return handoff

    def add_report(self, handoff: Handoff, text: str) -> None:
        """Note what a subagent sent back. Logs repeat reports, so only the first counts."""
        if handoff.report_size is not None:
            return
        items = items_in_text(text.encode(errors="replace"))
        handoff.report_size = len(text)
        handoff.named = list(dict.fromkeys(item.key for item in items))
        self._reported_items.add(items)

    def add_compaction(self, tokens_before: int | None = None, tokens_after: int | None = None) -> None:
        """Note that the context was summarised. A size that is not given is read off the call on that side."""
        self._compactions.append(_Compaction(len(self.agent.calls), tokens_before, tokens_after))

    def finish(self) -> AgentRecord:
        """Return the finished record."""
        agent = self.agent
        agent.answered = any(self._turn_texts) and not self._turn_called_tool
        self._items.finish(self._turn_texts)
        agent.compactions = [self._share_surviving(compaction) for compaction in self._compactions]
        # An ATIF file does not say whether it is a subagent's.
        if agent.parent_id is not None or agent.format == "atif":
            agent.found = self._items.all_keys()
        return agent

    def _note_use_of_reports(self, arguments: bytes) -> None:
        """Credit each report with those of its items that a tool call's arguments name."""
        keys = self._reported_items.named_in(arguments)
        if keys:
            for handoff in self.agent.handoffs:
                handoff.used += keys.intersection(handoff.named).difference(handoff.used)

    def _share_surviving(self, compaction: _Compaction) -> float | None:
        """Return the size of the context after a compaction over its size before, if both are known."""
        before = compaction.tokens_before or self._context_tokens(compaction.calls_before - 1)
        after = compaction.tokens_after or self._context_tokens(compaction.calls_before)
        return after / before if before and after else None

    def _context_tokens(self, call_index: int) -> int | None:
        """Return the size of the context at a call, or None if it is unknown or there is no such call."""
        if not 0 <= call_index < len(self.agent.calls):
            return None
        usage = self.agent.calls[call_index]
        return usage.context_tokens or usage.input_tokens


def _brief_size(tool: str, arguments: bytes) -> int | None:
    """Return the characters in the brief of a delegating call, which is taken to be its longest argument."""
    try:
        values = msgspec.json.decode(arguments, type=dict[str, object]).values()
    except (ValueError, RecursionError):  # no JSON object, so all of it is the brief
        return len(arguments) or None
    if tool == "Workflow":  # its argument is a script, which no subagent reads
        return None
    return max((len(value) for value in values if isinstance(value, str)), default=None)
