"""What is noted of a sample besides its reply: what it cost, and how it was graded and verified."""

from collections.abc import Iterable

from thinkroom.calls.marks import Mark
from thinkroom.core.call import Reply, Usage
from thinkroom.core.price import Price
from thinkroom.core.unknowns import total
from thinkroom.grading.steps import Grading
from thinkroom.models import Model
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import StrategyContext, Turn


def cost_of(model: Model, reply: Reply, price: Price | None) -> float | None:
    """Return a reply's dollars at its model's price or, with no price, as its file recorded them."""
    if price is None:
        return reply.usd
    usage = reply.usage
    if usage.input is None and model.is_recorded:  # it is costed on its output alone, as `tokens_basis` says
        usage = Usage(0, usage.output)
    return price.of(usage)


def cost_of_verdict(turn: Turn, price: Price | None) -> float | None:
    """Return what verifying a turn cost, at the verifier's price."""
    replies = turn.verdict.replies if turn.verdict else ()
    return total(price.of(reply.usage) if price else None for reply in replies)


async def mark_drafts(scope: Scope, context: StrategyContext, graded: Iterable[tuple[Turn, float | None]]) -> None:
    """Store each draft's grade and verdict beside it in the ledger."""
    if not scope.keeps_marks:
        return
    price = await verifiers_price(scope, context.grading)
    marks = []
    for turn, grade in graded:
        if not turn.variant.model.is_recorded and not turn.forced:  # a forced answer is not the stored reply's own
            request = context.draft_request(turn.variant, turn.sample)
            score = turn.verdict.score if turn.verdict else None
            marks.append(Mark(turn.variant.model, request, turn.reply.cap, grade, score, cost_of_verdict(turn, price)))
    if marks:
        await scope.mark(marks)


async def verifiers_price(scope: Scope, grading: Grading) -> Price | None:
    """Return the price of the model that verifies, if one does and it is known."""
    model = grading.verifier.model if grading.verifier else None
    return await scope.price(model) if model else None
