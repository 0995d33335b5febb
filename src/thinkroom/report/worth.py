"""Whether a plot says anything. A feature may have stricter rules of its own, but no plot escapes these."""

import math
from collections.abc import Sequence

from thinkroom.report.chart import Axis, Bars, Chart

_LEAST_SPREAD_OF_SHARES = 0.01
"""Shares within one point of each other make a flat line, which a plot would magnify into a trend."""
_LEAST_RELATIVE_SPREAD = 0.01
"""The same holds for other values that are within this fraction of each other."""
_LEAST_SPREAD_OF_INTERVAL = 0.15
"""Values look flat too if they span less than this fraction of the narrowest interval that is drawn around them."""
_LEAST_SPREAD_OF_SHADING = 0.2
"""Each colour of a shading covers ten points, so a spread of twenty shows at least three colours."""


def says_something(chart: Chart | Bars) -> bool:
    """Say whether a plot is more than empty, a single point or bar, a flat line or a patch of one colour."""
    if isinstance(chart, Bars):
        return len(set(chart.values.values())) > 1
    if chart.shading:
        *_, rows = chart.shading
        return any(max(row) - min(row) >= _LEAST_SPREAD_OF_SHADING for row in rows)
    x_values = [x for series in chart.series for x in series.x]
    y_values = [y for series in chart.series for y in series.y]
    if not _vary(x_values, chart.x) or not _vary(y_values, chart.y):
        return False
    widths = [high - low for series in chart.series for low, high in series.intervals]
    return max(y_values) - min(y_values) >= _LEAST_SPREAD_OF_INTERVAL * min(widths, default=0)


def _vary(values: Sequence[float], axis: Axis) -> bool:
    if not values:
        return False
    if axis.scale == "share":
        return max(values) - min(values) >= _LEAST_SPREAD_OF_SHARES
    return not math.isclose(min(values), max(values), rel_tol=_LEAST_RELATIVE_SPREAD)
