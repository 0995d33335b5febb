"""Ask the same question several times, and take the commonest answer. A single call is a vote of one."""

from thinkroom.core.stopping import StopRule
from thinkroom.models import Model
from thinkroom.strategies.desk import Desk
from thinkroom.strategies.poll import Poll


async def vote(desk: Desk, model: Model, rule: StopRule) -> Poll:
    """Sample until the rule says stop. Calls that are needed whatever they say go out together."""
    poll = Poll(desk, shortest_wins=rule.shortest_wins)
    made = 0
    while not made or not rule.stops(made, poll.lead, poll.mean_tokens):
        batch = rule.next_batch(made, poll.lead)
        poll.add(await desk.drafts((model, sample) for sample in range(made, made + batch)))
        made += batch
    return poll
