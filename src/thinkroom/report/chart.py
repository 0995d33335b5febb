"""What a plot shows, apart from how it is drawn. Features describe their plots so, and `plots.py` draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from thinkroom.core.result import Interval
from thinkroom.core.shares import Share

Style = Literal["line", "marked", "points", "cloud", "choice"]
"""A plain line, a line with markers, markers alone, small grey dots, or a star for what was chosen."""
Scale = Literal["linear", "log", "count", "share"]
"""`count` and `share` are linear too: one has ticks at whole numbers only, and the other shows percentages."""


@dataclass(frozen=True)
class Series:
    """Points that are drawn alike. A series with an empty label is grey, and stays out of the legend."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "marked"
    intervals: Sequence[Interval] = ()
    """One for each y. They are drawn as a band in the style `line`, and otherwise as a bar through each point."""

    @classmethod
    def of_shares(cls, label: str, shares: dict[float, Share], style: Style = "marked") -> "Series":
        """Return a series with intervals, from the share that was measured at each x."""
        values = [share.value for share in shares.values()]
        intervals = [share.interval for share in shares.values()]
        return cls(label, list(shares), values, style, intervals)


@dataclass(frozen=True)
class Axis:
    """The label and the scale of one axis."""

    label: str
    scale: Scale = "linear"
    rules: dict[str, float] = field(default_factory=dict)
    """The values at which to draw a dotted line across the plot, by their labels."""


@dataclass(frozen=True)
class Chart:
    """A plot of series on two axes."""

    title: str
    caption: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    shading: tuple[str, Sequence[float], Sequence[float], Sequence[Sequence[float]]] | None = None
    """A share that colours the background: its name, the x values, the y values, and a row of shares for each y."""


@dataclass(frozen=True)
class Bars:
    """A plot of horizontal bars."""

    title: str
    caption: str
    label: str
    """What the length of a bar measures."""
    values: dict[str, float]
    """The length of each bar by its name, from top to bottom."""
