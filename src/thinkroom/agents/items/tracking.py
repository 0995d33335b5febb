"""What becomes of the items that one agent's searches return: which it names at once, uses later, and cites."""

from thinkroom.agents.items.matching import ItemIndex, count_named
from thinkroom.agents.records import NEWEST_ITEMS, AgentRecord, Arrival, Hop, HopSample, Pick, SearchItem

_SAMPLE_ITEMS = 100
"""The most items that are kept of an agent's first hop. The limit bounds the memory that an agent takes."""
_SAMPLE_BYTES = 8000
"""The most text that is kept of that hop, for the same reason."""


class ItemTracker:
    """Fills in the `arrivals`, `picks`, `hops` and `first_hop` of an agent's record.

    A search's items enter the context when the next turn begins, since that is when the model first sees them.
    """

    def __init__(self, agent: AgentRecord) -> None:
        self._agent = agent
        self._in_context = ItemIndex()
        self._incoming: dict[bytes, SearchItem] = {}
        """What searches have returned since this turn began, by key."""
        self._handed: list[SearchItem] = []
        """What they returned just before it began."""
        self._arrival_of: dict[bytes, Arrival] = {}
        self._used: set[bytes] = set()
        self._chances = 0
        """How many tool calls so far could have used an item."""
        self._chances_before: list[int] = []
        """What that count stood at when each of the agent's arrivals came."""

    def add_search_results(self, items: list[SearchItem]) -> None:
        """Note the items that a search returned."""
        for item in items:
            self._incoming[item.key] = item

    def begin_turn(self, last_turn_texts: list[bytes]) -> None:
        """Close the turn that wrote these texts, and hand the next turn what has been found since."""
        if self._handed:
            self._add_hop(last_turn_texts)
        self._handed = list(self._incoming.values())
        if self._handed:
            self._incoming = {}
            self._add_arrival()

    def add_chance(self, arguments: bytes) -> None:
        """Note a tool call that is no search, and so could use an item. It uses those that its arguments name."""
        self._chances += 1
        rank = self._in_context.rank
        if not rank:
            return
        crowd = len(rank)
        for key in sorted(self._in_context.named_in(arguments) - self._used):
            self._used.add(key)
            self._arrival_of[key].used += 1
            self._agent.picks.append(Pick(crowd, among_newest=rank[key] >= crowd - NEWEST_ITEMS))

    def finish(self, last_turn_texts: list[bytes]) -> None:
        """Close the agent's last turn. If that was an answer, the items that it names are cited."""
        if self._handed:
            self._add_hop(last_turn_texts)
        if self._agent.answered:
            for key in self._in_context.named_in(b" ".join(last_turn_texts)):
                self._arrival_of[key].cited += 1
        for arrival, chances_before in zip(self._agent.arrivals, self._chances_before, strict=True):
            arrival.chances = self._chances - chances_before

    def all_keys(self) -> list[bytes]:
        """Return the keys of all that searches have returned, oldest first, even if no turn came after."""
        return list(dict.fromkeys([*self._in_context.rank, *self._incoming]))

    def _add_arrival(self) -> None:
        """Put into the context those of the handed items that it does not hold yet."""
        new_items = [item for item in self._handed if item.key not in self._in_context.rank]
        if not new_items:
            return
        self._in_context.add(new_items)
        arrival = Arrival(crowd=len(self._in_context.rank), chances=0, items=len(new_items))
        self._agent.arrivals.append(arrival)
        self._chances_before.append(self._chances)
        for item in new_items:
            self._arrival_of[item.key] = arrival

    def _add_hop(self, turn_texts: list[bytes]) -> None:
        """Count how many of the items that a turn was handed it named."""
        text = b" ".join(turn_texts)
        self._agent.hops.append(Hop(handed=len(self._handed), named=count_named(self._handed, text)))
        if self._agent.first_hop is None:
            self._agent.first_hop = HopSample(self._handed[:_SAMPLE_ITEMS], text[:_SAMPLE_BYTES])
