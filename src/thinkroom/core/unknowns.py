"""Sums and means of figures that may be unknown. Unknown is never taken for zero."""

from collections.abc import Iterable
from typing import TypeVar

N = TypeVar("N", int, float)


def total(values: Iterable[N | None]) -> N | None:
    """Return the sum, or None if any part is unknown."""
    known: list[N] = []
    for value in values:
        if value is None:
            return None
        known.append(value)
    return sum(known)


def mean_known(values: Iterable[float | None]) -> float | None:
    """Return the mean of the values that are known, or None if none is."""
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
