"""Ways to spend calls on one question. Each ends in a poll, whose winner is the answer."""

from thinkroom.core.stopping import StopRule
from thinkroom.strategies.cascade import cascade
from thinkroom.strategies.debate import debate
from thinkroom.strategies.desk import Desk, Turn
from thinkroom.strategies.poll import Poll
from thinkroom.strategies.refine import refine
from thinkroom.strategies.verify import verify
from thinkroom.strategies.vote import vote

__all__ = ["Desk", "Poll", "Turn", "solve"]

_STRATEGIES = {"cascade": cascade, "debate": debate, "refine": refine, "verify": verify}


async def solve(desk: Desk, fitted: StopRule | None = None) -> Poll:
    """Carry out the desk's spec; `fitted` is the plan's table for a spec with `rule=`."""
    spec = desk.spec
    if spec.name in _STRATEGIES:
        return await _STRATEGIES[spec.name](desk)
    return await vote(desk, desk.models[0], fitted or StopRule.at_lead(spec["n"] or 1, spec.get("lead")))
