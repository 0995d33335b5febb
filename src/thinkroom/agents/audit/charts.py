"""The plots of an audit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from thinkroom.agents.audit.money_page import TOKEN_LABELS
from thinkroom.agents.audit.result import AuditResult
from thinkroom.agents.money.breakdown import Spend, TokenSpend
from thinkroom.agents.tree.charts import crossover_chart, depth_chart
from thinkroom.delegation.constants import traits_of
from thinkroom.report.chart import Axis, Bars, Chart, Series

T = TypeVar("T")

_MOST_POINTS = 300
"""The most points in one series. More would only overlap, and make the page large."""
_MOST_BARS = 6
"""The most models that are drawn. The table has more."""
_MOST_TIERS = 4
"""How many depths are drawn for the largest run. Real runs seldom have more than two."""
_FEWEST_FINDINGS_FOR_TWO_TIERS = 4
"""Two subagents of two findings each. A smaller run has only one depth, so there is nothing to compare."""


def charts(result: AuditResult) -> Iterator[Chart | Bars]:
    """Yield where the money went, the runs against the crossover, the cost fit, and the depths of the largest run."""
    if result.totals.priced_usd:
        yield _cost_bars(
            "The models that cost most", {model.model: model for model in result.spend.by_model[:_MOST_BARS]}
        )
        yield _cost_bars(
            "Cost by kind of token", {TOKEN_LABELS[kind]: one for kind, one in result.spend.by_tokens.items()}
        )

    traits = traits_of(result.constants)
    flat_sizes = {size for size, delegated in result.sizes if not delegated}
    delegating_sizes = {size for size, delegated in result.sizes if delegated}
    tasks = {
        "runs with no subagent": _thinned(sorted(flat_sizes, reverse=True)),
        "runs that delegated": _thinned(sorted(delegating_sizes, reverse=True)),
    }
    crossover = crossover_chart(traits, tasks)
    if any(series.label and series.x for series in crossover.series):  # else it would show none of these runs
        yield crossover

    exponent = result.estimates["cost_exponent"].value
    if exponent is not None:
        yield _cost_chart(result.bills, exponent)

    largest = max(flat_sizes | delegating_sizes, default=0)
    if largest >= _FEWEST_FINDINGS_FOR_TWO_TIERS:
        yield depth_chart(largest, _MOST_TIERS, traits)


def _cost_bars(title: str, spends: Mapping[str, Spend | TokenSpend]) -> Bars:
    """Return a bar for each part of the bill that has a known cost."""
    values = {name: spend.priced_usd for name, spend in spends.items() if spend.priced_usd}
    caption = "These are list prices. Calls with no known price are left out."
    return Bars(title, caption, "cost", values, in_dollars=True)


def _cost_chart(bills: list[tuple[str, int, int]], exponent: float) -> Chart:
    """Return each context's input tokens against its calls, with the fitted line of each format."""
    bills_by_format: dict[str, list[tuple[int, int]]] = {}
    for log_format, call_count, token_count in bills:
        bills_by_format.setdefault(log_format, []).append((call_count, token_count))

    points = []
    lines = []
    for log_format, format_bills in bills_by_format.items():
        calls, tokens = np.array(format_bills, float).T
        points.append(Series(log_format, _thinned(calls.tolist()), _thinned(tokens.tolist()), "points"))
        tokens_at_one_call = np.exp(np.log(tokens / calls**exponent).mean())
        ends = np.array([calls.min(), calls.max()])
        lines.append(Series("", ends.tolist(), (tokens_at_one_call * ends**exponent).tolist(), "line"))
    caption = (
        "Each marker is one agent's context, which is read again on every call. A line is fitted for each format of "
        f"log: twice the calls take {2**exponent:.1f} times the input tokens, so the cost exponent is {exponent:.2f}."
    )
    calls_axis = Axis("model calls (log scale)", "log")
    tokens_axis = Axis("input tokens (log scale)", "log")
    return Chart("How the bill grows with the calls", caption, calls_axis, tokens_axis, points + lines)


def _thinned(values: Sequence[T]) -> Sequence[T]:
    """Return at most `_MOST_POINTS` of the values, evenly spaced from the first."""
    step = 1 + len(values) // _MOST_POINTS
    return values[::step]
