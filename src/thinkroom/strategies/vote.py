"""Ask the same question several times, and take the commonest answer. A single call is a vote of one."""

from abc import abstractmethod
from collections.abc import Sequence

from thinkroom.core.errors import InputError
from thinkroom.core.room import MOST_CALLS
from thinkroom.core.stopping import GIVE_UP, StopRule
from thinkroom.core.words import times
from thinkroom.strategies.base import MOST_RULES, Parameter, Strategy
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.vote_count import VoteCount


class PlainVote(Strategy):
    """Independent samples of one model, until a rule says stop."""

    takes_one_model = True
    is_plain_vote = True

    @property
    @abstractmethod
    def own_rule(self) -> StopRule:
        """The rule that its parameters give. A plan's fitted table takes its place."""

    def most_replies(self, models: int) -> int:
        return self.own_rule.calls

    def in_words(self, names: Sequence[str], mean_calls: float) -> str:
        calls = self.own_rule.calls
        return f"Ask {names[0]} {times(calls)}" + (" and take the commonest answer" if calls > 1 else "")

    async def run(self, context: StrategyContext) -> VoteCount:
        (variant,) = context.variants
        rule = context.stopping_table or self.own_rule
        votes = VoteCount(context, shortest_wins=rule.shortest_wins)
        made = 0
        while made == 0 or not rule.stops(made, votes.lead, votes.mean_tokens):
            batch = rule.next_batch(made, votes.lead)  # calls that are needed whatever they say go out together
            await votes.add(await context.drafts((variant, sample) for sample in range(made, made + batch)))
            made += batch
            if votes.winner is None and made >= GIVE_UP and not context.is_dry_run:
                break
        return votes


class Single(PlainVote):
    """One call."""

    name = "single"

    @property
    def own_rule(self) -> StopRule:
        return StopRule.at_lead(1, None)


class Vote(PlainVote):
    """The commonest of at most `n` answers."""

    name = "vote"
    n = Parameter(5, MOST_CALLS)
    lead = Parameter[int | None](None, MOST_CALLS)
    """It stops once one answer is so many votes ahead."""
    rule = Parameter[int | None](None, MOST_RULES)
    """The number of a stopping table in a plan."""

    @property
    def own_rule(self) -> StopRule:
        return StopRule.at_lead(self.n, self.lead)

    @property
    def needs_stopping_table(self) -> bool:
        return self.rule is not None

    def in_words(self, names: Sequence[str], mean_calls: float) -> str:
        if not self.rule and (self.lead or self.n) >= self.n:
            return super().in_words(names, mean_calls)
        until = f"one answer is {self.lead} ahead" if self.lead else "its replies agree well enough"
        return f"Ask {names[0]} until {until} ({mean_calls:.1f} calls on average)"

    def check_values(self, spec: str) -> None:
        if self.lead and self.rule:
            raise InputError(f"{spec!r} has two stopping rules. Keep either lead or rule.")
        super().check_values(spec)
