"""What a subagent's tokens would cost on a smaller model of the same provider."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from thinkroom.agents.estimators.bootstrap import Floats
from thinkroom.agents.money.bills import Bill, rates_on
from thinkroom.agents.money.prices import day_of, list_price

SMALLER_MODELS = {
    "anthropic": ("claude-sonnet-5", "claude-haiku-4-5"),
    "openai": ("gpt-6-sol", "gpt-5.4-mini", "gpt-6-luna"),
    "google": ("gemini-2.5-flash",),
}
"""The models that are tried for each provider's subagents, from the dearest."""
_MOST_SHARE = 0.5
"""A smaller model is worth the risk to the work only if it costs at most this share."""


class Repriced(NamedTuple):
    """Some calls on another model."""

    model: str
    usd: float


class SmallerModelSaving(NamedTuple):
    """What moving subagents to smaller models would have saved."""

    usd: float
    paid_usd: float
    subagents: int
    example: str
    """The move that saves most, such as `claude-sonnet-5 in place of claude-opus-4-7`."""


def on_smaller_model(provider: str, tokens: Floats, contexts: Floats, paid_usd: float) -> Repriced | None:
    """Return these calls at today's price of the first smaller model that holds them and at least halves their cost."""
    for model in SMALLER_MODELS.get(provider, ()):
        price = list_price(f"{provider}/{model}", None, day_of(None))
        if price is None or (price.window and contexts.max() > price.window):
            continue
        usd = float((tokens * rates_on(price, contexts)).sum())
        if usd <= _MOST_SHARE * paid_usd:
            return Repriced(model, usd)
    return None


def move_subagents(bills: Sequence[Bill]) -> SmallerModelSaving:
    """Return what the logged subagents would have saved, if smaller models had used the same tokens."""
    saved_by_move: dict[str, float] = defaultdict(float)
    paid_usd = 0.0
    subagents = 0
    for bill in bills:
        price = bill.prices[0]
        if not bill.is_subagent or price is None:
            continue
        paid = float(bill.usd.sum())
        smaller = on_smaller_model(price.provider, bill.tokens, bill.contexts, paid)
        if smaller:
            saved_by_move[f"{smaller.model} in place of {price.name}"] += paid - smaller.usd
            paid_usd += paid
            subagents += 1
    example = max(saved_by_move, key=lambda move: saved_by_move[move], default="")
    return SmallerModelSaving(sum(saved_by_move.values()), paid_usd, subagents, example)
