"""Uniform trees: yield, root integrity, cost, and which depth wins on each axis."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from thinkroom.delegation.constants import Traits

MOST_FINDINGS = 1e18
_TIE = 1e-12
"""A tier must gain more than rounding does."""


def depths(findings: float) -> range:
    """Every agent is handed at least two items."""
    return range(1, max(1, int(math.log2(findings))) + 1)


def log_yield(fan_out: float, tiers: int, traits: Traits) -> float:
    """Equation 4."""
    if traits.by_findings:
        held = fan_out
        for _ in range(tiers - 1):
            held *= traits.retention(held) * traits.alignment * fan_out
        return math.log(held * traits.retention(held) or 1e-300)
    return tiers * math.log(fan_out * traits.retention(fan_out)) + (tiers - 1) * math.log(traits.alignment)


def log_worth(fan_out: float, tiers: int, traits: Traits) -> float:
    """Yield times root integrity: equation 12."""
    return log_yield(fan_out, tiers, traits) + traits.log_integrity(fan_out)


def agents(fan_out: float, tiers: int) -> float:
    return sum(fan_out**tier for tier in range(tiers))


def cost(fan_out: float, tiers: int, traits: Traits) -> float:
    """Equation 14, in the unit of the two sizes."""
    count = agents(fan_out, tiers)
    return count * _reading(fan_out, traits) + (count - 1) * traits.delegation_size


def integrity_tiers(findings: float, traits: Traits) -> int:
    """The best depth for a fixed number of findings, whatever it costs."""
    return max(depths(findings), key=lambda tiers: log_worth(findings ** (1 / tiers), tiers, traits) - _TIE * tiers)


def affordable_fan_out(findings: float, tiers: int, traits: Traits) -> float | None:
    """The fan-out that costs what one agent spends on `findings`; None where that does not pay for a fan-out of 2."""
    if tiers == 1:
        return findings
    budget = cost(findings, 1, traits)
    if cost(2, tiers, traits) > budget:
        return None
    widest = math.log(min(findings, 2 * (budget / traits.result_size) ** (1 / (tiers - 1))))
    return math.exp(_root(lambda x: math.log(cost(math.exp(x), tiers, traits) / budget), math.log(2), widest))


def equal_spend_tiers(findings: float, traits: Traits) -> int:
    """Equation 15."""
    worth = {}
    for tiers in depths(findings):
        if (fan_out := affordable_fan_out(findings, tiers, traits)) is None:
            break
        worth[tiers] = log_worth(fan_out, tiers, traits) - _TIE * tiers
    return max(worth, key=worth.__getitem__)


def crossover(traits: Traits) -> float | None:
    """The findings of one agent from which two tiers deliver more for the same spend; None if they never do."""

    def flat(log_fan_out: float) -> float:
        return float((cost(math.exp(log_fan_out), 2, traits) / traits.result_size) ** (1 / traits.cost_exponent))

    def lead(log_fan_out: float) -> float:
        return log_worth(math.exp(log_fan_out), 2, traits) - log_worth(flat(log_fan_out), 1, traits)

    before = None
    for at in (math.log(2) + step / 5 for step in range(101)):
        if flat(at) > MOST_FINDINGS:
            break
        if lead(at) > _TIE:
            return flat(at if before is None else _root(lead, before, at))
        before = at
    return None


def crossover_interval(drawn: Sequence[Traits]) -> tuple[float | None, float | None]:
    points = sorted(crossover(traits) or math.inf for traits in drawn)
    low, high = points[len(points) // 40], points[-1 - len(points) // 40]
    return low if low < math.inf else None, high if high < math.inf else None


def overpaid(own: int, subagents: Sequence[int], tiers: int, traits: Traits) -> tuple[float, float]:
    """What a uniform tree of the same yield would save on a run, as a share and as an amount. There is no plateau.

    The run's root read `own` findings itself, and each subagent as many as is listed.
    """
    reported = traits.alignment * sum(count * traits.retention(count) for count in subagents)
    kept = (own + reported) * traits.retention(own + len(subagents))
    if not 0 <= traits.crowding < 0.95 or not kept:
        return 0.0, 0.0
    paid = _reading(own + len(subagents), traits) + sum(_reading(n, traits) + traits.delegation_size for n in subagents)
    log_findings = (math.log(kept) - log_yield(1, tiers, traits)) / (1 - traits.crowding)
    saved = paid - cost(math.exp(min(40, max(0, log_findings / tiers))), tiers, traits)
    return saved / paid, saved


class Delegation(NamedTuple):
    delegate: bool
    subagents: int
    saving: float
    """The share of the further spend that so many subagents would save."""

    def __bool__(self) -> bool:
        return self.delegate


def delegate_now(load: float, remaining: float, traits: Traits) -> Delegation:
    """Delegate where the whole task is past the crossover, and splitting what is left costs less than going on."""
    width = round(math.sqrt(remaining))
    if width < 2 or equal_spend_tiers(load + remaining, traits) == 1:
        return Delegation(False, 0, 0.0)
    alone = _reading(load + remaining, traits) - _reading(load, traits)
    subagents = width * (_reading(remaining / width, traits) + traits.delegation_size)
    split = _reading(load + width, traits) - _reading(load, traits) + subagents
    return Delegation(True, width, 1 - split / alone) if 0 <= split < alone else Delegation(False, 0, 0.0)


def _reading(items: float, traits: Traits) -> float:
    return float(traits.result_size * items**traits.cost_exponent)


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """By bisection: SciPy's solvers take longer to import than a whole command takes."""
    while high - low > 1e-8:
        middle = (low + high) / 2
        low, high = (low, middle) if rising(middle) > 0 else (middle, high)
    return (low + high) / 2
