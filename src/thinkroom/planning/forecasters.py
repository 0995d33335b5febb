"""Each strategy's forecaster. A new strategy registers its own here, for its class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.part_reading import by_trial_alone
from thinkroom.forecast.reading import forecast_debate, forecast_refine, forecast_verify
from thinkroom.forecast.reading_setup import Reading, ReadingSetup
from thinkroom.forecast.result import Forecast, ProbedVariant, Team
from thinkroom.forecast.scored_plays import ScoredPlays
from thinkroom.forecast.voting import forecast_cascade, forecast_vote
from thinkroom.strategies import Best, Cascade, Debate, Refine, Single, Strategy, Verify, Weighted
from thinkroom.strategies.reading import ReadingStrategy
from thinkroom.strategies.vote import PlainVote


@dataclass(frozen=True, kw_only=True)
class Given:
    """What a forecaster has to go by."""

    variants: Sequence[ProbedVariant]
    team: Team
    table: StopRule | None
    reading: Reading
    window: int | None
    seed: int

    def for_reading(self, strategy: ReadingStrategy) -> ReadingSetup:
        """Return the same, as the forecasts of reading take it."""
        return ReadingSetup(self.variants, self.team, self.reading, strategy.cap, strategy.m, self.window, self.seed)

    def scored_plays(self, strategy: Best | Weighted) -> ScoredPlays:
        """Return the samples under a strategy's cap, ready to be played."""
        samples = [variant.scored.within(strategy.cap) for variant in self.variants if variant.scored]
        return ScoredPlays(samples, strategy.n, self.seed)

    def with_parts(self, simulated: Forecast, strategy: ReadingStrategy) -> Forecast:
        """Return a forecast of reading, which goes by its trial alone where answers have fields or scores."""
        if not self.variants[0].has_parts:
            return simulated
        return by_trial_alone(simulated, self.for_reading(strategy), strategy.agents, strategy.passes)


@singledispatch
def forecast_strategy(strategy: Strategy, given: Given) -> Forecast:
    """Forecast a strategy, by the function that is registered below for its class."""
    raise NotImplementedError(f"{strategy.name} has no forecaster")


@forecast_strategy.register
def _vote(strategy: PlainVote, given: Given) -> Forecast:
    return forecast_vote(given.variants, given.team[0], given.table or strategy.own_rule, strategy.cap)


@forecast_strategy.register
def _cascade(strategy: Cascade, given: Given) -> Forecast:
    return forecast_cascade(given.variants, given.team, strategy.n, strategy.last, strategy.cap)


@forecast_strategy.register
def _best(strategy: Best, given: Given) -> Forecast:
    enough = strategy.enough / 100 if strategy.enough else None
    return given.scored_plays(strategy).forecast_best(given.team[0], strategy.n, enough)


@forecast_strategy.register
def _weighted(strategy: Weighted, given: Given) -> Forecast:
    return given.scored_plays(strategy).forecast_fixed(given.team, strategy.n)


@forecast_strategy.register
def _debate(strategy: Debate, given: Given) -> Forecast:
    return given.with_parts(forecast_debate(given.for_reading(strategy), strategy.n, strategy.rounds), strategy)


@forecast_strategy.register
def _refine(strategy: Refine, given: Given) -> Forecast:
    if strategy.rounds == 1:  # the draft alone
        return _vote(Single(cap=strategy.cap), given)
    return given.with_parts(forecast_refine(given.for_reading(strategy), strategy.rounds), strategy)


@forecast_strategy.register
def _verify(strategy: Verify, given: Given) -> Forecast:
    return given.with_parts(forecast_verify(given.for_reading(strategy)), strategy)
