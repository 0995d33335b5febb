"""The yield of a tree of any shape, and the best fan-out, for any retention curve."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from thinkroom.core.errors import InputError
from thinkroom.delegation.laws import MOST_FINDINGS

Shape: TypeAlias = "int | Sequence[Shape | None]"
"""An agent: the number of findings that it reads itself, or a list of its subagents, with None for a bare finding."""

_DEEPEST = 64
"""The most tiers in a shape. It is beyond any real tree, and well within Python's limit on recursion."""
_LEAST_CARRIED = 1e-300
"""This stands in for zero findings, which have no logarithm."""
_TIE_TOLERANCE = 1e-9
"""Slopes that are closer than this differ only by rounding."""


def tree_yield(shape: Shape, retention: Callable[[int], float], alignment: float = 1.0) -> float:
    """Return how many findings are expected to reach the root of a tree of agents (He, equation 2).

    Args:
        shape: The root agent. A number is an agent that reads so many findings. A list is an agent with those
            subagents, in which None is a finding that it reads itself.
        retention: The chance that each item survives the summary of an agent that is handed so many items.
        alignment: The chance that a subagent understands its brief.

    Returns:
        The expected number of findings in the root's summary.

    Example:
        If every summary keeps half, one agent delivers more of eight findings than two subagents do.

        >>> from thinkroom.theory import tree_yield
        >>> tree_yield(8, lambda items: 0.5)
        4.0
        >>> tree_yield([4, 4], lambda items: 0.5)
        2.0
    """

    def yield_of(agent: Shape, depth: int) -> float:
        if type(agent) is int and 0 < agent <= MOST_FINDINGS:  # isinstance would let True and False through.
            return agent * retention(agent)
        if not isinstance(agent, list | tuple) or not agent or depth > _DEEPEST:
            raise InputError(f"A tree is a count of findings, or a list of trees up to {_DEEPEST} deep: [4, [2, 3]].")
        return retention(len(agent)) * sum(findings_in(item, depth + 1) for item in agent)

    def findings_in(item: "Shape | None", depth: int) -> float:
        if item is None:
            return 1
        return alignment * yield_of(item, depth)

    return yield_of(shape, 1)


def best_fan_out(carried: Callable[[int], float], widest: int) -> int:
    """Return the fan-out at which a tree's summaries lose the fewest findings (He, equation 5).

    A tree of fan-out b over N findings yields N ** s, where s = ln carried(b) / ln b. So the best b has the steepest
    line from the origin to (ln b, ln carried(b)), which the paper calls the tangent rule.

    Args:
        carried: The number of items expected to survive the summary of an agent that is handed so many.
        widest: The largest fan-out to try.

    Returns:
        A fan-out of at least 2. Ties go to the widest.

    Example:
        If a summary holds up to eight findings and no more, each agent should be handed eight.

        >>> from thinkroom.theory import best_fan_out
        >>> best_fan_out(lambda items: min(items, 8), widest=100)
        8
    """

    def slope_at(fan_out: int) -> float:
        return math.log(max(carried(fan_out), _LEAST_CARRIED)) / math.log(fan_out)

    slopes = {fan_out: slope_at(fan_out) for fan_out in range(2, max(2, widest) + 1)}
    steepest = max(slopes.values())
    return max(fan_out for fan_out, slope in slopes.items() if slope >= steepest - _TIE_TOLERANCE)
