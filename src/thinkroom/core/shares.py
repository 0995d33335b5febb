"""The interval on a share."""

import math

from msgspec import Struct

from thinkroom.core.result import Interval

Z = 1.959964


def wilson(share: float, count: float) -> Interval:
    """Wilson's 95% score interval for a share of `count` independent outcomes."""
    pull = Z * Z / count
    centre = (share + pull / 2) / (1 + pull)
    half = Z * math.sqrt(max(0.0, share * (1 - share)) / count + pull / (4 * count)) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


class Share(Struct, frozen=True):
    value: float
    interval: Interval


def share_of(hits: int, count: int) -> Share:
    return Share(hits / count, wilson(hits / count, count))
