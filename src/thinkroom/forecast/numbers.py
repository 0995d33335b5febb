"""Checks on the plain numbers that users hand to the theory."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from thinkroom.core.errors import InputError
from thinkroom.forecast.probe import Floats


def within(name: str, value: object, low: float, high: float = math.inf) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number {_span(low, high)}, not {value!r}.")
    return float(value)


def positive(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise InputError(f"{name} must be a number above 0, not {value!r}.")


def count(name: str, value: object, low: int = 1) -> int:
    number = within(name, value, low)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    return int(number)


def array(name: str, values: ArrayLike, low: float, high: float = math.inf) -> Floats:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only, in rows of equal length.") from None
    if not numbers.size or not (np.isfinite(numbers) & (numbers >= low) & (numbers <= high)).all():
        raise InputError(f"{name} must hold one or more numbers {_span(low, high)}.")
    return numbers


def _span(low: float, high: float) -> str:
    return f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
