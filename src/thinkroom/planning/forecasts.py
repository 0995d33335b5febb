"""The second step of a plan: the forecast of every candidate. It makes no call."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from thinkroom.forecast import choice
from thinkroom.forecast.reading_setup import Reading
from thinkroom.forecast.result import Forecast
from thinkroom.forecast.tables import PRICE_STEP, PRICES
from thinkroom.planning.assessment import assess_each
from thinkroom.planning.candidates import (
    CAPS_WITH_TABLES,
    Setup,
    cascades,
    fitted_votes,
    needs_own_probe,
    plain_votes,
    single_calls,
    small_votes,
    votes_in_few_rounds,
)
from thinkroom.planning.caps import caps_to_try
from thinkroom.planning.forecasters import Given, forecast_strategy
from thinkroom.planning.goals import best_for, safely_in_time, within_limits
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.revisions import ReadingKind
from thinkroom.planning.weighings import weighed_candidates

Forecasts = dict[Setup, Forecast]
Report = Callable[[int, int], None]
"""It is told the steps that are done, and the steps in all."""
FINER_PRICES = PRICE_STEP ** np.linspace(1.5, -1.5, 25)
"""Around the price of the table that looks best, more are fitted at these multiples, to meet a budget closely."""


def forecast_candidates(problem: Problem, measured: Measurements, report: Report) -> Forecasts:
    """Return the forecasts of the user's candidates, in their order, or else of our own, the cheapest first."""
    steps = len(measured.variants) + 2  # the votes of each variant, then the teams, then waiting and confidence
    report(0, steps)
    listed = _listed(problem, measured, lambda done: report(done, steps))
    for variant in measured.variants:
        variant.votes.forget_counts()  # episodes have counts of their own
    report(steps - 1, steps)
    assessed = assess_each(problem, measured, listed)
    report(steps, steps)
    return assessed


def _listed(problem: Problem, measured: Measurements, report: Callable[[int], None]) -> Forecasts:
    ready = [setup for setup in measured.setups if _was_measured(problem, measured, setup)]
    if not measured.lists_votes and not problem.strategies and not problem.window and problem.inputs.are_recorded:
        ready = []  # they would be debates by theory alone, on top of votes that are a guess
    forecasts = forecast_each(problem, measured, ready)
    if problem.strategies:
        return forecasts
    if not measured.has_right_sample:  # there is nothing to weigh, so only what was measured is listed
        return forecast_each(problem, measured, single_calls(measured.variants))
    forecasts = _votes_and_cascades(problem, measured, report) | forecasts
    cheapest_first = sorted(forecasts, key=lambda setup: forecasts[setup].cost.in_unit(measured.unit))
    return _with_numbered_rules({setup: forecasts[setup] for setup in cheapest_first})


def forecast_each(problem: Problem, measured: Measurements, setups: Iterable[Setup]) -> Forecasts:
    """Return these candidates' forecasts, without the luck of their variants."""
    setups = list(setups)
    by_cap = sorted(setups, key=lambda setup: setup.strategy.cap or 0)  # each cap's votes are then counted once
    found = {setup: forecast_one(problem, measured, setup, problem.window) for setup in by_cap}
    return _without_luck(measured, {setup: found[setup] for setup in setups})


def _without_luck(measured: Measurements, forecasts: Forecasts) -> Forecasts:
    """Shrink the variants towards one another, and take off what they owe to having outlasted the dropped ones.

    Where some grades were guessed, the labels first correct each forecast.
    """
    if correction := measured.correction:
        forecasts = {setup: correction.corrected(each, measured.variants) for setup, each in forecasts.items()}
    shrunk = choice.shrink_variants(forecasts, measured.variants)
    luck = measured.luck_of_survivors
    return {setup: replace(forecast, accuracy=max(0.0, forecast.accuracy - luck)) for setup, forecast in shrunk.items()}


def forecast_one(problem: Problem, measured: Measurements, setup: Setup, window: int | None) -> Forecast:
    """Return one candidate's forecast under a window."""
    variants, strategy = measured.samples_for(setup.strategy)
    measured_reading = measured.readings.get(ReadingKind.of(setup))
    given = Given(
        variants=variants,
        team=setup.team,
        table=setup.table,
        reading=measured_reading.reading if measured_reading else Reading(),
        window=window,
        seed=problem.seed,
    )
    return _with_forcing_rounds(forecast_strategy(strategy, given), variants[setup.team[0]].forced)


