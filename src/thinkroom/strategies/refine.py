"""One model reads its own drafts and tries again."""

from collections.abc import Sequence

from thinkroom.strategies.desk import Desk, Turn
from thinkroom.strategies.poll import Poll


async def refine(desk: Desk) -> Poll:
    """Write `rounds` drafts in all, and answer with the last."""
    drafts = await desk.drafts([(desk.models[0], 0)])
    while len(drafts) < desk.spec["rounds"]:
        drafts.append(await redraft(desk, drafts))
    return Poll(desk, drafts[-1:])


async def redraft(desk: Desk, drafts: Sequence[Turn]) -> Turn:
    model = drafts[-1].model
    listed = "\n\n".join(f"Draft {place}:\n{desk.message(turn, model)}" for place, turn in enumerate(drafts, 1))
    (turn,) = await desk.ask([(model, len(drafts), desk.prompt("refine", drafts=listed))])
    return turn
