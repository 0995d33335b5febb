"""Figures and names as they appear in sentences and tables."""

import re

from thinkroom.core.amount import dollars
from thinkroom.core.result import Interval
from thinkroom.core.shares import Share

UNKNOWN = "unknown"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text from users and models must not steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def unpriced(text: str) -> str:
    """Without the prices in any model's name."""
    return re.sub(r",price_\w+=\d+(?:\.\d+)?(?:e[+-]\d+)?", "", text)


def points(share: float) -> str:
    return f"{100 * share:.1f} points"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def span(interval: Interval | None, signed: bool = False) -> str:
    """An interval on a share, in points."""
    sign = "+" if signed else ""
    return UNKNOWN if interval is None else f"{100 * interval[0]:{sign}.1f} to {100 * interval[1]:{sign}.1f}"


def with_span(share: Share) -> str:
    return f"{percent(share.value)} ({span(share.interval)})"


def number(value: float | None, digits: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{digits}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def figure(value: float) -> str:
    """Three digits or more, for a value of any size."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def money(usd: float | None) -> str:
    return UNKNOWN if usd is None else dollars(usd)


def cost_in_words(value: float, unit: str) -> str:
    amount = dollars(value) if unit == "usd" else f"{value:,.{1 if unit == 'calls' else 0}f} {unit}"
    return f"{amount} a question"
