"""The plots of a comparison."""

from collections.abc import Iterator

from thinkroom.comparison.costs import comparable_costs
from thinkroom.comparison.result import CompareResult
from thinkroom.report.chart import Axis, Chart, Series

WIDE = 10
"""Costs that span more than this factor get a logarithmic axis."""


def charts(result: CompareResult) -> Iterator[Chart]:
    yield from _against_cost(result)
    yield from _over_time(result)


def _against_cost(result: CompareResult) -> Iterator[Chart]:
    unit, costs = comparable_costs(result.arms)
    if not costs:
        return
    per = 1000 if unit == "usd" else 1
    series = []
    for arm, cost in zip(result.arms, costs, strict=True):
        mean = arm.accuracy if arm.agreement is None else arm.agreement
        if mean is not None and arm.interval:
            series.append(Series(arm.name, [per * cost], [mean], "points", [arm.interval]))
    if not series:
        return
    is_wide = min(costs) > 0 and max(costs) > WIDE * min(costs)
    yield Chart(
        f"{result.measure.capitalize()} against cost",
        "Bars are 95% intervals, over the questions that each arm was in for.",
        Axis("dollars for 1,000 questions" if unit == "usd" else "tokens a question", "log" if is_wide else "linear"),
        Axis(result.measure, "share"),
        series,
    )


def _over_time(result: CompareResult) -> Iterator[Chart]:
    if not result.pair or not result.history:
        return
    looks, questions = result.history, Axis("questions", "count")
    used, pair = [look.questions for look in looks], " minus ".join(result.arms[at].name for at in result.pair)
    yield Chart(
        "The difference over time",
        f"{pair}. The band holds the true difference at every look.",
        questions,
        Axis("difference, in points", rules={"equal": 0}),
        [Series("", used, [100 * k.difference for k in looks], "line", [(100 * k.low, 100 * k.high) for k in looks])],
    )
    yield Chart(
        "The evidence over time",
        "The e-value against there being no difference. It is proof once it reaches the line.",
        questions,
        Axis("evidence", "log", {"proof": result.threshold}),
        [Series("", used, [look.e_value for look in looks], "line")],
    )
