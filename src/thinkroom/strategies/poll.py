"""Counting votes. Equal answers vote together, missing ones abstain, and no tie needs the gold answer."""

from collections.abc import Iterable

from msgspec import Struct

from thinkroom.strategies.desk import Desk, Turn


class Group(Struct, eq=False):
    answer: str
    """As first written."""
    votes: int = 0
    tokens: int = 0
    latest: int = 0


class Poll:
    """A tie goes to the answer that got there first or, with `shortest_wins`, has the fewest tokens behind it."""

    def __init__(self, desk: Desk, turns: Iterable[Turn] = (), shortest_wins: bool = False) -> None:
        self.turns: list[Turn] = []
        self.ballots: list[Group | None] = []
        self.groups: list[Group] = []
        self._desk, self._shortest_wins = desk, shortest_wins
        self._by_text: dict[str, Group] = {}
        self.add(turns)

    def add(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            group = None if turn.answer is None else self._by_text.get(turn.answer) or self._join(turn.answer)
            self.turns.append(turn)
            self.ballots.append(group)
            if group:
                group.votes += 1
                group.tokens += turn.reply.usage.output or 0
                group.latest = len(self.turns)

    @property
    def winner(self) -> Group | None:
        return min(self.groups, key=lambda g: (-g.votes, g.tokens * self._shortest_wins, g.latest), default=None)

    @property
    def lead(self) -> int:
        top, second, *_ = [*sorted((group.votes for group in self.groups), reverse=True), 0, 0]
        return top - second

    @property
    def agreement(self) -> float | None:
        """The share of the calls that gave the winning answer."""
        return winner.votes / len(self.turns) if (winner := self.winner) else None

    @property
    def mean_tokens(self) -> float | None:
        known = [output for turn in self.turns if (output := turn.reply.usage.output) is not None]
        return sum(known) / len(known) if known else None

    def _join(self, answer: str) -> Group:
        same, choices = self._desk.grader.same, self._desk.question.choices
        group = next((group for group in self.groups if same(answer, group.answer, choices)), None)
        if group is None:
            self.groups.append(group := Group(answer))
        self._by_text[answer] = group
        return group
