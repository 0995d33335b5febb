"""Ask a cheap model first, and a dearer one only where the cheap one disagrees with itself."""

from thinkroom.strategies.desk import Desk
from thinkroom.strategies.poll import Poll


async def cascade(desk: Desk) -> Poll:
    """Each model but the last gives `n` samples, and settles the question if all agree. The last votes `last`."""
    *cheap, dear = desk.models
    for model in cheap:
        poll = Poll(desk, await desk.drafts((model, sample) for sample in range(desk.spec["n"])))
        if poll.agreement == 1:
            return poll
    return Poll(desk, await desk.drafts((dear, sample) for sample in range(desk.spec["last"])))
