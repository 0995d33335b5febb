"""What is kept of a log: counts and sizes for each agent, and next to no text."""

from typing import Literal

from msgspec import Struct

Kind = Literal["model", "tool", "agent", "other"]


class Call(Struct, array_like=True, gc=False):
    input: int | None = None
    """The whole prompt, cached parts included."""
    output: int | None = None
    context: int | None = None
    """The size of the context, where one billed call read it several times."""


class Item(Struct, array_like=True, frozen=True, gc=False):
    """A search result: a URL or a file's path."""

    key: bytes
    title: frozenset[bytes] = frozenset()
    """The words of its title that the agent had not just used itself."""


class Arrival(Struct, array_like=True, gc=False):
    """Items that entered a context together, and what became of them."""

    crowd: int
    chances: int
    """The later tool calls that could have used them."""
    items: int
    used: int = 0
    cited: int = 0


class Handoff(Struct, gc=False):
    """One delegation."""

    turn: int
    brief: int | None
    report: int | None = None
    child: str | None = None
    tool_calls: int | None = None
    """The child's, as its parent was told."""
    named: list[bytes] = []
    """The paths and URLs in the report; `used` are those that the parent's tool calls took up."""
    used: list[bytes] = []


class Agent(Struct, kw_only=True):
    """One context, from its start to its end."""

    id: str
    format: str
    path: str = ""
    parent: str | None = None
    """Set for a subagent; empty where its parent is unknown."""
    inherited: bool = False
    """It began with another agent's context, so its bill says nothing of how bills grow."""
    opening: str = ""
    keys: list[str] = []
    """Ids by which copies of its calls in other files are recognised."""
    calls: list[Call] = []
    loads: list[int] = []
    """Before each turn, the characters of all tool results so far."""
    tool_calls: int = 0
    results: int = 0
    """Of tools other than subagents, as is `result_characters`."""
    result_characters: int = 0
    checked: int = 0
    """The results of which it is known whether they are errors."""
    errors: int = 0
    refusals: int = 0
    """The errors that were the user's refusal or a cancellation."""
    survivals: list[float | None] = []
    """For each compaction, the context after it over the context before."""
    handoffs: list[Handoff] = []
    arrivals: list[Arrival] = []
    answered: bool = False
    picks: list[tuple[int, bool]] = []
    """The items in the context at each pick, and whether it was among the newest ten."""
    hops: list[tuple[int, int]] = []
    """The items that a turn was handed, and those that it named."""
    first_hop: tuple[list[Item], bytes] | None = None
    """With the turn's text, for the permutation null."""
    found: list[bytes] = []


class Span(Struct, gc=False):
    """A trace can lie in several files, so its spans become agents only once all are read."""

    trace: str
    id: str
    parent: str
    start: float
    kind: Kind
    name: str
    session: str | None
    call: Call
    asked: bytes
    said: str
    failed: bool


class Log(Struct):
    path: str
    agents: list[Agent] = []
    spans: list[Span] = []
    copy: bool = False
    """All that it holds was counted in other files."""
    broken: list[int] = []
    """The first few lines, or documents, that could not be read."""
    broken_count: int = 0
    problem: str | None = None
    """Why the file, or the rest of it, was not read."""
    companions: list[str] = []
    """Other files that hold parts of its runs."""

    def mark_broken(self, number: int) -> None:
        self.broken += [number] * (len(self.broken) < 5)
        self.broken_count += 1

    def keep(self, agents: list[Agent]) -> None:
        for agent in agents:
            if agent.calls or agent.tool_calls:
                agent.path = self.path
                self.agents.append(agent)
