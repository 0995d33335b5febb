"""Uniform trees: their yield, integrity and cost, and which depth is best.

In a uniform tree of `tiers` tiers, every agent is handed `fan_out` items, so the tree reads `fan_out ** tiers`
findings. One tier is a single agent that reads everything itself.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from thinkroom.delegation.constants import Traits

MOST_FINDINGS = 1e18
"""The largest task that is considered. It is beyond any real one, and keeps every cost within a float's range."""
_LEAST_FAN_OUT = 2
"""An agent that is handed one item would only pass it on."""
_LEAST_GAIN = 1e-12
"""What one more tier must add to the log worth. It is more than rounding can, so a tie goes to the shallower tree."""
_LEAST_YIELD = 1e-300
"""This stands in for a yield that has underflowed to zero, which has no logarithm."""
_SCANNED_LOG_FAN_OUTS = tuple(math.log(_LEAST_FAN_OUT) + step / 5 for step in range(101))
"""Where `crossover` looks for a lead: fan-outs from 2 to about a billion, each 22% above the last."""
_DRAWS_PER_TAIL_DRAW = 40
"""A 95% interval leaves out one draw in 40 at each end."""
_MOST_CROWDING_TO_INVERT = 0.95
"""Near a crowding of 1, yield hardly depends on the findings read, so the findings cannot be told from the yield."""
_LARGEST_LOG_FAN_OUT = 40
"""A fan-out that is solved for is capped here, near MOST_FINDINGS, so that its cost cannot overflow."""
_LARGEST_EXPONENT = 700
"""The exponential of much more than this overflows a float."""
_WIDENING = 1e-6
"""The step in a log fan-out by which the slope of a tree's worth is measured."""
_ROOT_TOLERANCE = 1e-8
"""The precision of a log fan-out that is solved for, which gives the fan-out to about eight digits."""


def depths(findings: float) -> range:
    """Return the numbers of tiers at which every agent is handed at least two items. One tier is always among them."""
    deepest = max(1, int(math.log2(findings)))
    return range(1, deepest + 1)


def log_yield(fan_out: float, tiers: int, traits: Traits) -> float:
    """Return the logarithm of the findings that are expected to reach the root (equation 4)."""
    if traits.by_findings:
        return _log_yield_by_findings(fan_out, tiers, traits)
    log_kept_per_agent = math.log(fan_out * traits.retention(fan_out))
    return tiers * log_kept_per_agent + (tiers - 1) * math.log(traits.alignment)


def _log_yield_by_findings(fan_out: float, tiers: int, traits: Traits) -> float:
    """Return the log yield where an agent is crowded by all the findings in its subagents' reports."""
    findings_held = fan_out  # by one agent, from the lowest tier up to the root
    for _ in range(tiers - 1):
        findings_held *= traits.retention(findings_held) * traits.alignment * fan_out
    kept = findings_held * traits.retention(findings_held)
    return math.log(kept or _LEAST_YIELD)


def log_worth(fan_out: float, tiers: int, traits: Traits) -> float:
    """Return the logarithm of a tree's worth, which is its yield times its root's integrity (equation 12)."""
    return log_yield(fan_out, tiers, traits) + traits.log_integrity(fan_out)


def agents(fan_out: float, tiers: int) -> float:
    """Return the number of agents in a tree, the root included."""
    return sum(fan_out**tier for tier in range(tiers))


def cost(fan_out: float, tiers: int, traits: Traits) -> float:
    """Return a tree's cost (equation 14), in the unit of `result_size` and `delegation_size`."""
    count = agents(fan_out, tiers)
    return count * reading_cost(fan_out, traits) + (count - 1) * traits.delegation_size


def integrity_tiers(findings: float, traits: Traits) -> int:
    """Return the depth with the most worth for a fixed number of findings, whatever it costs."""
    fan_outs = {tiers: findings ** (1 / tiers) for tiers in depths(findings)}
    return _best_depth(fan_outs, traits)


def equal_spend_tiers(findings: float, traits: Traits) -> int:
    """Return the depth with the most worth for what one agent would spend on the findings (equation 15)."""
    fan_outs = {}
    for tiers in depths(findings):
        fan_out = equal_spend_fan_out(findings, tiers, traits)
        if fan_out is None:
            break
        fan_outs[tiers] = fan_out
    return _best_depth(fan_outs, traits)


def _best_depth(fan_outs: dict[int, float], traits: Traits) -> int:
    """Return the depth with the most worth, given the fan-out at each depth."""
    return max(fan_outs, key=lambda tiers: log_worth(fan_outs[tiers], tiers, traits) - _LEAST_GAIN * tiers)


def equal_spend_fan_out(findings: float, tiers: int, traits: Traits) -> float | None:
    """Return this depth's best fan-out within what one agent spends on the findings, or None if it affords none."""
    affordable = _affordable_fan_out(findings, tiers, traits)
    if affordable is None:
        return None
    return min(affordable, widest_useful_fan_out(tiers, traits))


def widest_useful_fan_out(tiers: int, traits: Traits) -> float:
    """Return the fan-out past which a tree loses worth by reading more. It is infinite if more never does harm.

    More does harm only where wrong items spoil the result, or where crowding loses findings faster than they come.
    """
    if traits.error_rate * traits.damage == 0 and traits.crowding <= 1:
        return math.inf

    def loss_from_widening(log_fan_out: float) -> float:
        wider = math.exp(log_fan_out + _WIDENING)
        return log_worth(math.exp(log_fan_out), tiers, traits) - log_worth(wider, tiers, traits) - _LEAST_GAIN

    narrowest = 1 if tiers == 1 else _LEAST_FAN_OUT
    return math.exp(_find_root(loss_from_widening, math.log(narrowest), math.log(MOST_FINDINGS)))


