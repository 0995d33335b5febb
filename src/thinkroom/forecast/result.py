"""What every forecaster takes, and what it returns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thinkroom.core.plan import Basis, CostUnit, Cut
from thinkroom.core.price import Rates
from thinkroom.core.waiting import Waiting
from thinkroom.core.weighing import Weighing
from thinkroom.forecast.calibration import Calibrated
from thinkroom.forecast.durations import Durations
from thinkroom.forecast.episodes import Episodes, VoteEpisodes
from thinkroom.forecast.model_error import NO_ERROR, ModelError
from thinkroom.forecast.part_votes import PartVoteForecaster
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats, Probe
from thinkroom.forecast.scored_samples import ScoredSamples
from thinkroom.forecast.vote_forecaster import Played, VoteForecaster

Team = tuple[int, ...]
"""The variants that a strategy runs on, by their places in the plan."""


@dataclass(frozen=True)
class Cost:
    """Means per question; NaN is unknown."""

    calls: float = 0.0
    tokens: float = 0.0
    usd: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.calls + other.calls, self.tokens + other.tokens, self.usd + other.usd)

    def in_unit(self, unit: CostUnit) -> float:
        """Return the cost in calls, tokens or dollars."""
        return float(getattr(self, unit))


@dataclass(frozen=True)
class ProbedVariant:
    """What the probe showed of one variant."""

    votes: VoteForecaster
    prompt_tokens: Floats
    """Each question's input tokens; zeros where the plan counts output alone."""
    rates: Rates | None = None
    cap: int | None = None
    """The cap under which the probe ran."""
    lengths_known: bool = True
    forced: float = 0.0
    """The share of samples that took a second call to force an answer."""
    seconds: Floats | None = None
    """How long each sample took, questions by samples, with NaN where that is unknown."""
    place: int = 0
    """Its place in the plan, which gives its episodes draws of their own."""
    recorded_usd: Floats | None = None
    """What a call of each question cost by its file, where there are no rates."""
    scored: ScoredSamples | None = None
    """Set where a candidate could go by scores, or weigh this variant against others."""

    @cached_property
    def episodes(self) -> VoteEpisodes:
        """The source of its votes' episodes."""
        seconds = np.full(self.probe.tokens.shape, np.nan) if self.seconds is None else self.seconds
        return VoteEpisodes(self.votes, Durations(self.probe, seconds), (self.votes.seed, self.place))

    @property
    def probe(self) -> Probe:
        """Its graded samples."""
        return self.votes.probe

    @property
    def has_parts(self) -> bool:
        """Whether its answers have fields or scores, so that only whole runs can show what reading does to them."""
        return isinstance(self.votes, PartVoteForecaster)

    def call_cost(self, cap: int | None = None) -> Cost:
        """Return the mean cost of one call under a cap."""
        return self.cost(np.ones(len(self.probe)), self.probe.cost(cap))

    def cost(self, calls: Floats, output: Floats, reading: Floats | float = 0.0) -> Cost:
        """Return the mean cost from each question's calls, what they write, and what they read besides the question."""
        made = float(calls.mean()) * (1 + self.forced)
        usd = self._usd_as_recorded(calls, calls * self.prompt_tokens + reading + output)
        if not self.lengths_known:
            return Cost(made, math.nan, usd)
        read = float(np.mean(calls * self.prompt_tokens + reading))
        written = float(output.mean())
        if self.rates:
            usd = (read * self.rates.input + written * self.rates.output) / 1e6
        return Cost(made, read + written, usd)

    def _usd_as_recorded(self, calls: Floats, tokens: Floats) -> float:
        """Return the mean dollars by the file's costs. More tokens add in proportion, and a cap saves nothing."""
        if self.recorded_usd is None:
            return math.nan
        calls_worth = tokens / (self.prompt_tokens + self.probe.cost() + TINY) if self.lengths_known else calls
        return float(np.mean(self.recorded_usd * np.maximum(calls, calls_worth)))


@dataclass(frozen=True)
class Forecast:
    """How one strategy is expected to do on one team."""

    team: Team
    accuracy: float
    right: Floats
    """The accuracy on each probe question, unpooled. Its spread shows how much other questions could differ."""
    cost: Cost
    rounds: float
    """The mean number of calls that must wait for one another."""
    basis: Basis
    model_error: ModelError = NO_ERROR
    reach: float = 1.0
    """For a vote, the size of the fixed one that settles doubtful questions as often."""
    unsupported: float | None = None
    """For a vote, the part of its accuracy that could be taken away, and the probe would have nothing against it."""
    played: Played | None = None
    """For a vote, how it did on the probe's real samples."""
    outcomes: float | None = None
    """Where only some questions have labels, how many random labels its accuracy is worth."""
    cost_error: float = 0.0
    """The standard error of the mean cost, as a share of it."""
    shares: tuple[float, ...] = ()
    """The share of questions that each member of the team settles, where they do not work together."""
    weighing: Weighing | None = None
    reaching: tuple[float, ...] = ()
    """The share of questions that get to each call. This and the next two are for strategies that go by scores."""
    sampled_calls: int | None = None
    """The most calls that the probe's samples allow it."""
    episodes: Episodes | None = None
    """They are let go once it has been assessed."""
    seconds: Waiting | None = None
    """None where the durations are unknown. This and the rest are set only once it has been assessed."""
    share_late: float = 0.0
    """The share of its answers that would pass the plan's limit on waiting by a wide margin."""
    calibrated: Calibrated | None = None
    cut: Cut | None = None
    """Its threshold for the plan's precision, if the plan has one."""

    @property
    def graded_questions(self) -> float:
        """How many questions its accuracy in effect rests on."""
        return self.outcomes or len(self.right)
