"""Checks on the plain numbers that users hand to the theory. Each raises an InputError that names the argument."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from thinkroom.core.errors import InputError
from thinkroom.forecast.probe import Floats


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number from `low` to `high`."""
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number {_describe_range(low, high)}, not {value!r}.")
    return float(value)


def check_positive(**values: object) -> None:
    """Check that each keyword's value is a finite number above 0."""
    for name, value in values.items():
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise InputError(f"{name} must be a number above 0, not {value!r}.")


def check_integer(name: str, value: object, low: int = 1) -> int:
    """Return `value` as an int, if it is a whole number of at least `low`."""
    number = check_number(name, value, low)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    return int(number)


def check_array(name: str, values: ArrayLike, low: float, high: float = math.inf) -> Floats:
    """Return `values` as an array of any shape, if it holds one or more finite numbers from `low` to `high`."""
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only, in rows of equal length.") from None
    in_range = np.isfinite(numbers) & (numbers >= low) & (numbers <= high)
    if not numbers.size or not in_range.all():
        raise InputError(f"{name} must hold one or more numbers {_describe_range(low, high)}.")
    return numbers


def _describe_range(low: float, high: float) -> str:
    if high < math.inf:
        return f"from {low:g} to {high:g}"
    return f"of at least {low:g}"
