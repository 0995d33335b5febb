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
            "How much a summary keeps",
            f"This is the share of the findings that survive in a summary by {model.model}, by how many it was "
            "given. The bars are 95% intervals.",
            Axis("findings to summarise (log scale)", "log"),
            Axis("findings kept", "share"),
            [measured, Series("fitted curve", list(fitted), list(fitted.values()), "line")],
        )
