"""A strategy on given models, with its forecast and its cost."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from thinkroom.core.price import Rates
from thinkroom.core.spec import Spec
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.votes import Votes


@dataclass(frozen=True)
class Cost:
    """Means per question; NaN is unknown."""

    calls: float = 0.0
    tokens: float = 0.0
    usd: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.calls + other.calls, self.tokens + other.tokens, self.usd + other.usd)

    def in_unit(self, unit: str) -> float:
        return float(getattr(self, unit))


@dataclass(frozen=True)
class Arm:
    """One probed model."""

    votes: Votes
    prompt: Floats
    """Each question's input tokens; zeros where the plan counts output alone."""
    rates: Rates | None = None
    cap: int | None = None
    """The cap under which the probe ran."""
    lengths_known: bool = True
    forced: float = 0.0
    """The share of samples that took a second call to force an answer."""

    def cost(self, calls: Floats, output: Floats, reading: Floats | float = 0.0) -> Cost:
        """Per question: the calls, what they write, and what they read besides the question."""
        read, wrote = float(np.mean(calls * self.prompt + reading)), float(output.mean())
        made = float(calls.mean()) * (1 + self.forced)
        if not self.lengths_known:
            return Cost(made, math.nan, math.nan)
        usd = (read * self.rates.input + wrote * self.rates.output) / 1e6 if self.rates else math.nan
        return Cost(made, read + wrote, usd)


@dataclass(frozen=True)
class Option:
    spec: Spec
    arms: tuple[int, ...]
    accuracy: float
    right: Floats
    """Unpooled accuracy by question, whose spread shows how much another set of questions could differ."""
    cost: Cost
    rounds: float
    basis: Literal["probe", "pooled", "revisions", "theory"]
    doubt: float = 0.0
    """The standard error that comes from forecasting past what was sampled."""
    rule: StopRule | None = None
    price: float = 0.0
    """The price of accuracy at which `rule` was fitted."""
    shares: tuple[float, ...] = ()
    """The part of the answers that each arm gives, where those are not equal."""
