"""Counting votes. Equal answers vote together, missing ones abstain, and no tie needs the gold answer."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from thinkroom.core.unknowns import mean_known
from thinkroom.grading import fields
from thinkroom.grading.groups import AnswerGroups
from thinkroom.grading.json_values import as_json, container, value_key
from thinkroom.grading.structured import JsonAnswers
from thinkroom.strategies.context import StrategyContext, Turn


class Winner(NamedTuple):
    """The answer that a vote gives."""

    answer: str
    text: str
    """The whole reply that first gave it, or the object that was merged from several."""
    votes: int
    """For a merged object, those of its least agreed field."""
    turn: Turn | None = None
    """The one that `text` comes from, unless it was merged."""


class Evidence(NamedTuple):
    """How a vote ended."""

    lead: int
    voters: int
    mean_tokens: float | None
    """Of the voters' output, with any call that forced an answer."""
    weighed: float = 0.0
    """The log odds that a weighing gave the answer."""


class _Votes(Struct):
    """The votes for one answer, or for one value of a field."""

    first: Turn
    votes: int = 0
    tokens: int = 0
    """The output tokens of the replies that gave it."""
    latest: int = 0
    """The place of its latest vote among all that were cast."""


class _Tally:
    """A tie goes to the answer that got there first or, with `shortest_wins`, has the fewest tokens behind it."""

    def __init__(self, shortest_wins: bool = False) -> None:
        self._by_group: dict[Hashable, _Votes] = {}
        self._shortest_wins = shortest_wins
        self._cast = 0

    def add(self, group: Hashable, turn: Turn) -> None:
        self._cast += 1
        counted = self._by_group.setdefault(group, _Votes(turn))
        counted.votes += 1
        counted.tokens += turn.reply.usage.output or 0
        counted.latest = self._cast

    @property
    def top(self) -> _Votes:
        def rank(counted: _Votes) -> tuple[int, int, int]:
            length = counted.tokens if self._shortest_wins else 0
            return -counted.votes, length, counted.latest

        return min(self._by_group.values(), key=rank)

    @property
    def lead(self) -> int:
        votes = sorted((counted.votes for counted in self._by_group.values()), reverse=True)
        top, second = [*votes, 0, 0][:2]
        return top - second


class VoteCount:
    """The votes of some turns. Objects vote field by field where the task allows it, and all else votes whole."""

    def __init__(self, context: StrategyContext, shortest_wins: bool = False) -> None:
        self.turns: list[Turn] = []
        self._question = context.question
        self._kind = context.grading.kind
        self._groups = AnswerGroups(context.grading, context.question.choices)
        self._shortest_wins = shortest_wins
        self._answered: list[Turn] = []
        self._whole = _Tally(shortest_wins)
        self._by_field: dict[fields.Path, _Tally] = {}

    async def add(self, turns: Iterable[Turn]) -> None:
        """Count more turns."""
        for turn in turns:
            self.turns.append(turn)
            if turn.answer is not None:
                self._answered.append(turn)
                self._whole.add(await self._groups.group_of(turn.answer), turn)
        if isinstance(self._kind, JsonAnswers) and len(self.turns) > 1:
            # A new answer may bring a new field, on which the earlier ones then vote too, by lacking it.
            paths = self._kind.vote_fields([turn.answer or "" for turn in self._answered])
            self._by_field = {path: self._count_field(path) for path in paths or ()}

    @property
    def winner(self) -> Winner | None:
        """The answer with the most votes, or None where no turn gave any."""
        if not self._answered:
            return None
        top = self._whole.top
        return self._merged(top.first) or Winner(top.first.answer or "", top.first.text, top.votes, top.first)

    @property
    def lead(self) -> int:
        """How many votes the top answer has over the next. Among fields, the closest race counts."""
        return min((tally.lead for tally in self._by_field.values()), default=self._whole.lead)

    @property
    def agreement(self) -> float | None:
        """The share of the turns that gave the winning answer."""
        winner = self.winner
        return winner.votes / len(self.turns) if winner else None

    @property
    def mean_tokens(self) -> float | None:
        """The mean output tokens of the turns, where they are known."""
        return mean_known(turn.reply.usage.output for turn in self.turns)

    @property
    def evidence(self) -> Evidence:
        """What the answer's confidence rests on."""
        return Evidence(self.lead, len(self.turns), mean_known(turn.output_tokens for turn in self.turns))

    def _count_field(self, path: fields.Path) -> _Tally:
        tally = _Tally(self._shortest_wins)
        for turn in self._answered:
            tally.add(value_key(fields.value_at(_object_of(turn), path)), turn)
        return tally

    def _merged(self, base: Turn) -> Winner | None:
        """Return one turn's object with the winner of each field, if fields vote and that fits the schema."""
        if not self._by_field or not isinstance(self._kind, JsonAnswers):
            return None
        tops = {path: tally.top for path, tally in self._by_field.items()}
        merged = _object_of(base)
        for path, top in tops.items():
            merged = fields.with_field_of(merged, _object_of(top.first), path)
        if not self._kind.fits(merged, self._question):
            return None
        return Winner(as_json(merged), as_json(merged), min(top.votes for top in tops.values()))


def _object_of(turn: Turn) -> Any:
    return container(turn.answer or "")


async def count_votes(context: StrategyContext, turns: Iterable[Turn]) -> VoteCount:
    """Return the count of these turns."""
    votes = VoteCount(context)
    await votes.add(turns)
    return votes
