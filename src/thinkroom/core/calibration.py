"""How likely an answer is to be right. The run and the forecast both read this one definition."""

import math
from typing import Any, TypeVar

from msgspec import Struct

N = TypeVar("N", bound=Any)
"""A number, or an array with one for each of many answers."""
EVEN_LEAD = 2
"""The lead at which its signal is half way to its limit."""


def signals(lead: N, voters: N, length: N) -> tuple[N, ...]:
    """Return what is known of an answer, apart from whether it is right.

    `lead` is its votes less those of the next answer, `voters` the replies that decided it, and `length` the log of
    their mean output tokens, less the typical one. The last signal lets length count for more where replies agree.
    """
    return lead / voters, lead / (lead + EVEN_LEAD), length, length * lead / voters


class Calibration(Struct, frozen=True):
    """A logistic model, which was fitted to a probe, of the answers that one variant settles."""

    intercept: float
    weights: tuple[float, float, float, float]
    """One for each of the `signals`."""
    lengths: tuple[float, float, float]
    """The lowest, the typical and the highest log length that it was fitted to. It is not trusted beyond them."""
    of_weighing: float = 0.0
    """The weight of the log odds that a weighing gave the answer. Added in version 4 of the plan file."""

    def confidence(self, lead: int, voters: int, mean_tokens: float | None, weighed: float = 0.0) -> float:
        """Return the chance that an answer is right. An unknown length counts as a typical one."""
        lowest, typical, highest = self.lengths
        length = typical if mean_tokens is None else min(highest, max(lowest, math.log1p(mean_tokens)))
        known = signals(float(lead), float(voters), length - typical)
        log_odds = self.intercept + sum(weight * signal for weight, signal in zip(self.weights, known, strict=True))
        return chance_from(log_odds + self.of_weighing * weighed)


def chance_from(log_odds: float) -> float:
    """Return the logistic function of the log odds, in a form that cannot overflow."""
    return (1 + math.tanh(log_odds / 2)) / 2
