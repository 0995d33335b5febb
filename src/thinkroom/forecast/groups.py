"""Choices that follow from the token-budget theory: a mixed team, rounds of refinement, a group for a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from thinkroom.core.errors import InputError
from thinkroom.forecast.numbers import array, count, within
from thinkroom.forecast.synergy import Agent, Group, Window, forecast_group, group_of


@dataclass(frozen=True)
class Team:
    members: tuple[int, ...]
    """The places of the agents that take part, in equal numbers: all of them, or one."""
    group: Group


def best_team(
    agents: Sequence[Agent], window: Window, correlation: ArrayLike, *, max_size: int = 8, gate: bool = True
) -> Team:
    """The mixed group with the most synergy or, with `gate`, one model's own best group if that has as much.

    `correlation` is that of errors between different models: one number, or a square table whose diagonal is unused.
    """
    kinds, between = len(agents), array("correlation", correlation, 0, 1)
    if kinds < 2 or between.shape not in ((), (kinds, kinds)):
        raise InputError("A team needs two or more agents, and one correlation or a table with a row for each agent.")
    across = float(np.broadcast_to(between, (kinds, kinds))[~np.eye(kinds, dtype=bool)].mean())
    alike = float(np.mean([agent.error_correlation for agent in agents]))
    sizes = range(1, count("max_size", max_size, kinds) + 1)
    teams = []
    if gate:
        teams = [Team((at,), forecast_group(agent, window, size)) for size in sizes for at, agent in enumerate(agents)]
    for size in sizes[kinds - 1 :: kinds]:
        twins = size // kinds - 1
        paired = (twins * alike + (size - 1 - twins) * across) / (size - 1)
        right, rival = np.mean([agent.votes(window, size) for agent in agents], axis=0).tolist()
        teams.append(Team(tuple(range(kinds)), group_of(size, float(window.room(size)), right, rival, paired, None)))
    return max(teams, key=lambda team: team.group.synergy)


def best_rounds(agent: Agent, window: Window, ceiling_gains: ArrayLike) -> int:
    """The most accurate number of rounds of self-refinement; 1 is the first draft alone.

    `ceiling_gains` says how far above the first draft's ceiling rounds 2, 3, … stand when room is plentiful.
    """
    gains = np.append(0.0, array("ceiling_gains", ceiling_gains, -1, 1))
    shares = agent.curve.share(window.room(np.arange(len(gains)) + 1))
    return int((np.clip(agent.curve.ceiling + gains, 0, 1) * shares).argmax()) + 1


def group_cost(agent: Agent, window: Window, size: int, *, input_price: float = 1, output_price: float = 1) -> float:
    """One question's drafts and one round of revision, at these prices per token. A lone agent only drafts."""
    within("input_price", input_price, 0)
    within("output_price", output_price, 0)

    def call(readers: int) -> float:
        # The curve's shape stands for the distribution of reply lengths, so the area above it is their capped mean.
        room = float(window.room(readers))
        written = room * float(np.mean(1 - agent.curve.share(room * (np.arange(512) + 0.5) / 512)))
        return input_price * float(window.reading(readers)) + output_price * written

    return call(1) if count("size", size) == 1 else size * (call(1) + call(size))


def best_group_for_budget(
    agent: Agent, window: Window, budget: float, *, input_price: float = 1, output_price: float = 1
) -> Group | None:
    """The whole group with the most synergy whose `group_cost` fits the budget; None if one call does not."""
    within("budget", budget, 0)
    fitting = []
    for size in range(1, int(window.largest_group) + 1):
        if group_cost(agent, window, size, input_price=input_price, output_price=output_price) <= budget:
            fitting.append(forecast_group(agent, window, size))
        elif size * group_cost(agent, window, 1, input_price=input_price, output_price=output_price) > budget:
            break  # the drafts alone cost too much from here on
    return max(fitting, key=lambda group: group.synergy, default=None)
