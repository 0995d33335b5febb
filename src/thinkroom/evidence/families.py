"""The paper's tests over several runs at once. Each run is a list of scores, paired with the others by position."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

from thinkroom.core.errors import InputError
from thinkroom.evidence.paired import paired_e_value

Run = Sequence[float]
Classes = Sequence[Hashable] | None


class Finding(NamedTuple):
    e_value: float
    significant: bool


def closed_test(runs: Mapping[str, Run], alpha: float = 0.05) -> dict[tuple[str, str], Finding]:
    """Which of three conditions differ: those whose own e-value and the mean of all three both reach 1/alpha."""
    if len(runs) != 3:
        raise InputError("The closed test takes three conditions.")
    values = {(a, b): paired_e_value(runs[a], runs[b]) for a, b in combinations(runs, 2)}
    overall = fmean(values.values())
    return {pair: Finding(value, min(value, overall) >= 1 / alpha) for pair, value in values.items()}


def effort_declines(levels: Sequence[Run], classes: Classes = None, alpha: float = 0.05) -> list[Finding]:
    """For each step up in effort, the evidence that accuracy fell."""
    return [_finding(paired_e_value(low, high, classes, one_sided=True), alpha) for low, high in pairwise(levels)]


def larger_model_tests(
    larger: Sequence[Run], smaller: Sequence[Run], classes: Classes = None, alpha: float = 0.05
) -> tuple[Finding, Finding]:
    """Whether every level of the larger model beats the smaller's worst, and whether some level beats its best."""
    if not larger or not smaller:
        raise InputError("Each model needs at least one run.")
    beats = [[paired_e_value(big, small, classes, one_sided=True) for small in smaller] for big in larger]
    return _finding(min(map(fmean, beats)), alpha), _finding(fmean(map(min, beats)), alpha)


def across_data_sets(
    pairs: Sequence[tuple[Run, Run]], classes: Classes = None, alpha: float = 0.05
) -> list[tuple[Finding, int]]:
    """For each of K pairs, the larger one-sided e-value over 2K, and which side (0 or 1) it favours."""
    found = []
    for first, second in pairs:
        values = [paired_e_value(a, b, classes, one_sided=True) for a, b in ((first, second), (second, first))]
        found.append((_finding(max(values) / (2 * len(pairs)), alpha), values.index(max(values))))
    return found


def _finding(e_value: float, alpha: float) -> Finding:
    return Finding(e_value, e_value >= 1 / alpha)
