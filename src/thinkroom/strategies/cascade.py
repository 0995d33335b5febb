"""Ask a cheap model first, and a dearer one only where the cheap one disagrees with itself."""

from thinkroom.core.room import MOST_CALLS
from thinkroom.strategies.base import Parameter, Strategy
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.vote_count import VoteCount, count_votes


class Cascade(Strategy):
    """Each model but the last gives `n` samples, and settles the question if all agree. The last votes `last`."""

    name = "cascade"
    needs_several_models = True
    n = Parameter(2, MOST_CALLS)
    last = Parameter(1, MOST_CALLS)

    def most_replies(self, models: int) -> int:
        return self.n * (models - 1) + self.last

    async def run(self, context: StrategyContext) -> VoteCount:
        *cheaper, dearest = context.variants
        for variant in cheaper:
            votes = await count_votes(context, await context.drafts((variant, sample) for sample in range(self.n)))
            if votes.agreement == 1:
                return votes
        return await count_votes(context, await context.drafts((dearest, sample) for sample in range(self.last)))
