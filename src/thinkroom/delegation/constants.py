"""The constants of an agent: their values, where each comes from, and random draws that carry their intervals."""

import math
import random
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.core.result import Interval
from thinkroom.core.shares import Z


class Constant(Struct, frozen=True):
    """One constant's value, with its 95% interval if it has one, and where it came from."""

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
"""The paper's values, which hold wherever the user has measured or given none. `Traits` says what each means."""

PAPER_COST_EXPONENTS = {"Claude Code": 1.450, "Codex": 1.337}
"""The paper's `cost_exponent` for each of its two providers alone. The interval of the pooled one covers neither."""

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
"""The lowest and highest value of each constant. Within these, no law overflows or takes the logarithm of zero."""

_DRAWS = 400
"""How many sets of constants are drawn. It trades time against steady ends of a 95% interval, with ten in each tail."""


class Traits(Struct, frozen=True, kw_only=True):
    """One value for each constant, which is all that the laws need to know of an agent."""

    keep: float
    """C: the chance that a lone finding survives a summary."""
    crowding: float
    """δ: that chance falls as the number of findings to this power."""
    plateau: float
    """The findings that an agent takes before crowding sets in. The paper's law has 1."""
    alignment: float
    """µ: the chance that a brief is understood."""
    cost_exponent: float
    """a: an agent's bill grows as the number of items that it reads to this power."""
    result_size: float
    """v: the size of one tool result. The paper's is in characters."""
    delegation_size: float
    """c: the size of one brief with its report, in the same unit."""
    error_rate: float = 0.0
    """ε: the chance that an item in the root's context is wrong."""
    damage: float = 1.0
    """The share of the result that one wrong item spoils. The paper's term has 1."""
    by_findings: bool = False
    """Whether an agent is crowded by the findings in its subagents' reports. In the paper a report is one item."""

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if not low <= value <= high:
                flag = "--" + name.replace("_", "-")
                raise InputError(f"{flag} is {value:g}. Give a number from {low:g} to {high:g}.")

    def retention(self, items: float) -> float:
        """Return the chance that each of so many items survives a summary: C · max(1, items / plateau) ** -δ."""
        crowding = self.crowding
        if self.by_findings:
            crowding = min(1, crowding)  # An agent can ignore an excess, so more findings never leave it with fewer.
        overload = max(1.0, items / self.plateau)
        log_chance = math.log(self.keep) - crowding * math.log(overload)
        return math.exp(min(0.0, log_chance))

    def log_integrity(self, items: float) -> float:
        """Return the logarithm of the share of its result that a root with so many items keeps unspoilt."""
        return items * math.log1p(-self.error_rate * self.damage)


def traits_of(constants: Mapping[str, Constant], by_findings: bool = False, /, **fixed: float) -> Traits:
    """Return the traits with each constant at its value. `fixed` may give `error_rate` and `damage`."""
    values = {name: constants[name].value for name in PAPER}
    return Traits(**values, **fixed, by_findings=by_findings)


def draws(constants: Mapping[str, Constant], by_findings: bool = False, /, **fixed: float) -> list[Traits]:
    """Return many traits, with each constant drawn on its own from its interval. The arguments are as in `traits_of`.

    The seed is fixed, so the same constants always give the same advice.
    """
    rng = random.Random(0)
    drawn = []
    for _ in range(_DRAWS):
        values = {name: _draw(constants[name], RANGES[name], rng) for name in PAPER}
        drawn.append(Traits(**values, **fixed, by_findings=by_findings))
    return drawn


def _draw(constant: Constant, allowed: Interval, rng: random.Random) -> float:
    """Draw from a normal curve whose two halves are stretched to fit the constant's interval, which may be lopsided."""
    z_score = rng.gauss()
    low, high = constant.interval or (constant.value, constant.value)
    end = high if z_score > 0 else low
    value = constant.value + abs(z_score) / Z * (end - constant.value)
    lowest, highest = allowed
    return min(highest, max(lowest, value))
