"""Charts as inline SVG. Series differ in marker and dash as well as in colour, for print and for every eye."""

import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from thinkroom.core.words import money, printable
from thinkroom.report.chart import Bars, Chart, Series, Style
from thinkroom.report.ticks import label_axis, place_log_ticks

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow."""
_MARKERS = "os^Dv<>pd"
"""Matplotlib's codes for a circle, a square, a triangle and so on."""
_DASHES = ("-", "--", "-.", ":")
"""Matplotlib's codes for solid, dashed, dash-dotted and dotted lines."""
_SETTINGS: Any = {
    "svg.fonttype": "none",  # text stays text, in the browser's fonts
    "svg.hashsalt": "thinkroom",  # the same chart gives the same bytes
    "text.parse_math": False,  # a dollar sign is a price, and starts no formula
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
"""Matplotlib's settings while a chart is drawn."""
_NO_METADATA = {"Creator": None, "Date": None, "Format": None, "Type": None}
"""Turns off what Matplotlib would write about the file, which would make every page differ."""
_WIDTH_INCHES = 4.2
"""The width of a plot. A wider one would have text too small to read once it is scaled to a phone."""
_HEIGHT_INCHES = 2.9
"""The height of a plot without its legend, for a shape of about 3 to 2."""
_LEGEND_LINE_INCHES = 0.21
"""The height of a line of the legend. The figure grows by it, so that a long legend does not squeeze the axes."""
_LEGEND_CHARACTERS = 40
"""How many characters of the legend fit across a plot."""
_LEGEND_COLUMN_CHARACTERS = 17
"""How many fit in each of two columns."""
_MOST_FILLED_MARKERS = 12
"""A series of more points has hollow markers, or fewer of them on a line, so that they do not hide each other."""
_LOWEST_SHARE_SHOWN = -0.02
"""An axis of shares reaches no lower than this, which leaves just room for a marker at zero."""
_MARKER_SPACING = 0.06
"""On a line of many points, markers are this far apart, as a share of the plot's diagonal."""
_MARGIN = 0.07
"""The space around the data, as a share of their range. It leaves room for a star or a ring on the outermost point."""
_BAR_INCHES = 0.42
"""The height that each bar takes. The axis below them takes as much again."""
_BAR_NAME_CHARACTERS = 20
"""A bar's name is wrapped at this width, so that it leaves room for the bar."""
_OUTLINE: dict[str, Any] = {"color": "#000", "markerfacecolor": "none", "markeredgewidth": 1.3, "zorder": 4}
_FIXED_LOOKS: dict[Style, dict[str, Any]] = {
    "cloud": {"color": "#999", "marker": ".", "markersize": 4, "zorder": 1.5},
    "crosses": {"color": "#333", "marker": "x", "markersize": 4.5, "zorder": 1.8},
    "pluses": {"color": "#333", "marker": "+", "markersize": 6.5, "zorder": 1.8},
    "choice": {"color": "#000", "marker": "*", "markersize": 19, "markerfacecolor": "#f0e442", "zorder": 1.9},
    "ring": {"marker": "o", "markersize": 13, **_OUTLINE},
    "frame": {"marker": "s", "markersize": 11, **_OUTLINE},
}
"""The keywords of `Axes.plot` for each style that looks the same in every plot.

Lines and their markers have a `zorder` of 2, so the star lies under the marker that says whose point it is.
"""


class _Look(NamedTuple):
    """What tells one series from the others."""

    colour: str
    marker: str
    dash: str


_PLAIN = _Look("#444", _MARKERS[0], _DASHES[0])
"""The look of a series that is not in the legend, and of the intervals of one whose look is fixed."""


def svg(chart: Chart | Bars) -> str:
    """Return a chart as an `<svg>` element. Its title and caption are left to the page."""
    output = io.StringIO()
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of missing glyphs, which the browser's own fonts will supply
        figure = Figure(figsize=(_WIDTH_INCHES, _HEIGHT_INCHES), layout="constrained")
        axes = figure.subplots()
        if isinstance(chart, Bars):
            _draw_bars(figure, axes, chart)
        else:
            _draw_chart(figure, axes, chart)
        figure.savefig(output, format="svg", metadata=_NO_METADATA)
    document = output.getvalue()
    return document[document.index("<svg") :]  # without the XML prologue


def _draw_bars(figure: Figure, axes: Axes, chart: Bars) -> None:
    """Draw horizontal bars, each with its value at its end."""
    names = [textwrap.fill(printable(name), _BAR_NAME_CHARACTERS) for name in chart.values]
    values = list(chart.values.values())
    figure.set_figheight(_BAR_INCHES * (len(values) + 1))
    bars = axes.barh(range(len(values)), values, color=_COLOURS[0], tick_label=names)
    axes.bar_label(bars, [money(value) if chart.in_dollars else f"{value:,.0f}" for value in values], padding=3)
    axes.set(xlabel=chart.label, xticks=[])
    axes.set_ylim(bottom=len(values) - 0.4, top=-0.6)  # upside down, so that the first bar is on top
    axes.margins(x=0.3)  # room for the longest bar's value


def _draw_chart(figure: Figure, axes: Axes, chart: Chart) -> None:
    """Draw a chart from the back to the front, and then settle what depends on the range of its data."""
    if chart.x.scale == "log":
        axes.set_xscale("log")
    if chart.y.scale == "log":
        axes.set_yscale("log")
    label_axis(axes.xaxis, chart.x)
    label_axis(axes.yaxis, chart.y)

    axes.margins(_MARGIN)
    _draw_background(figure, axes, chart)
    labels = _draw_all_series(axes, chart)
    _draw_rules(axes, chart)

    if chart.x.scale == "from zero":
        _, widest = axes.get_xlim()
        axes.set_xlim(-_MARGIN * widest / 2, (1 + _MARGIN) * widest)
    if chart.y.scale == "share":
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, _LOWEST_SHARE_SHOWN), high)
    if chart.x.scale == "log":
        place_log_ticks(axes.xaxis)
    if chart.y.scale == "log":
        place_log_ticks(axes.yaxis)
    if labels:
        _draw_legend(figure, labels)