def one_agent_reads(spend: float, traits: Traits) -> float:
    """Return how many findings one agent can read for so much."""
    log_findings = math.log(spend / traits.result_size) / traits.cost_exponent
    return math.exp(min(log_findings, _LARGEST_EXPONENT))


def one_agent_keeps(findings: float, traits: Traits) -> float:
    """Return how many of the findings that one agent reads reach its answer."""
    return findings * traits.retention(findings)


def _affordable_fan_out(findings: float, tiers: int, traits: Traits) -> float | None:
    """Return the fan-out at which a tree costs what one agent spends on the findings, or None if that is under 2."""
    if tiers == 1:
        return findings
    budget = cost(findings, 1, traits)
    if cost(_LEAST_FAN_OUT, tiers, traits) > budget:
        return None

    def log_overspend(log_fan_out: float) -> float:
        return math.log(cost(math.exp(log_fan_out), tiers, traits) / budget)

    # Each agent of the lowest tier costs at least one result, which bounds the fan-out. Doubling leaves a margin.
    most_agents = budget / traits.result_size
    too_wide = min(findings, 2 * most_agents ** (1 / (tiers - 1)))
    return math.exp(_find_root(log_overspend, math.log(_LEAST_FAN_OUT), math.log(too_wide)))


def crossover(traits: Traits) -> float | None:
    """Return the findings of one agent from which two tiers are worth more at equal spend, or None if they never are.

    The search runs over the fan-out of the two tiers, since one agent's findings follow from that in closed form.
    """

    useful_alone = widest_useful_fan_out(1, traits)
    useful_in_two_tiers = widest_useful_fan_out(2, traits)

    def findings_of_one_agent(log_fan_out: float) -> float:
        return one_agent_reads(cost(math.exp(log_fan_out), 2, traits), traits)

    def lead_of_two_tiers(log_fan_out: float) -> float:
        fan_out = min(math.exp(log_fan_out), useful_in_two_tiers)
        findings = min(findings_of_one_agent(log_fan_out), useful_alone)
        return log_worth(fan_out, 2, traits) - log_worth(findings, 1, traits)

    previous = None
    for log_fan_out in _SCANNED_LOG_FAN_OUTS:
        if findings_of_one_agent(log_fan_out) > MOST_FINDINGS:
            return None
        if lead_of_two_tiers(log_fan_out) > _LEAST_GAIN:
            if previous is None:
                return findings_of_one_agent(log_fan_out)  # Even the narrowest tree leads.
            return findings_of_one_agent(_find_root(lead_of_two_tiers, previous, log_fan_out))
        previous = log_fan_out
    return None


def crossover_interval(drawn: Sequence[Traits]) -> tuple[float | None, float | None]:
    """Return a 95% interval on the crossover, from drawn traits. An end is None where two tiers never win."""
    crossovers = sorted(crossover(traits) or math.inf for traits in drawn)
    tail = len(crossovers) // _DRAWS_PER_TAIL_DRAW
    return _if_finite(crossovers[tail]), _if_finite(crossovers[-1 - tail])


def _if_finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def overpaid(own: int, subagents: Sequence[int], tiers: int, traits: Traits) -> tuple[float, float]:
    """Return what a uniform tree of the same yield would save on a real run, as a share and as an amount.

    The run's root read `own` findings itself, and each subagent as many as `subagents` lists. The traits must have no
    plateau. Where no such tree can be worked out, the saving is zero.
    """
    root_items = own + len(subagents)
    reported = traits.alignment * sum(findings * traits.retention(findings) for findings in subagents)
    run_yield = (own + reported) * traits.retention(root_items)
    if not run_yield or not 0 <= traits.crowding < _MOST_CROWDING_TO_INVERT:
        return 0.0, 0.0
    paid = reading_cost(root_items, traits) + sum(subagent_cost(findings, traits) for findings in subagents)

    # By equation 4, the yield on N findings is the yield on one finding times N ** (1 - crowding).
    log_findings = (math.log(run_yield) - log_yield(1, tiers, traits)) / (1 - traits.crowding)
    log_fan_out = min(_LARGEST_LOG_FAN_OUT, max(0, log_findings / tiers))
    saved = paid - cost(math.exp(log_fan_out), tiers, traits)
    return saved / paid, saved


class Delegation(NamedTuple):
    """The advice on whether to delegate now. It is truthy if the advice is yes."""

    delegate: bool
    subagents: int
    """How many subagents to split the rest of the task over, or 0."""
    saving: float
    """The share of the further spend that so many subagents would save."""

    def __bool__(self) -> bool:
        return self.delegate


def reading_cost(items: float, traits: Traits) -> float:
    """Return what one agent spends on reading so many items."""
    return float(traits.result_size * items**traits.cost_exponent)


def subagent_cost(items: float, traits: Traits) -> float:
    """Return the cost of a subagent that reads so many items, with its brief and its report."""
    return reading_cost(items, traits) + traits.delegation_size


def _find_root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Return where a rising function crosses zero. It bisects, since importing SciPy would outlast the command."""
    while high - low > _ROOT_TOLERANCE:
        middle = (low + high) / 2
        if rising(middle) > 0:
            high = middle
        else:
            low = middle
    return (low + high) / 2
