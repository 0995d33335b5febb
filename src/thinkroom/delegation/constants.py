"""The constants of an agent: their values, where each comes from, and draws that carry their intervals."""

import math
import random
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.core.result import Interval
from thinkroom.core.shares import Z


class Constant(Struct, frozen=True):
    value: float
    interval: Interval | None = None
    source: Literal["measured", "paper", "given"] = "measured"
    basis: str = ""
    """How much data it rests on, or why it was not measured."""


PAPER = {
    "keep": Constant(0.571, (0.527, 0.615), "paper"),
    "crowding": Constant(0.341, (0.298, 0.384), "paper"),
    "plateau": Constant(1, None, "paper"),
    "alignment": Constant(0.939, (0.935, 0.960), "paper"),
    "cost_exponent": Constant(1.392, (1.384, 1.400), "paper"),
    "result_size": Constant(4194, None, "paper"),
    "delegation_size": Constant(7694, None, "paper"),
}
DRAWS = 400
RANGES = {
    "keep": (1e-6, 1),
    "crowding": (-1, 2),
    "plateau": (1, 1e9),
    "alignment": (1e-6, 1),
    "cost_exponent": (0.1, 3),
    "result_size": (1e-3, 1e12),
    "delegation_size": (0, 1e12),
    "error_rate": (0, 0.999),
    "damage": (0, 1),
}


class Traits(Struct, frozen=True, kw_only=True):
    keep: float
    """C: the chance that a lone finding survives a summary."""
    crowding: float
    """δ: how fast that chance falls with the number of findings."""
    plateau: float
    """The findings that an agent takes before crowding sets in. The paper's law has 1."""
    alignment: float
    """µ: the chance that a brief is understood."""
    cost_exponent: float
    result_size: float
    delegation_size: float
    error_rate: float = 0.0
    """ε: the chance that an item in the root's context is wrong."""
    damage: float = 1.0
    """The share of the result that one wrong item spoils. The paper's term has 1."""
    by_findings: bool = False
    """Whether an agent is crowded by the findings in its subagents' reports. In the paper a report is one item."""

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"--{name.replace('_', '-')} is {value:g}. Give a number from {low:g} to {high:g}.")

    def retention(self, items: float) -> float:
        crowding = min(1, self.crowding) if self.by_findings else self.crowding  # an agent can ignore an excess
        return math.exp(min(0.0, math.log(self.keep) - crowding * math.log(max(1.0, items / self.plateau))))

    def log_integrity(self, items: float) -> float:
        return items * math.log1p(-self.error_rate * self.damage)


def traits_of(constants: Mapping[str, Constant], by_findings: bool = False, /, **fixed: float) -> Traits:
    return Traits(**{name: constants[name].value for name in PAPER}, **fixed, by_findings=by_findings)


def draws(constants: Mapping[str, Constant], by_findings: bool = False, /, **fixed: float) -> list[Traits]:
    """Each constant on its own, from a normal curve whose two halves fit its interval."""
    rng = random.Random(0)

    def draw(name: str) -> float:
        value, z = constants[name].value, rng.gauss()
        end = (constants[name].interval or (value, value))[z > 0]
        return min(RANGES[name][1], max(RANGES[name][0], value + abs(z) / Z * (end - value)))

    return [Traits(**{name: draw(name) for name in PAPER}, **fixed, by_findings=by_findings) for _ in range(DRAWS)]
