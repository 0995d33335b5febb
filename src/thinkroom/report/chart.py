"""What a plot shows, apart from how it is drawn. Features describe their plots so, and `plots.py` draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from thinkroom.core.result import Interval
from thinkroom.core.shares import Share

Style = Literal["line", "marked", "points", "cloud", "crosses", "pluses", "choice", "ring", "frame"]
"""A plain line, a line with markers, or markers alone, each in a look that is its series' own. The rest always look the
same: small grey dots, dark crosses or plus signs, a star for what was chosen, and a ring or a square around a point."""
Scale = Literal["linear", "log", "count", "share", "from zero"]
"""The last three are linear too. `count` has ticks at whole numbers only, and `share` shows percentages."""


@dataclass(frozen=True)
class Series:
    """Points that are drawn alike. A series with an empty label is grey, and stays out of the legend."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "marked"
    intervals: Sequence[Interval] = ()
    """One for each y. They are drawn as a band in the style `line`, and otherwise as a bar through each point."""
    look: int | None = None
    """The number of its colour and marker, where it must look the same in several plots. Else it gets a free one."""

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
    in_dollars: bool = False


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
    in_dollars: bool = False
