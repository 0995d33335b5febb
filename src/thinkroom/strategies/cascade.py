"""Ask a cheap model first, and a dearer one only where the cheap one's answer is in doubt."""

from collections.abc import Sequence

from thinkroom.core.errors import InputError
from thinkroom.core.room import MOST_CALLS
from thinkroom.core.words import times
from thinkroom.strategies.base import MOST_RULES, Parameter, Strategy
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.vote_count import VoteCount, count_votes
from thinkroom.strategies.weighted import weigh_in_turn


class Cascade(Strategy):
    """Each model but the last gives `n` samples, and settles the question if all agree. The last votes `last`.

    With `rule`, each model is asked once, and a plan's weighing says when the answers so far are sure enough.
    """

    name = "cascade"
    needs_several_models = True
    n = Parameter(2, MOST_CALLS)
    last = Parameter(1, MOST_CALLS)
    rule = Parameter[int | None](None, MOST_RULES)

    @property
    def needs_weighing(self) -> bool:
        return self.rule is not None

    def check_values(self, spec: str) -> None:
        if self.rule and (self.n, self.last) != (Cascade().n, Cascade().last):
            raise InputError(f"{spec!r} has two ways to pass a question on. Keep either rule, or n and last.")
        super().check_values(spec)

    def most_replies(self, models: int) -> int:
        if self.rule:
            return models
        return self.n * (models - 1) + self.last

    def in_words(self, names: Sequence[str], mean_calls: float) -> str:
        if self.rule:
            return f"Ask {names[0]} and, while the answer is in doubt, {', then '.join(names[1:])}"
        first, *later, last = names
        asked = [f"{name} {times(self.n)}" for name in later] + [f"{last} {times(self.last)}"]
        unless = "the replies agree" if self.n > 1 else "it gives an answer"
        return f"Ask {first} {times(self.n)} and, unless {unless}, {', then '.join(asked)}"

    async def run(self, context: StrategyContext) -> VoteCount:
        if self.rule:
            return await weigh_in_turn(context)
        *cheaper, dearest = context.variants
        for variant in cheaper:
            votes = await count_votes(context, await context.drafts((variant, sample) for sample in range(self.n)))
            if votes.agreement == 1:
                return votes
        return await count_votes(context, await context.drafts((dearest, sample) for sample in range(self.last)))
