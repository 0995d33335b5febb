"""The plot of `check referents`."""

from collections.abc import Iterator

from thinkroom.checks.referents.result import ReferentsResult
from thinkroom.core.shares import Share
from thinkroom.report.chart import Axis, Chart, Series


def charts(result: ReferentsResult) -> Iterator[Chart]:
    """Yield each judge's accuracy against its cost: in dollars if all have a price, and otherwise in tokens."""
    judges = [judge for judge in result.models or [result] if judge.cases]
    is_priced = all(judge.usd for judge in judges)
    series = []
    for judge in judges:
        cost = judge.usd if is_priced else judge.tokens
        if cost:
            accuracy = Share(judge.balanced_accuracy or 0, judge.intervals["balanced_accuracy"])
            series.append(Series.of_shares(judge.model or "", {cost: accuracy}, "points"))
    if series:
        yield Chart(
            "Accuracy against cost",
            "Each judge, with its confidence sequence. Agreeing with every grader scores 50%.",
            Axis("dollars a trial" if is_priced else "tokens a trial", "log"),
            Axis("balanced accuracy", "share", {"required": result.required, "chance": 0.5}),
            series,
        )