def _was_measured(problem: Problem, measured: Measurements, setup: Setup) -> bool:
    """Say whether a candidate can be forecast, as it cannot if the limit on spending stopped its own probe."""
    strategy = setup.strategy
    return not needs_own_probe(problem, setup) or (strategy.cap, strategy.finish) in measured.own_probes


def _with_forcing_rounds(forecast: Forecast, forced: float) -> Forecast:
    """Add a round after each in which some reply needs its answer forced. `forced` is the share of replies that do."""
    replies = forecast.cost.calls / (1 + forced)  # the calls include those that force
    replies_a_round = replies / forecast.rounds
    chance_of_forcing = 1 - (1 - forced) ** replies_a_round
    return replace(forecast, rounds=forecast.rounds * (1 + chance_of_forcing))


def _votes_and_cascades(problem: Problem, measured: Measurements, report: Callable[[int], None]) -> Forecasts:
    """Return single calls and votes at several caps, and cascades. Of the fitted rules, only the best are kept."""
    forecasts, prices = _coarse_grid(problem, measured, report)
    forecasts |= _without_luck(measured, weighed_candidates(problem, measured))
    forecasts = _timed_if_needed(problem, measured, forecasts)
    forecasts |= _timed_if_needed(problem, measured, _finer_tables(problem, measured, forecasts, prices))
    quick_enough = safely_in_time(problem, forecasts)
    useful = choice.frontier(forecasts, measured.unit) | choice.frontier(quick_enough, measured.unit)
    if problem.precision:  # a weighing may add no accuracy, and yet tell best which answers to keep
        useful |= {setup for setup in forecasts if setup.strategy.needs_weighing}
    return {setup: forecast for setup, forecast in forecasts.items() if not _is_fitted(setup) or setup in useful}


def _is_fitted(setup: Setup) -> bool:
    return setup.table is not None or setup.strategy.needs_weighing


def _timed_if_needed(problem: Problem, measured: Measurements, forecasts: Forecasts) -> Forecasts:
    """Assess candidates before most are thrown away only where their waiting decides which those are."""
    return assess_each(problem, measured, forecasts) if problem.max_seconds else forecasts


def _coarse_grid(
    problem: Problem, measured: Measurements, report: Callable[[int], None]
) -> tuple[Forecasts, dict[Setup, float]]:
    """Return the forecasts, and the price of accuracy at which each table was fitted."""
    forecasts: Forecasts = {}
    prices: dict[Setup, float] = {}

    def add(setups: Iterable[Setup]) -> None:
        forecasts.update((setup, forecast_one(problem, measured, setup, problem.window)) for setup in setups)

    max_calls = problem.max_calls if measured.lists_votes else 1
    for index, variant in enumerate(measured.variants):
        for rank, cap in enumerate(caps_to_try(variant, measured.model(index))):
            add(plain_votes(index, cap, max_calls, at_probes_cap=rank == 0))
            if rank < CAPS_WITH_TABLES and max_calls > 1:
                fitted = fitted_votes(variant, index, cap, measured.unit, PRICES)
                prices |= fitted
                add(fitted)
                if problem.target:
                    add(small_votes(index, cap, max_calls))
                if problem.max_seconds:
                    add(votes_in_few_rounds(index, cap, max_calls))
        report(index + 1)
    add(cascades(measured.variants, max_calls, measured.unit))
    return _without_luck(measured, forecasts), prices


def _finer_tables(problem: Problem, measured: Measurements, coarse: Forecasts, prices: dict[Setup, float]) -> Forecasts:
    """Return more tables near the one that the decision would favour, so that it has finer steps to choose among."""
    likeliest = best_for(problem, within_limits(problem, {setup: coarse[setup] for setup in prices}), measured.unit)
    if likeliest is None:
        return {}
    (index,) = likeliest.team
    near = prices[likeliest] * FINER_PRICES
    finer = fitted_votes(measured.variants[index], index, likeliest.strategy.cap, measured.unit, near)
    return forecast_each(problem, measured, finer)


def _with_numbered_rules(forecasts: Forecasts) -> Forecasts:
    """Give each stopping table and each weighing a number, by which a spec can name it."""
    numbered = {}
    rules = 0
    for setup, forecast in forecasts.items():
        if _is_fitted(setup):
            rules += 1
            setup = replace(setup, strategy=setup.strategy.but(rule=rules))
        numbered[setup] = forecast
    return numbered
