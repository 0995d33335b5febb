"""The yield of any tree, and the tangent rule, for any retention curve."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from thinkroom.core.errors import InputError

Shape: TypeAlias = "int | Sequence[Shape | None]"
"""An agent: the number of findings that it reads itself, or a list of its subagents, with None for a bare finding."""
DEEPEST = 64


def tree_yield(shape: Shape, retention: Callable[[int], float], alignment: float = 1.0) -> float:
    """The findings expected at the root (equation 2), where an agent handed b items keeps each with `retention(b)`."""

    def reaching(agent: Shape, depth: int) -> float:
        if type(agent) is int and 0 < agent <= 10**18:
            return agent * retention(agent)
        if not isinstance(agent, list | tuple) or not agent or depth > DEEPEST:
            raise InputError(f"A tree is a count of findings, or a list of trees up to {DEEPEST} deep: [4, [2, 3]].")
        return retention(len(agent)) * sum(1 if one is None else alignment * reaching(one, depth + 1) for one in agent)

    return reaching(shape, 1)


def best_fan_out(carried: Callable[[int], float], widest: int) -> int:
    """The b up to `widest` with the steepest chord to (ln b, ln carried(b)) (equation 5). Ties go to the widest."""
    slopes = {b: math.log(max(carried(b), 1e-300)) / math.log(b) for b in range(2, max(2, widest) + 1)}
    steepest = max(slopes.values())
    return max(b for b, slope in slopes.items() if slope >= steepest - 1e-9)
