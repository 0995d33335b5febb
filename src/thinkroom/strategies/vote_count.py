"""Counting votes. Equal answers vote together, missing ones abstain, and no tie needs the gold answer."""

from collections.abc import Iterable

from msgspec import Struct

from thinkroom.core.unknowns import mean_known
from thinkroom.grading import AnswerGroups
from thinkroom.strategies.context import StrategyContext, Turn


class AnswerVotes(Struct):
    """The votes for one answer."""

    answer: str
    """As it was first written."""
    votes: int = 0
    tokens: int = 0
    """The output tokens of the replies that gave it."""
    latest: int = 0
    """The place of its latest vote among all the turns."""


class VoteCount:
    """A tie goes to the answer that got there first or, with `shortest_wins`, has the fewest tokens behind it."""

    def __init__(self, context: StrategyContext, shortest_wins: bool = False) -> None:
        self.turns: list[Turn] = []
        self._groups = AnswerGroups(context.grader, context.question.choices)
        self._by_group: dict[int, AnswerVotes] = {}
        self._shortest_wins = shortest_wins

    async def add(self, turns: Iterable[Turn]) -> None:
        """Count more turns."""
        for turn in turns:
            self.turns.append(turn)
            if turn.answer is None:
                continue
            group = await self._groups.group_of(turn.answer)
            counted = self._by_group.setdefault(group, AnswerVotes(turn.answer))
            counted.votes += 1
            counted.tokens += turn.reply.usage.output or 0
            counted.latest = len(self.turns)

    @property
    def winner(self) -> AnswerVotes | None:
        """The answer with the most votes, or None where no turn gave any."""

        def rank(counted: AnswerVotes) -> tuple[int, int, int]:
            length = counted.tokens if self._shortest_wins else 0
            return -counted.votes, length, counted.latest

        return min(self._by_group.values(), key=rank, default=None)

    @property
    def lead(self) -> int:
        """How many votes the top answer has over the next."""
        votes = sorted((counted.votes for counted in self._by_group.values()), reverse=True)
        top, second = [*votes, 0, 0][:2]
        return top - second

    @property
    def agreement(self) -> float | None:
        """The share of the turns that gave the winning answer."""
        winner = self.winner
        return winner.votes / len(self.turns) if winner else None

    @property
    def mean_tokens(self) -> float | None:
        """The mean output tokens of the turns, where they are known."""
        return mean_known(turn.reply.usage.output for turn in self.turns)


async def count_votes(context: StrategyContext, turns: Iterable[Turn]) -> VoteCount:
    """Return the count of these turns."""
    votes = VoteCount(context)
    await votes.add(turns)
    return votes
