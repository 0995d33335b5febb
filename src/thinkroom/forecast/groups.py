"""Choices that follow from the token-budget theory: a mixed team, rounds of refinement, a group for a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from thinkroom.core.errors import InputError
from thinkroom.forecast.synergy import Agent, Group, Window, forecast_group, group_of
from thinkroom.forecast.validation import check_array, check_integer, check_number

_INTEGRATION_POINTS = 512
"""The points of the midpoint rule for the mean length of a reply. At the default cap, they are 4 tokens apart."""
_ACCURACY_DIGITS = 9
"""Accuracies that agree to so many decimals are equal but for rounding, as those of one agent and of two can be."""


@dataclass(frozen=True)
class Team:
    """The group that `best_team` chose.

    Attributes:
        members: The indices of the agents that take part, in equal numbers: all of them, or one.
        group: The forecast of their debate.
    """

    members: tuple[int, ...]
    group: Group


def best_team(
    agents: Sequence[Agent], window: Window, correlation: ArrayLike, *, max_size: int = 8, gate: bool = True
) -> Team:
    """Find the most accurate group that mixes several models in equal numbers.

    Args:
        agents: Two or more models on the same task.
        window: The window of each call.
        correlation: The correlation between the errors of different models. One number, or a square table with a row
            for each agent, whose diagonal is not used.
        max_size: The most agents that a group may have.
        gate: Whether to prefer a group of one model alone, when that is as accurate.

    Returns:
        The models that take part, and the forecast of their group.

    Example:
        >>> from thinkroom.theory import GainCurve
        >>> strong = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39)
        >>> weak = Agent(GainCurve(0.4, 256, 6.9), 0.35, 0.39)
        >>> team = best_team([strong, weak], Window(2000, question=128), correlation=0.3)
        >>> team.members, team.group.size
        ((0,), 5)
    """
    models = len(agents)
    correlations = check_array("correlation", correlation, 0, 1)
    if models < 2 or correlations.shape not in ((), (models, models)):
        raise InputError("A team needs two or more agents, and one correlation or a table with a row for each agent.")
    largest = check_integer("max_size", max_size, models)
    off_diagonal = ~np.eye(models, dtype=bool)
    between_models = float(np.broadcast_to(correlations, (models, models))[off_diagonal].mean())

    teams = []
    if gate:  # these come first, so that they win a tie with a team of their size
        for size in range(1, largest + 1):
            for index, agent in enumerate(agents):
                teams.append(Team((index,), forecast_group(agent, window, size)))
    for size in range(models, largest + 1, models):
        teams.append(Team(tuple(range(models)), _mixed_group(agents, window, size, between_models)))
    return max(teams, key=lambda team: _merit(team.group))


def _merit(group: Group) -> tuple[float, float]:
    """Return what groups are ranked by: accuracy, and among equals the smaller size, which costs less."""
    return round(group.accuracy, _ACCURACY_DIGITS), -group.size


def _mixed_group(agents: Sequence[Agent], window: Window, size: int, between_models: float) -> Group:
    """Forecast a group with equal numbers of each agent, from their mean votes and their mean pairwise correlation."""
    within_model = float(np.mean([agent.error_correlation for agent in agents]))
    peers = size - 1
    peers_of_same_model = size // len(agents) - 1
    correlation = (peers_of_same_model * within_model + (peers - peers_of_same_model) * between_models) / peers
    right, rival = np.mean([agent.votes(window, size) for agent in agents], axis=0).tolist()
    return group_of(size, float(window.room(size)), right, rival, correlation, sigma=None)


def best_rounds(agent: Agent, window: Window, ceiling_gains: ArrayLike) -> int:
    """Find the most accurate number of rounds of self-refinement, where each round reads all the earlier drafts.

    Args:
        agent: The model on the task.
        window: The window of each call. Each draft that is read takes one message.
        ceiling_gains: How far above the first draft's ceiling rounds 2, 3, … stand when room is plentiful.

    Returns:
        The number of rounds; 1 is the first draft alone.

    Example:
        >>> from thinkroom.theory import GainCurve
        >>> agent = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39)
        >>> [best_rounds(agent, Window(tokens, question=128), [0.02, 0.03]) for tokens in (800, 1200, 6500)]
        [1, 2, 3]
    """
    gains = np.append(0.0, check_array("ceiling_gains", ceiling_gains, -1, 1))
    rounds = np.arange(1, len(gains) + 1)
    ceilings = np.clip(agent.curve.ceiling + gains, 0, 1)
    accuracy = ceilings * agent.curve.share(window.room(rounds))
    return int(rounds[accuracy.argmax()])


def best_group_for_budget(
    agent: Agent, window: Window, budget: float, *, input_price: float = 1, output_price: float = 1
) -> Group | None:
    """Find the most accurate whole group whose drafts and one round of revision fit a budget.

    Args:
        agent: The model on the task.
        window: The window of each call.
        budget: The most that one question may cost. At the default prices, it is in tokens.
        input_price: The price of a token that is read, in the budget's unit.
        output_price: The price of a token that is written, in the budget's unit.

    Returns:
        The forecast of that group, or None if even one call costs too much.

    Example:
        >>> from thinkroom.theory import GainCurve
        >>> agent = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39)
        >>> best_group_for_budget(agent, Window(2000, question=128), 12_000, output_price=4).size
        3
    """
    check_number("budget", budget, 0)
    one_draft = group_cost(agent, window, 1, input_price=input_price, output_price=output_price)
    affordable = []
    for size in range(1, int(window.largest_group) + 1):
        if size * one_draft > budget:
            break  # the drafts alone cost too much from here on
        if group_cost(agent, window, size, input_price=input_price, output_price=output_price) <= budget:
            affordable.append(forecast_group(agent, window, size))
    return max(affordable, key=_merit, default=None)


def group_cost(agent: Agent, window: Window, size: int, *, input_price: float = 1, output_price: float = 1) -> float:
    """Return the cost of one question's drafts and one round of revision, at these prices for each token.

    A lone agent only drafts.
    """
    check_number("input_price", input_price, 0)
    check_number("output_price", output_price, 0)

    def call_cost(group_size: int) -> float:
        read = float(window.reading(group_size))
        written = _mean_reply_tokens(agent, float(window.room(group_size)))
        return input_price * read + output_price * written

    if check_integer("size", size) == 1:
        return call_cost(1)
    return size * (call_cost(1) + call_cost(size))


def _mean_reply_tokens(agent: Agent, room: float) -> float:
    """Return the mean length of a reply that is cut at `room`.

    The shape of the gain curve stands for the distribution of reply lengths, so this is the area above it.
    """
    midpoints = room * (np.arange(_INTEGRATION_POINTS) + 0.5) / _INTEGRATION_POINTS
    return room * float(np.mean(1 - agent.curve.share(midpoints)))
