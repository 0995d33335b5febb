"""The plots of `tree`, which an audit shares."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from thinkroom.agents.tree.result import TreeResult
from thinkroom.core.words import figure
from thinkroom.delegation import laws
from thinkroom.delegation.constants import Traits
from thinkroom.report.chart import Axis, Chart, Series, Style

_CURVE_POINTS = 80
"""Enough points for the crossover's curve to look smooth."""
_CURVE_OVERSHOOT = 4
"""The curve runs to so many times the crossover or the largest task, to show what lies beyond them."""
_SIZE_WITHOUT_CROSSOVER = 100
"""The size of task that stands in for the crossover in that rule, where there is none."""
_MAX_LOG_ADVANTAGE = 20
"""The curve is cut off at this logarithm, about 500 million, so that extreme constants cannot overflow it."""


def charts(result: TreeResult) -> Iterator[Chart]:
    """Yield the task against the crossover, and then what each depth does with it."""
    traits = result.traits
    yield crossover_chart(traits, {"your task": [result.findings]})
    yield depth_chart(result.findings, len(result.depths), traits)


def crossover_chart(traits: Traits, tasks: Mapping[str, Sequence[float]]) -> Chart:
    """Return the advantage of two tiers by the size of the task. `tasks` has the sizes to mark, under their labels."""
    crossover = laws.crossover(traits)
    largest_task = max(max(sizes, default=1) for sizes in tasks.values())
    curve_end = _CURVE_OVERSHOOT * max(crossover or _SIZE_WITHOUT_CROSSOVER, largest_task)
    curve = _advantage_series("", np.geomspace(2, curve_end, _CURVE_POINTS).tolist(), "line", traits)
    style: Style = "points" if len(tasks) > 1 else "choice"
    marks = [_advantage_series(label, sorted(set(sizes)), style, traits) for label, sizes in tasks.items()]
    caption = (
        "The line forecasts how many findings two tiers of agents deliver for each one that a single agent delivers "
        "at the same cost. Above 1, delegating pays."
    )
    if sum(len(mark.x) for mark in marks) < sum(len(set(sizes)) for sizes in tasks.values()):
        caption += " A task that is too small to pay for two tiers is not marked."
    return Chart(
        "Where two tiers overtake one agent" if crossover else "Two tiers against one agent",
        caption,
        Axis("findings that one agent would read (log scale)", "log", {"crossover": crossover} if crossover else {}),
        Axis("two tiers ÷ one agent", "log", {"equal": 1}),
        [curve, *marks],
    )


def _advantage_series(label: str, sizes: Sequence[float], style: Style, traits: Traits) -> Series:
    """Return what two tiers deliver over what one agent does, at each size whose bill would pay for two tiers."""
    shown_sizes = []
    advantages = []
    for size in sizes:
        fan_out = laws.equal_spend_fan_out(size, 2, traits) if size > 1 else None
        if fan_out is None:
            continue
        read_alone = min(size, laws.widest_useful_fan_out(1, traits))
        log_advantage = laws.log_worth(fan_out, 2, traits) - laws.log_worth(read_alone, 1, traits)
        shown_sizes.append(size)
        advantages.append(math.exp(min(log_advantage, _MAX_LOG_ADVANTAGE)))
    return Series(label, shown_sizes, advantages, style)


def depth_chart(findings: float, most_tiers: int, traits: Traits) -> Chart:
    """Return the yield, the integrity and the cost of an even tree over these findings, at each depth."""
    depths = list(laws.depths(findings)[:most_tiers])
    flat_log_yield = laws.log_yield(findings, 1, traits)
    flat_cost = laws.cost(findings, 1, traits)
    kept = []
    integrities = []
    costs = []
    for tiers in depths:
        fan_out = findings ** (1 / tiers)
        kept.append(math.exp(laws.log_yield(fan_out, tiers, traits) - flat_log_yield))
        integrities.append(math.exp(traits.log_integrity(fan_out)))
        costs.append(laws.cost(fan_out, tiers, traits) / flat_cost)
    caption = (
        f"This forecasts what a tree of agents keeps of {figure(findings)} findings and what it costs, each as a share "
        "of the figure for one agent."
    )
    series = [Series("findings kept", depths, kept), Series("cost", depths, costs)]
    if traits.error_rate:  # with no wrong items, every result is unspoilt
        series.append(Series("result unspoilt", depths, integrities))
        caption += (
            f" The third line is the share of the result that is unspoilt, with {traits.error_rate:.2%} of items wrong."
        )
    return Chart("What more tiers keep and cost", caption, Axis("tiers of agents", "count"), Axis("", "share"), series)
