"""Charts as inline SVG. Series differ in marker and dash as well as in colour, for print and for every eye."""

import io
import textwrap
import warnings
from itertools import count
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thinkroom.core.words import printable
from thinkroom.report.chart import Axis, Bars, Chart, Series

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9")
_MARKERS = "os^DvPX<>"
_DASHES = ("-", "--", "-.", ":")
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "thinkroom",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_LEGEND_WIDTH = 46


def svg(chart: Chart | Bars) -> str:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of glyphs that the browser's own fonts will supply
        figure = Figure(figsize=(4.6, 3.1), layout="constrained")
        axes = figure.subplots()
        if isinstance(chart, Bars):
            axes.bar_label(axes.barh(list(chart.values), list(chart.values.values()), color=_COLOURS[0]), padding=3)
            axes.set(xlabel=chart.label, xticks=[], ylim=(len(chart.values) - 0.4, -0.6))
            axes.margins(x=0.12)
        else:
            _plot(figure, axes, chart)
        out = io.StringIO()
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return out.getvalue()[out.getvalue().index("<svg") :]


def _plot(figure: Figure, axes: Axes, chart: Chart) -> None:
    _scale(axes.xaxis, chart.x, axes.set_xscale)
    _scale(axes.yaxis, chart.y, axes.set_yscale)
    if chart.shading:
        name, x, y, shares = chart.shading
        shaded = axes.contourf(x, y, shares, np.linspace(0, 1, 11), cmap="Blues", vmax=1.35)
        figure.colorbar(shaded, label=name, format=ticker.PercentFormatter(1, 0))
    else:
        axes.grid(alpha=0.25)
    styles = count()
    named = [
        (_draw(axes, one, next(styles) if one.label else None, bool(chart.shading)), one.label)
        for one in chart.series
        if one.x
    ]
    for label, at in chart.x.rules.items():
        axes.axvline(at, color="#555", linestyle=":", linewidth=1.2)
        axes.annotate(
            label, (at, 1), (0, 2), xycoords=("data", "axes fraction"), textcoords="offset points", ha="center"
        )
    for label, at in chart.y.rules.items():
        axes.axhline(at, color="#555", linestyle=":", linewidth=1.2)
        axes.annotate(
            label, (1, at), (3, 0), xycoords=("axes fraction", "data"), textcoords="offset points", va="center"
        )
    if chart.y.scale == "share":
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -0.02), high)
    for axis, about in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        if about.scale == "log":
            _log_ticks(axis)
    labels = {handle: textwrap.fill(printable(label), _LEGEND_WIDTH, max_lines=3) for handle, label in named if label}
    if labels:
        columns = 2 if max(map(len, labels.values())) < _LEGEND_WIDTH / 2 else 1
        lines = sum(label.count("\n") + 1 for label in labels.values())
        figure.set_figheight(3.1 + 0.21 * -(-lines // columns))
        figure.legend(labels, labels.values(), loc="outside lower center", ncols=columns, frameon=False)


def _scale(axis: Any, about: Axis, set_scale: Any) -> None:
    axis.set_label_text(about.label)
    if about.scale == "log":
        set_scale("log")
    axis.set_major_formatter(lambda value, _: f"{100 * value:g}%" if about.scale == "share" else _short(value))
    if about.scale != "log":
        axis.set_major_locator(
            ticker.MaxNLocator(6, integer=about.scale == "count", steps=[1, 2, 5, 10], min_n_ticks=1)
        )


def _log_ticks(axis: Any) -> None:
    low, high = axis.get_view_interval()
    steps = (1,) if high > 300 * low else (1, 3) if high > 40 * low else (1, 2, 5)
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=8) if high > 6 * low else ticker.MaxNLocator(5))
    axis.set_minor_locator(ticker.NullLocator())


def _short(value: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"


def _draw(axes: Axes, series: Series, number: int | None, on_shading: bool) -> Any:
    """A series with no label has no number, and is grey."""
    colour = "#000" if on_shading else "#444" if number is None else _COLOURS[number % len(_COLOURS)]
    marker, dash = _MARKERS[(number or 0) % len(_MARKERS)], _DASHES[(number or 0) % len(_DASHES)]
    looks: dict[str, dict[str, Any]] = {
        "line": {"linestyle": dash, "marker": "o" if len(series.x) == 1 else None},
        "marked": {"linestyle": dash, "marker": marker, "markersize": 5},
        "points": {"linestyle": "", "marker": marker, "markerfacecolor": "none" if len(series.x) > 12 else colour},
        "cloud": {"linestyle": "", "marker": ".", "color": "#888", "markersize": 4},
        "choice": {"linestyle": "", "marker": "*", "color": _COLOURS[1], "markersize": 15, "markeredgecolor": "#000"},
    }
    low, high = ([ends[side] for ends in series.intervals] for side in (0, 1))
    if series.intervals and series.style == "line" and len(series.x) > 1:
        axes.fill_between(series.x, low, high, color=colour, alpha=0.18, linewidth=0)
    elif series.intervals:
        axes.vlines(series.x, low, high, colors=colour, linewidth=1.2)
    look: dict[str, Any] = {"color": colour} | looks[series.style]
    return axes.plot(series.x, series.y, **look)[0]
