"""What each plot shows, apart from how it is drawn. One module for each result that has plots."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from thinkroom.core.result import Interval
from thinkroom.core.shares import Share

Style = Literal["line", "marked", "points", "cloud", "choice"]
Scale = Literal["linear", "log", "count", "share"]


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "marked"
    intervals: Sequence[Interval] = ()
    """A band around a line, and else a bar through each point."""

    @classmethod
    def of_shares(cls, label: str, shares: dict[float, Share], style: Style = "marked") -> "Series":
        return cls(
            label, list(shares), [s.value for s in shares.values()], style, [s.interval for s in shares.values()]
        )


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Scale = "linear"
    rules: dict[str, float] = field(default_factory=dict)
    """Named values to draw a line at."""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    shading: tuple[str, Sequence[float], Sequence[float], Sequence[Sequence[float]]] | None = None
    """A share over the plane: its name, the x and y values, and a row of shares for each y."""


@dataclass(frozen=True)
class Bars:
    title: str
    caption: str
    label: str
    values: dict[str, float]
