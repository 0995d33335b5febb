"""Ask one model, or several in turn, and weigh each reply by how far the probe showed that it can be trusted."""

from collections.abc import Sequence

from thinkroom.core.room import MOST_CALLS
from thinkroom.core.words import times
from thinkroom.strategies.base import MOST_RULES, Parameter, Strategy
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.scored_count import WeighedCount


class Weighted(Strategy):
    """At most `n` samples, until one answer is likely enough to be right. The weights live in a plan."""

    name = "weighted"
    n = Parameter(5, MOST_CALLS)
    rule = Parameter[int | None](None, MOST_RULES)
    """The number of a weighing in a plan."""

    @property
    def needs_weighing(self) -> bool:
        return True

    def most_replies(self, models: int) -> int:
        return self.n

    def most_models(self) -> int:
        return self.n

    def in_words(self, names: Sequence[str], mean_calls: float) -> str:
        if self.n == 1:
            return f"Ask {names[0]} once, and judge the answer by its score"
        asked = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]} in turn"
        if round(mean_calls, 6) % self.n == 0:  # a verifier's calls may double them
            return f"Ask {asked} {times(self.n)}, and take the likeliest answer"
        return f"Ask {asked} until one answer is sure enough ({mean_calls:.1f} calls on average)"

    async def run(self, context: StrategyContext) -> WeighedCount:
        return await weigh_in_turn(context)


async def weigh_in_turn(context: StrategyContext) -> WeighedCount:
    """Call the variants in turn, as the context's weighing says, until an answer is sure enough."""
    weighing = context.weighing
    assert weighing
    members = len(context.variants)
    scored = [variant for variant, trust in zip(context.variants, weighing.trust, strict=True) if trust.by_score]
    votes = WeighedCount(context, weighing)
    made = 0
    while made == 0 or votes.confidence < weighing.enough[made - 1]:
        calls = range(made, made + weighing.next_batch(made))
        drafts = await context.drafts((context.variant_for(call), call // members) for call in calls)
        await votes.add(await context.verified(drafts, only=scored))
        made += len(calls)
    return votes
