"""Ask several times, and take the reply with the highest score."""

from collections.abc import Sequence

from thinkroom.core.room import MOST_CALLS
from thinkroom.core.words import times
from thinkroom.strategies.base import Parameter, Strategy
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.scored_count import ScoredCount


class Best(Strategy):
    """The best of at most `n` samples. It needs no plan, since it takes the scores at their word."""

    name = "best"
    takes_one_model = True
    needs_scores = True
    n = Parameter(5, MOST_CALLS)
    enough = Parameter[int | None](None, 100)
    """It stops at the first score of so many hundredths. A verifier's True is 100."""

    def most_replies(self, models: int) -> int:
        return self.n

    def in_words(self, names: Sequence[str], mean_calls: float) -> str:
        if self.enough:
            return f"Ask {names[0]} until a reply scores {self.enough / 100:g} ({mean_calls:.1f} calls on average)"
        return f"Ask {names[0]} {times(self.n)} and take the reply with the highest score"

    async def run(self, context: StrategyContext) -> ScoredCount:
        (variant,) = context.variants
        votes = ScoredCount(context)
        batch = 1 if self.enough else self.n
        for made in range(0, self.n, batch):
            drafts = await context.drafts((variant, sample) for sample in range(made, made + batch))
            await votes.add(await context.verified(drafts))
            if self.enough and votes.top_score >= self.enough / 100:
                break
        return votes
