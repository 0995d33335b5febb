"""The plot of `check retention`."""

from collections.abc import Iterator

from thinkroom.checks.retention.result import RetentionResult
from thinkroom.report.chart import Axis, Chart, Series


def charts(result: RetentionResult) -> Iterator[Chart]:
    """Yield each model's retention curve, as it was measured and as it was fitted."""
    for model in result.models or [result]:
        if not model.curve:
            continue
        measured = Series.of_shares("measured", {point.findings: point.kept for point in model.curve}, "points")
        fitted = {point.findings: point.fitted for point in model.curve if point.fitted is not None}
        yield Chart(
            "The retention curve",
            f"What a summary by {model.model} keeps, with 95% intervals.",
            Axis("findings to summarise", "log"),
            Axis("findings kept", "share"),
            [measured, Series("fitted", list(fitted), list(fitted.values()), "line")],
        )
