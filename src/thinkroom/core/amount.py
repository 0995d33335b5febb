"""Amounts of tokens (`4k`) or money (`0.50usd`)."""

import math
import re
from typing import Literal

from msgspec import Struct

from thinkroom.core.errors import InputError

Unit = Literal["tokens", "usd"]
_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d{0,15})?|\.\d{1,15})\s*(k|m|usd)?", re.IGNORECASE | re.ASCII)
"""A number and its suffix, as in `4000`, `1.5k` or `.50 usd`."""
_SCALE = {"": 1, "k": 1_000, "m": 1_000_000}


class Amount(Struct, frozen=True):
    """A number of tokens or of dollars."""

    value: float
    unit: Unit = "tokens"

    def __str__(self) -> str:
        return dollars(self.value) if self.unit == "usd" else f"{self.value:,.0f} tokens"


def dollars(value: float) -> str:
    """Write a sum to the cent, or to three significant digits if it is as tiny as the cost of one call."""
    rounded = float(f"{value:.3g}")  # which may have one digit fewer after the point, as 0.09999 has
    digits = 2 if rounded <= 0 or rounded >= 1 else 2 - math.floor(math.log10(rounded))
    return f"${value:,.{digits}f}"


def parse_amount(text: str | float, what: str) -> Amount:
    """Read an amount as a user typed it. `what` names the option in the error for one that cannot be read."""
    if isinstance(text, int | float) and 0 <= text < math.inf:
        return Amount(float(text))
    found = _AMOUNT.fullmatch(str(text).strip().replace("_", ""))
    if not found:
        raise InputError(f"{what} is {text!r}. Give tokens (4000, 4k, 2M) or money (0.50usd).")
    suffix = (found[2] or "").lower()
    if suffix == "usd":
        return Amount(float(found[1]), "usd")
    return Amount(round(float(found[1]) * _SCALE[suffix], 6))


def parse_tokens(text: str | float, what: str) -> int:
    """Read a whole, positive number of tokens. `what` names the option in the error for anything else."""
    amount = parse_amount(text, what)
    if amount.unit != "tokens" or amount.value < 1 or amount.value != int(amount.value):
        raise InputError(f"{what} is {text!r}. Give a whole number of tokens, such as 512 or 4k.")
    return int(amount.value)