def _draw_background(figure: Figure, axes: Axes, chart: Chart) -> None:
    """Draw the chart's shading with its colour bar, or else a grid."""
    if not chart.shading:
        axes.grid(alpha=0.25)
        return
    name, x, y, shares = chart.shading
    tenths = np.linspace(0, 1, 11)
    # The colours end beyond 100%, so that black lines still show on the darkest that is used.
    shaded = axes.contourf(x, y, shares, tenths, cmap="Blues", vmax=1.35)
    figure.colorbar(shaded, label=name, format=ticker.PercentFormatter(xmax=1, decimals=0))


def _draw_all_series(axes: Axes, chart: Chart) -> dict[Line2D, str]:
    """Draw each series that has points, and return the labels for the legend by their lines."""
    labels: dict[Line2D, str] = {}
    taken = {series.look for series in chart.series}
    free = (number for number in itertools.count() if number not in taken)
    for series in chart.series:
        if not series.x:
            continue
        look = _PLAIN
        if series.label and series.style not in _FIXED_LOOKS:
            look = _nth_look(next(free) if series.look is None else series.look)
        if chart.shading:
            look = look._replace(colour="#000")
        if series.intervals:
            _draw_intervals(axes, series, look.colour)
        (line,) = axes.plot(series.x, series.y, **_line_properties(series, look))
        if series.label:
            labels[line] = series.label
    return labels


def _nth_look(index: int) -> _Look:
    """Return the look of a labelled series. The three lists differ in length, so looks are slow to repeat."""

    def cycled(choices: Sequence[str]) -> str:
        return choices[index % len(choices)]

    return _Look(cycled(_COLOURS), cycled(_MARKERS), cycled(_DASHES))


def _draw_intervals(axes: Axes, series: Series, colour: str) -> None:
    """Draw a band around a plain line, or else a bar through each point."""
    lows = [low for low, _ in series.intervals]
    highs = [high for _, high in series.intervals]
    if series.style == "line" and len(series.x) > 1:
        axes.fill_between(series.x, lows, highs, color=colour, alpha=0.18, linewidth=0)
    else:
        axes.vlines(series.x, lows, highs, colors=colour, linewidth=1.2)


def _line_properties(series: Series, look: _Look) -> dict[str, Any]:
    """Return the keywords of `Axes.plot` that give a series its style."""
    is_crowded = len(series.x) > _MOST_FILLED_MARKERS
    is_lone = len(series.x) == 1
    match series.style:
        case "line" if not is_lone:  # a line of one point would be invisible
            return {"color": look.colour, "linestyle": look.dash}
        case "marked" if not is_lone:
            markers = {"marker": look.marker, "markersize": 5, "markevery": _MARKER_SPACING if is_crowded else None}
            return {"color": look.colour, "linestyle": look.dash, **markers}
        case "line" | "marked" | "points":
            fill = "none" if is_crowded else look.colour
            return {"color": look.colour, "linestyle": "", "marker": look.marker, "markerfacecolor": fill}
        case _:
            return {"linestyle": "", **_FIXED_LOOKS[series.style]}


def _draw_rules(axes: Axes, chart: Chart) -> None:
    """Draw a dotted line at each named value of an axis, with its name just above or to the right of the plot."""
    dotted: dict[str, Any] = {"color": "#555", "linestyle": ":", "linewidth": 1.2}
    for label, x in chart.x.rules.items():
        axes.axvline(x, **dotted)
        axes.annotate(
            label, xy=(x, 1), xycoords=("data", "axes fraction"), xytext=(0, 2), textcoords="offset points", ha="center"
        )
    for label, y in chart.y.rules.items():
        axes.axhline(y, **dotted)
        axes.annotate(
            label, xy=(1, y), xycoords=("axes fraction", "data"), xytext=(3, 0), textcoords="offset points", va="center"
        )


def _draw_legend(figure: Figure, labels: dict[Line2D, str]) -> None:
    """Put the legend under the plot, in two columns if its labels are short, and make the figure taller for it."""
    texts = [textwrap.fill(printable(label), _LEGEND_CHARACTERS) for label in labels.values()]
    longest = max(len(text) for text in texts)
    columns = 2 if longest <= _LEGEND_COLUMN_CHARACTERS else 1
    text_lines = sum(text.count("\n") + 1 for text in texts)
    figure.set_figheight(_HEIGHT_INCHES + _LEGEND_LINE_INCHES * math.ceil(text_lines / columns))
    figure.legend(list(labels), texts, loc="outside lower center", ncols=columns, frameon=False, columnspacing=1)
