"""The plots of an audit."""

from collections.abc import Iterator

import numpy as np

from thinkroom.agents.audit.command import AuditResult
from thinkroom.agents.tree.charts import crossover_chart, depth_chart
from thinkroom.delegation.constants import traits_of
from thinkroom.report.chart import Axis, Chart, Series

_MOST_POINTS = 300


def charts(result: AuditResult) -> Iterator[Chart]:
    traits = traits_of(result.constants)
    tasks = {
        label: _thinned([size for size, delegated in result.sizes if delegated == own])
        for label, own in (("runs that stayed flat", False), ("runs that delegated", True))
    }
    yield crossover_chart(traits, dict(tasks))
    if (exponent := result.estimates["cost_exponent"].value) is not None:
        points, lines = [], []
        for name in dict.fromkeys(bill[0] for bill in result.bills):
            calls, tokens = np.array([bill[1:] for bill in result.bills if bill[0] == name], float).T
            ends, step = np.array([calls.min(), calls.max()]), 1 + len(calls) // _MOST_POINTS
            points.append(Series(name, calls[::step].tolist(), tokens[::step].tolist(), "points"))
            fitted = np.exp(np.log(tokens / calls**exponent).mean()) * ends**exponent
            lines.append(Series("", ends.tolist(), fitted.tolist(), "line"))
        caption = f"Each point is one context. The lines have the measured exponent, {exponent:.2f}."
        yield Chart("The cost fit", caption, Axis("model calls", "log"), Axis("input tokens", "log"), points + lines)
    if (largest := max((size for size, _ in result.sizes), default=0)) >= 4:
        yield depth_chart(largest, 4, traits)


def _thinned(sizes: list[int]) -> list[float]:
    distinct = sorted(set(sizes), reverse=True)
    return [float(size) for size in distinct[:: 1 + len(distinct) // _MOST_POINTS]]
