"""The plots of `tree`, which an audit shares."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from thinkroom.agents.tree.command import TreeResult
from thinkroom.core.words import figure
from thinkroom.delegation import laws
from thinkroom.delegation.constants import Traits
from thinkroom.report.chart import Axis, Chart, Series


def charts(result: TreeResult) -> Iterator[Chart]:
    traits = result.traits
    yield crossover_chart(traits, {"your task": [result.findings]})
    yield depth_chart(result.findings, len(result.depths), traits)


def crossover_chart(traits: Traits, tasks: dict[str, Sequence[float]]) -> Chart:
    def series(label: str, sizes: Sequence[float]) -> tuple[str, list[float], list[float]]:
        widths = {size: width for size in sizes if size > 1 and (width := laws.affordable_fan_out(size, 2, traits))}
        leads = (laws.log_worth(width, 2, traits) - laws.log_worth(size, 1, traits) for size, width in widths.items())
        return label, list(widths), [math.exp(min(lead, 20)) for lead in leads]

    crossover = laws.crossover(traits)
    largest = 4 * max(crossover or 100, *(max(sizes, default=1) for sizes in tasks.values()))
    marks = [
        Series(*series(label, sorted(set(sizes))), "points" if len(tasks) > 1 else "choice")
        for label, sizes in tasks.items()
    ]
    return Chart(
        "Where two tiers overtake one agent",
        "Findings delivered at equal spend, by the model. Tasks too small to pay for two tiers are not shown.",
        Axis("findings that one agent would read", "log", {"crossover": crossover} if crossover else {}),
        Axis("two tiers over one agent", "log", {"equal": 1}),
        [Series(*series("", np.geomspace(2, largest, 80).tolist()), "line"), *marks],
    )


def depth_chart(findings: float, deepest: int, traits: Traits) -> Chart:
    tiers = list(laws.depths(findings)[:deepest])
    widths = {k: findings ** (1 / k) for k in tiers}
    kept = [math.exp(laws.log_yield(b, k, traits) - laws.log_yield(findings, 1, traits)) for k, b in widths.items()]
    costs = [laws.cost(b, k, traits) / laws.cost(findings, 1, traits) for k, b in widths.items()]
    return Chart(
        "Yield and integrity by depth",
        f"For {figure(findings)} findings, with {traits.error_rate:.2%} of items wrong, by the model.",
        Axis("tiers", "count"),
        Axis("", "share"),
        [
            Series("findings kept, against one agent", tiers, kept),
            Series("integrity of the root", tiers, [math.exp(traits.log_integrity(b)) for b in widths.values()]),
            Series("cost, against one agent", tiers, costs),
        ],
    )
