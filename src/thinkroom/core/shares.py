"""The interval on a share."""

import math
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from thinkroom.core.result import Interval

Z = 1.959964
"""The standard errors on each side of a 95% interval."""


def wilson(share: float, count: float) -> Interval:
    """Return Wilson's 95% score interval for a share of `count` independent outcomes."""
    pull = Z * Z / count
    centre = (share + pull / 2) / (1 + pull)
    half = Z * math.sqrt(max(0.0, share * (1 - share)) / count + pull / (4 * count)) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


class Share(Struct, frozen=True):
    """A measured share, from 0 to 1, with its 95% interval."""

    value: float
    interval: Interval


def share_of(hits: int, count: int) -> Share:
    """Return the share of `count` independent outcomes that are hits."""
    return Share(hits / count, wilson(hits / count, count))


def mean_share(shares: Sequence[float], each: int) -> Share:
    """Return the mean of several shares, each of `each` outcomes.

    The more the outcomes within one share go together, the fewer independent ones they count for in the interval.
    """
    mean = fmean(shares)
    count = len(shares)
    # One imagined share at an extreme keeps a few like shares from passing for certainty.
    variance = (sum((share - mean) ** 2 for share in shares) + mean * (1 - mean)) / count
    effective_each = min(each, mean * (1 - mean) / variance) if variance else 1
    return Share(mean, wilson(mean, count * effective_each))
