"""Whether runs delegate too often or too seldom, by the paper's model, wherever its crossover may truly lie."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from thinkroom.agents.audit.result import DollarCrossover, Verdict
from thinkroom.agents.estimators.bootstrap import Estimate
from thinkroom.delegation import laws
from thinkroom.delegation.constants import RANGES, Constant, draws, traits_of


class CrossoverRange(NamedTuple):
    """The sizes of run about which the model is in doubt. Infinity is a crossover that no run reaches."""

    low: float
    high: float


def dollar_crossover(constants: Mapping[str, Constant], dollar_exponent: Estimate) -> DollarCrossover | None:
    """Return the crossover with the exponent of dollars in the place of that of tokens, if that was measured."""
    lowest, highest = RANGES["cost_exponent"]
    if dollar_exponent.value is None or not lowest <= dollar_exponent.value <= highest:
        return None
    in_dollars = {**constants, "cost_exponent": Constant(dollar_exponent.value, dollar_exponent.interval)}
    return DollarCrossover(laws.crossover(traits_of(in_dollars)), laws.crossover_interval(draws(in_dollars)))


def crossover_range(in_tokens: tuple[float | None, float | None], in_dollars: DollarCrossover | None) -> CrossoverRange:
    """Return the range that covers both intervals, so that no advice saves tokens and loses money."""
    ends = [*in_tokens, *(in_dollars.interval if in_dollars else ())]
    sizes = [math.inf if end is None else end for end in ends]
    return CrossoverRange(min(sizes), max(sizes))


def verdict(sizes: Sequence[int], delegation_rate: Estimate, crossovers: CrossoverRange) -> Verdict:
    """Return a judgement only if the share of runs that delegate is clear of the share that should."""
    if not sizes:
        return "no runs"
    if delegation_rate.interval is None:
        return "too few runs"
    fewest_delegating, most_delegating = delegation_rate.interval
    if fewest_delegating > fmean(size > crossovers.low for size in sizes):
        return "too often"
    if most_delegating < fmean(size > crossovers.high for size in sizes):
        return "too seldom"
    return "cannot tell"
