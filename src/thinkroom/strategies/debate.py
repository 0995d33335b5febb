"""Agents answer alone, then read one another and answer again (Nguyen, Gupta and Le, "Think More or Read More?")."""

from collections.abc import Iterable, Sequence

from thinkroom.strategies.desk import Desk, Turn
from thinkroom.strategies.poll import Poll


async def debate(desk: Desk) -> Poll:
    """`n` agents take the models in turn. After `rounds` rounds of reading, their last answers vote."""
    size = desk.spec["n"]
    turns = await first_round(desk, size)
    for number in range(1, desk.spec["rounds"] + 1):
        turns = await debate_round(desk, turns, number, range(size))
    return Poll(desk, turns)


async def first_round(desk: Desk, size: int) -> list[Turn]:
    """Each agent has a sample of its own, even where the team names a model twice."""
    seats = [desk.models[agent % len(desk.models)] for agent in range(size)]
    names = [model.identity for model in seats]
    return await desk.drafts((model, names[:agent].count(model.identity)) for agent, model in enumerate(seats))


async def debate_round(desk: Desk, before: Sequence[Turn], number: int, agents: Iterable[int]) -> list[Turn]:
    """Each agent reads the question, then what the others said in the round before, and nothing else."""

    def prompt(agent: int) -> str:
        said = [desk.message(turn, before[agent].model) for turn in before]
        peers = [text for other, text in enumerate(said) if other != agent and text]
        listed = "\n\n".join(f"Solver {place}:\n{text}" for place, text in enumerate(peers, 1))
        return desk.prompt("debate", peers=listed or "(No replies.)", own=said[agent])

    return await desk.ask((before[agent].model, number * len(before) + agent, prompt(agent)) for agent in agents)
