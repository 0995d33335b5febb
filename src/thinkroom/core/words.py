"""Figures and names as they appear in sentences and tables."""

import re

from thinkroom.core.amount import dollars
from thinkroom.core.result import Interval
from thinkroom.core.shares import Share
from thinkroom.core.waiting import Waiting

UNKNOWN = "unknown"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters other than tab and newline, marks that reverse the direction of text, and lone surrogates."""
_PRICE_SETTING = re.compile(r",price_\w+=\d+(?:\.\d+)?(?:e[+-]\d+)?")
"""A setting such as `,price_in=0.25` in a model's name."""


def printable(text: str) -> str:
    """Return the text with its control characters escaped, so that users and models cannot steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def well_formed(text: str) -> str:
    """Return the text as UTF-8 can hold it: half of a surrogate pair becomes the replacement character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def unpriced(text: str) -> str:
    """Return the text without the prices in any model's name."""
    return _PRICE_SETTING.sub("", text)


def points(share: float) -> str:
    """Write a difference of shares: 0.042 is `4.2 points`."""
    return f"{100 * share:.1f} points"


def percent(share: float | None) -> str:
    """Write a share: 0.875 is `87.5%`."""
    return UNKNOWN if share is None else f"{share:.1%}"


def achieved(share: float, measure: str, digits: int = 1) -> str:
    """Write a result by its measure: `87.5% right`, `87.5% agreement`, or `a mean score of 87.5%`."""
    if measure == "agreement":
        return f"{share:.{digits}%} agreement"
    return f"a mean score of {share:.{digits}%}" if measure == "score" else f"{share:.{digits}%} right"


def span(interval: Interval | None, signed: bool = False) -> str:
    """Write an interval on a share in points: `81.0 to 92.5`, or `-1.0 to +2.5` if `signed`."""
    if interval is None:
        return UNKNOWN
    sign = "+" if signed else ""
    low, high = interval
    return f"{100 * low:{sign}z.1f} to {100 * high:{sign}z.1f}"


def with_span(share: Share) -> str:
    """Write a share with its interval: `87.5% (81.0 to 92.5)`."""
    return f"{percent(share.value)} ({span(share.interval)})"


def number(value: float | None, digits: int = 0) -> str:
    """Write a number with separators of thousands, and so many digits after the point."""
    return UNKNOWN if value is None else f"{value:,.{digits}f}"


def counted(count: int, noun: str) -> str:
    """Write `1 question` or `2 questions`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def figure(value: float) -> str:
    """Write a value of any size with three digits or more."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def money(usd: float | None) -> str:
    """Write a sum of dollars that may be unknown."""
    return UNKNOWN if usd is None else dollars(usd)


def cost_in_words(value: float, unit: str) -> str:
    """Write a mean cost in `usd`, `tokens` or `calls`: `644 tokens a question`."""
    if unit == "usd":
        return f"{dollars(value)} a question"
    digits = 1 if unit == "calls" else 0
    return f"{number(value, digits)} {unit} a question"


def per_thousand(value: float, unit: str) -> str:
    """Write what 1,000 questions cost, from the mean cost of one: `$0.06`, or `625,000 tokens`."""
    rounded = float(f"{1000 * value:.3g}")
    return dollars(1000 * value) if unit == "usd" else f"{rounded:,.0f} {unit}"


def duration(seconds: float) -> str:
    """Write a time with two digits or more: `0.85 s`, `12 s`."""
    if seconds < 0.01:
        return "under 0.01 s"
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def waiting_in_words(waiting: Waiting) -> str:
    """Write how long answers take: `1.2 s (95% within 2.5 s)`."""
    typical, slow = duration(waiting.p50), duration(waiting.p95)
    return typical if typical == slow else f"{typical} (95% within {slow})"


def times(count: int) -> str:
    """Write `once`, `twice` or `3 times`."""
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def chance_in_words(chance: float) -> str:
    """Write a chance to the percent, but never as a certainty."""
    if chance > 0.99:
        return "over 99%"
    return "under 1%" if chance < 0.01 else f"{chance:.0%}"
