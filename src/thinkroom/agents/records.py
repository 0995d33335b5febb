"""What is kept of a log: counts and sizes for each agent, and next to no text.

These are msgspec structs because worker processes send them back in bulk. Those that are numerous are encoded as
arrays and hidden from the garbage collector, for speed.
"""

from typing import Literal

from msgspec import Struct

SpanKind = Literal["model", "tool", "agent", "other"]

NEWEST_ITEMS = 10
"""How many of the items in a context count as its newest, as in the paper's table 1."""
_BROKEN_LINES_LISTED = 5
"""How many of a file's broken lines are listed by number. A few show what is wrong, and the rest are counted."""


class CallUsage(Struct, array_like=True, gc=False):
    """The tokens of one model call. A count that the log does not give is None."""

    input_tokens: int | None = None
    """The whole prompt, cached parts included."""
    output_tokens: int | None = None
    context_tokens: int | None = None
    """The size of the context. It is set only where one billed call read the context several times."""
    cache_read_tokens: int | None = None
    """The part of the prompt that came from the provider's cache."""
    cache_write_tokens: int = 0
    """The part of the prompt that was put into the cache."""
    hour_cache_tokens: int = 0
    """The part of that write which is kept for an hour, at a higher price."""
    model: str | None = None
    speed: str | None = None
    """The provider's name for a speed that has prices of its own, such as `fast` or `flex`."""
    time: float | None = None
    """When it was logged, in seconds since 1970."""
    written_characters: int = 0
    """The size of the reply. It is counted only where the log's output tokens are known to fall short."""


class SearchItem(Struct, array_like=True, frozen=True, gc=False):
    """One result of a search: a web page or a file."""

    key: bytes
    """The URL or the path, in a form that is the same however it was spelled."""
    title_words: frozenset[bytes] = frozenset()
    """The distinctive words of a page's title, without those that the agent had just used itself."""


class Arrival(Struct, array_like=True, gc=False):
    """The new items that entered a context in one turn, and what became of them."""

    crowd: int
    """How many items the context held once these had arrived."""
    chances: int
    """How many later tool calls could have used them."""
    items: int
    used: int = 0
    """How many of them a later tool call named."""
    cited: int = 0
    """How many of them the final answer named."""


class Pick(Struct, array_like=True, gc=False):
    """The first time that a tool call named an item."""

    crowd: int
    """How many items the context held then."""
    among_newest: bool
    """Whether the item was one of the last `NEWEST_ITEMS` to arrive."""


class Hop(Struct, array_like=True, gc=False):
    """One turn that followed a search: how many items it was handed, and how many of those it named."""

    handed: int
    named: int


class HopSample(Struct, array_like=True, gc=False):
    """The items and the text of one hop, kept to measure how often a text seems to name an item by chance."""

    items: list[SearchItem]
    text: bytes


class Handoff(Struct, gc=False):
    """One delegation to a subagent, as its parent saw it."""

    turn: int
    """The parent's turn that made it, counted from 1."""
    brief_size: int | None
    """The characters that the subagent was sent, or None if that is unknown."""
    calls_before: int = 0
    """How many model calls the parent had made by then."""
    report_size: int | None = None
    """The characters that came back, or None if no report did."""
    child_id: str | None = None
    child_tool_calls: int | None = None
    """How many tools the subagent called, if its parent was told."""
    named: list[bytes] = []
    """The keys of the items that the report names."""
    used: list[bytes] = []
    """Those among them that the parent's later tool calls named."""


class AgentRecord(Struct, kw_only=True):
    """One agent, that is one context, from its start to its end."""

    id: str
    format: str
    path: str = ""
    parent_id: str | None = None
    """None for a main agent. It is empty for a subagent whose parent is unknown."""
    inherited: bool = False
    """Whether it began with another agent's context, so that its bill says nothing of how bills grow."""
    opening: str = ""
    """The first words of its first prompt."""
    copy_keys: list[str] = []
    """The ids by which copies of its calls in other files are recognised."""
    calls: list[CallUsage] = []
    advisor_calls: list[CallUsage] = []
    """What other models used when a call consulted them. That is billed, but is no call of the agent's own."""
    loads: list[int] = []
    """For each turn, the characters of all the tool results that came before it."""
    tool_calls: int = 0
    results: int = 0
    """How many tool results it read, apart from the reports of subagents."""
    result_characters: int = 0
    """The total size of those results."""
    results_with_status: int = 0
    """Of how many tool results the log says whether they are errors."""
    errors: int = 0
    refusals: int = 0
    """How many of the errors were the user's refusal or a cancellation."""
    compactions: list[float | None] = []
    """For each compaction, the size of the context after it over its size before, or None if that is unknown."""
    handoffs: list[Handoff] = []
    arrivals: list[Arrival] = []
    answered: bool = False
    """Whether it ended with an answer: a turn that has text and calls no tool."""
    picks: list[Pick] = []
    hops: list[Hop] = []
    first_hop: HopSample | None = None
    found: list[bytes] = []
    """The keys of all the items that its searches returned. They are kept only if it may be a subagent."""


class Span(Struct, gc=False):
    """One OpenTelemetry span. A trace can lie in several files, so spans become agents only once all are read."""

    trace_id: str
    id: str
    parent_id: str
    """Empty at the top of a trace."""
    start: float
    """The time, in whichever unit the file has. It serves only to put spans in order."""
    kind: SpanKind
    name: str
    session_id: str | None
    usage: CallUsage
    input: bytes
    """What a tool or an agent was given."""
    output: str
    failed: bool
    compacted: bool | None
    """Whether its context was a compacted view of the conversation, or None if the span does not say."""


class LogFile(Struct):
    """What was read from one file, and what could not be."""

    path: str
    agents: list[AgentRecord] = []
    spans: list[Span] = []
    is_copy: bool = False
    """Whether all that it holds was counted in other files."""
    first_broken: list[int] = []
    """The numbers of the first few lines, or documents, that could not be read."""
    broken_count: int = 0
    problem: str | None = None
    """Why the file, or the rest of it, was not read."""
    companions: list[str] = []
    """The paths of other files that may hold parts of its runs."""

    def mark_broken(self, line_number: int) -> None:
        """Note a line, or a document, that could not be read."""
        if len(self.first_broken) < _BROKEN_LINES_LISTED:
            self.first_broken.append(line_number)
        self.broken_count += 1

    def add_agents(self, agents: list[AgentRecord]) -> None:
        """Add the agents that called a model or a tool, and drop those that did nothing."""
        for agent in agents:
            if agent.calls or agent.tool_calls:
                agent.path = self.path
                self.agents.append(agent)
