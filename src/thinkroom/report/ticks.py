"""Where the ticks of a plot's axes go, and how their numbers are written."""

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis as MatplotlibAxis

from thinkroom.report.chart import Axis

_MOST_LINEAR_INTERVALS = 6
"""The most gaps between the ticks of a linear axis. With more, their labels would touch on a plot this small."""
_LOG_TICKS = ((300, (1,)), (40, (1, 3)), (6, (1, 2, 5)))
"""If the ends of a log axis differ by more than this factor, these multiples of each power of ten get a tick.

The narrower the range, the more multiples it takes to show a handful of ticks.
"""
_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))
"""The letters that shorten large numbers."""
_MOST_DECIMALS = 10
"""A tick's value is rounded to this many places, which removes the error of floating point."""


def label_axis(axis: MatplotlibAxis, description: Axis) -> None:
    """Give an axis its label and its format of numbers, and its ticks too unless it is logarithmic."""
    axis.set_label_text(description.label)
    if description.scale == "share":
        axis.set_major_formatter(lambda value, _position: f"{100 * value:g}%")
    elif description.in_dollars:
        axis.set_major_formatter(lambda value, _position: _short_dollars(value))
    else:
        axis.set_major_formatter(lambda value, _position: _short_number(value))
    if description.scale != "log":
        whole = description.scale == "count"
        locator = ticker.MaxNLocator(_MOST_LINEAR_INTERVALS, integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1)
        axis.set_major_locator(locator)


def place_log_ticks(axis: MatplotlibAxis) -> None:
    """Choose the ticks of a log axis. They depend on its range, so everything must have been drawn."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(_log_locator(low, high))
    axis.set_minor_locator(ticker.NullLocator())


def _log_locator(low: float, high: float) -> ticker.Locator:
    for factor, multiples in _LOG_TICKS:
        if high > factor * low:
            return ticker.LogLocator(subs=multiples, numticks=8)
    return ticker.MaxNLocator(nbins=5)  # so narrow a range is nearly linear


def _short_dollars(value: float) -> str:
    """Return a sum as a tick shows it, such as `$0.003`, `$0.10` or `$2k`."""
    if round(value, _MOST_DECIMALS) == round(value):
        return f"${_short_number(value)}"
    return "$" + np.format_float_positional(round(value, _MOST_DECIMALS), min_digits=2)


def _short_number(value: float) -> str:
    """Return a number as a tick shows it, such as `2.5k` for 2500."""
    for size, letter in _SUFFIXES:
        if size <= abs(value) < 1000 * size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"
