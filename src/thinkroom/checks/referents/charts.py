"""The plot of `check referents`."""

from collections.abc import Iterator

from thinkroom.checks.referents.result import ReferentsResult
from thinkroom.core.shares import Share
from thinkroom.report.chart import Axis, Chart, Series


def charts(result: ReferentsResult) -> Iterator[Chart]:
    done = [one for one in result.models or [result] if one.cases]
    unit = "usd" if all(one.usd for one in done) else "tokens"
    series = [
        Series.of_shares(
            one.model or "", {cost: Share(one.balanced_accuracy or 0, one.intervals["balanced_accuracy"])}, "points"
        )
        for one in done
        if (cost := getattr(one, unit))
    ]
    if series:
        yield Chart(
            "Accuracy against cost",
            "Each judge, with its confidence sequence. Agreeing with every grader scores 50%.",
            Axis(f"{'dollars' if unit == 'usd' else unit} a trial", "log"),
            Axis("balanced accuracy", "share", {"required": result.required, "chance": 0.5}),
            series,
        )
