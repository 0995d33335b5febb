"""The plot of `check retention`."""

from collections.abc import Iterator

from thinkroom.checks.retention.command import RetentionResult
from thinkroom.report.chart import Axis, Chart, Series


def charts(result: RetentionResult) -> Iterator[Chart]:
    for one in (one for one in result.models or [result] if one.curve):
        fitted = {point.findings: point.fitted for point in one.curve if point.fitted is not None}
        yield Chart(
            "The retention curve",
            f"What a summary by {one.model} keeps, with 95% intervals.",
            Axis("findings to summarise", "log"),
            Axis("findings kept", "share"),
            [
                Series.of_shares("measured", {point.findings: point.kept for point in one.curve}, "points"),
                Series("fitted", list(fitted), list(fitted.values()), "line"),
            ],
        )
