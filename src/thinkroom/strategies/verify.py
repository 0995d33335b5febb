"""Draft, verify, revise. The stages take the models in turn, so that of two models the first also revises."""

from thinkroom.strategies.desk import Desk, Turn
from thinkroom.strategies.poll import Poll


async def verify(desk: Desk) -> Poll:
    (draft,) = await desk.drafts([(desk.models[0], 0)])
    _, revision = await check_and_revise(desk, draft)
    return Poll(desk, [revision])


async def check_and_revise(desk: Desk, draft: Turn) -> tuple[Turn, Turn]:
    """The feedback and the revision."""
    grader, reviser = (desk.models[stage % len(desk.models)] for stage in (1, 2))
    feedback = await desk.comment(grader, desk.prompt("feedback", draft=desk.message(draft, grader)))
    prompt = desk.prompt("revise", draft=desk.message(draft, reviser), feedback=desk.message(feedback, reviser))
    (revision,) = await desk.ask([(reviser, 1, prompt)])
    return feedback, revision
