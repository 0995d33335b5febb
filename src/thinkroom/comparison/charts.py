"""The plots of a comparison."""

from collections.abc import Iterator

from thinkroom.comparison.result import CompareResult
from thinkroom.report.chart import Axis, Chart, Series


def charts(result: CompareResult) -> Iterator[Chart]:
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
