"""The plots of a comparison."""

from collections.abc import Iterator

from thinkroom.comparison.arm_names import with_plain_names
from thinkroom.comparison.costs import CLEARLY_CHEAPER, comparable_costs
from thinkroom.comparison.result import CompareResult
from thinkroom.report.chart import Axis, Chart, Series
from thinkroom.report.costs import cost_axis, plotted_cost


def charts(result: CompareResult) -> Iterator[Chart]:
    """Yield each arm against its cost, and how the gap and the evidence grew with the questions."""
    result = with_plain_names(result)
    yield from _against_cost(result)
    yield from _over_time(result)


def _against_cost(result: CompareResult) -> Iterator[Chart]:
    unit, costs = comparable_costs(result.arms)
    if not costs or min(costs) >= CLEARLY_CHEAPER * max(costs):
        return
    series = []
    for arm, cost in zip(result.arms, costs, strict=True):
        mean = arm.accuracy if arm.agreement is None else arm.agreement
        if mean is not None and arm.interval:
            series.append(Series(arm.name, [plotted_cost(cost, unit)], [mean], "points", [arm.interval]))
    yield Chart(
        f"{result.measure.capitalize()} against cost",
        "Each marker is an arm, and its bar is the 95% interval. Higher and further left is better.",
        cost_axis(unit, costs),
        Axis(result.measure, "share"),
        series,
    )


def _over_time(result: CompareResult) -> Iterator[Chart]:
    looks = result.history
    if not result.pair or not any(look.difference for look in looks):
        return
    leader, rival = (result.arms[place].name for place in result.pair)
    questions = Axis("questions answered so far", "count")
    used = [look.questions for look in looks]
    gaps = [100 * look.difference for look in looks]
    intervals = [(100 * look.low, 100 * look.high) for look in looks]
    yield Chart(
        "How the gap developed",
        f"The line shows how far {leader} is ahead of {rival}. The band is the range in which the true gap is "
        "likely to lie, and it narrows with more questions.",
        questions,
        Axis("gap in points", rules={"no gap": 0}),
        [Series("", used, gaps, "line", intervals)],
    )
    yield Chart(
        "How the evidence developed",
        "The evidence (an e-value) grows when one arm keeps beating the other. A difference is proven once the "
        "evidence reaches the dotted line.",
        questions,
        Axis("evidence (log scale)", "log", {"proof": result.threshold}),
        [Series("", used, [look.e_value for look in looks], "line")],
    )
