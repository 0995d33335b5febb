"""The interval on a share."""

import math
from collections.abc import Sequence
from statistics import fmean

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


def mean_share(shares: Sequence[float], each: int) -> Share:
    """The mean of shares of `each` outcomes, which count for less the more they go together within a share."""
    mean, count = fmean(shares), len(shares)
    # One imagined share at an extreme keeps a few like shares from passing for certainty.
    variance = (sum((share - mean) ** 2 for share in shares) + mean * (1 - mean)) / count
    worth = min(each, mean * (1 - mean) / variance) if variance else 1
    return Share(mean, wilson(mean, count * worth))
