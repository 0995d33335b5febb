"""Searching teams and thresholds for the best weighing at each cost. See "Searching the weighings" in the docs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thinkroom.core.plan import CostUnit
from thinkroom.core.weighing import NEVER, Coefficients
from thinkroom.forecast.course import Course
from thinkroom.forecast.folds import Folds, Winners
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.result import Forecast, Team
from thinkroom.forecast.scored_plays import ScoredPlays
from thinkroom.forecast.scored_samples import CALLS, TOKENS, USD
from thinkroom.forecast.weighing_families import Family, families, rules_for

BUDGET_STEP = 1.07
"""The ratio between neighbouring costs at which the best rule is looked for."""
MOST_BUDGETS = 120
_ENTRY = {"calls": CALLS, "tokens": TOKENS, "usd": USD}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a rule must keep."""

    unit: CostUnit
    calls: int
    seconds: float | None
    share_late: float
    """Of its answers, the most that may take longer than those seconds."""


class _Tried(NamedTuple):
    """Every rule of one family that keeps the limits."""

    family: Family
    coefficients: Coefficients
    rules: list[tuple[Team, Floats]]
    sums: Floats
    """Their smoothed credit, rules by blocks."""
    costs: Floats


def search_weighings(plays: ScoredPlays, limits: Limits, seed: int) -> list[Forecast]:
    """Return the weighings that beat every simpler one of no higher cost on held-out questions, without their luck."""
    entry = _ENTRY[limits.unit]
    costs = [samples.mean(samples.bill[entry]) for samples in plays.variants]
    folds = Folds(plays.questions, plays.plays, seed)
    tried = [_try(plays, family, folds, limits) for family in families(plays, costs, limits.calls)]
    tried = [each for each in tried if each.rules]
    if not tried:
        return []
    budgets = _budgets(np.concatenate([costs, *(each.costs for each in tried)]))

    one_call = folds.sums(np.array([plays.single_credit(index) for index in range(len(costs))]))
    singles = folds.winners(one_call, np.array(costs), budgets)

    found: list[Forecast] = []
    to_beat = singles.accuracy - singles.luck
    for each in tried:
        winners = folds.winners(each.sums, each.costs, budgets)
        held_out = winners.accuracy - winners.luck
        # The best single call keeps its luck in its forecast. A cascade stands in for that call, so it keeps as much.
        shared_luck = float(singles.luck[-1]) if each.family.is_cascade else 0.0
        found += _forecasts(plays, each, winners, np.flatnonzero(held_out > to_beat), shared_luck)
        to_beat = np.maximum(to_beat, held_out)
    return found


def _try(plays: ScoredPlays, family: Family, folds: Folds, limits: Limits) -> _Tried:
    coefficients = plays.fit(family.teams)
    rules, sums, costs = [], [], []
    for team, calls in family.teams:
        course = plays.weighed(team, calls, coefficients)
        enough = rules_for(course, family.is_cascade)
        last = course.last_calls(enough)
        kept = last.max(1) >= max(1, len(team) - 1)  # else it never needs all of its team, or a second call
        if limits.seconds:
            kept &= _share_slower(course, enough, last, limits.seconds) <= limits.share_late
        rules += [(team, rule) for rule in enough[kept]]
        sums.append(folds.sums(course.at(course.smoothed, last[kept])))
        costs.append(course.at(course.bill[_ENTRY[limits.unit]], last[kept]).mean(1))
    return _Tried(family, coefficients, rules, np.vstack(sums), np.concatenate(costs))


def _share_slower(course: Course, enough: Floats, last: Ints, seconds: float) -> Floats:
    """Return the share of each rule's timed answers that takes longer than this."""
    waited = np.array([course.at(course.waiting(rule < NEVER), own) for rule, own in zip(enough, last, strict=True)])
    return np.asarray((waited > seconds).sum(1) / np.maximum(1, (~np.isnan(waited)).sum(1)))


def _budgets(costs: Floats) -> Floats:
    """Return rising costs that span these. A model may be free, so they start at 0."""
    paid = costs[costs > 0]
    if not len(paid):
        return np.zeros(1)
    steps = int(np.log(paid.max() / paid.min()) / np.log(BUDGET_STEP)) + 2
    return np.append(0.0, np.geomspace(paid.min(), paid.max(), min(steps, MOST_BUDGETS)))


def _forecasts(
    plays: ScoredPlays, tried: _Tried, winners: Winners, budgets: Ints, shared_luck: float
) -> Iterator[Forecast]:
    """Forecast the winner at each of these budgets, once each."""
    most_calls = dict(tried.family.teams)
    course_of = lru_cache(1)(lambda team: plays.weighed(team, most_calls[team], tried.coefficients))
    _, first_wins = np.unique(winners.rule[budgets], return_index=True)
    for budget in budgets[first_wins]:
        team, padded = tried.rules[winners.rule[budget]]
        enough = [*padded[padded > 0].tolist(), 0.0]
        forecast = plays.forecast_weighing(course_of(team), tried.coefficients, enough)
        luck = max(0.0, float(winners.luck[budget]) - shared_luck)
        yield replace(forecast, accuracy=max(0.0, forecast.accuracy - luck))
