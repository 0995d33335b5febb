"""Choosing among forecasts without being fooled by the luckiest. Each is known by a key of the caller's own.

See "The choice" in docs/forecasting.md.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from thinkroom.core.amount import Amount
from thinkroom.core.plan import CostUnit
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.posterior import EPSILON, TINY
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.result import Forecast, ProbedVariant
from thinkroom.forecast.vote_forecaster import SMALL_VOTE

K = TypeVar("K")
RESAMPLES = 200
"""Enough for the mean of a bootstrap, which needs far fewer than its tails do."""
ROUNDING = 1e-9
"""A cost that passes the budget by this share does so only by the rounding of floats."""
OVERSPEND = 0.02
"""The expected share by which a pick may pass the budget. A cost known to within 5% then needs no margin."""
FEWEST_TO_SHRINK = 3
"""Shrinking towards a common mean lowers the error only from three estimates up (Stein)."""


def within_budget(forecasts: Mapping[K, Forecast], budget: Amount | None) -> dict[K, Forecast]:
    """Return the forecasts whose mean cost fits the budget."""
    if budget is None:
        return dict(forecasts)
    limit = budget.value * (1 + ROUNDING)
    return {key: forecast for key, forecast in forecasts.items() if forecast.cost.in_unit(budget.unit) <= limit}


def safely_within_budget(forecasts: Mapping[K, Forecast], budget: Amount | None) -> dict[K, Forecast]:
    """Return those that fit the budget, and whose cost is known well enough that they should not pass it by much."""
    fitting = within_budget(forecasts, budget)
    if budget is None:
        return fitting
    allowed = OVERSPEND * budget.value
    return {key: forecast for key, forecast in fitting.items() if _expected_excess(forecast, budget) <= allowed}


def _expected_excess(forecast: Forecast, budget: Amount) -> float:
    """Return the mean amount by which the true cost passes the budget, if it is normal around the forecast."""
    cost = forecast.cost.in_unit(budget.unit)
    error = cost * forecast.cost_error
    if not error:
        return 0.0
    room = (budget.value - cost) / error
    normal = NormalDist()
    return error * (normal.pdf(room) - room * normal.cdf(-room))


def most_accurate(forecasts: Mapping[K, Forecast], unit: CostUnit) -> K:
    """Return the key of the most accurate forecast, and of equals the cheapest."""
    return min(forecasts, key=lambda key: (-forecasts[key].accuracy, forecasts[key].cost.in_unit(unit)))


def near_best(
    forecasts: Mapping[K, Forecast], tolerance: float, measure: Callable[[Forecast], float]
) -> dict[K, Forecast]:
    """Return the forecasts within `tolerance` points of the best by a measure."""
    floor = max(map(measure, forecasts.values()), default=0.0) - tolerance / 100 - EPSILON
    return {key: forecast for key, forecast in forecasts.items() if measure(forecast) >= floor}


def cheapest(forecasts: Mapping[K, Forecast], unit: CostUnit) -> K | None:
    """Return the key of the cheapest forecast, and of equals the most accurate, or None if there are none."""
    return min(forecasts, key=lambda key: (forecasts[key].cost.in_unit(unit), -forecasts[key].accuracy), default=None)


def cheapest_near_best(forecasts: Mapping[K, Forecast], tolerance: float, unit: CostUnit) -> K | None:
    """Return the key of the cheapest forecast within `tolerance` points of the most accurate."""
    return cheapest(near_best(forecasts, tolerance, lambda forecast: forecast.accuracy), unit)


def knee(forecasts: Mapping[K, Forecast], top: Forecast, unit: CostUnit) -> K | None:
    """Return the key of the forecast that stands highest above the straight line from the cheapest to the top."""
    start = cheapest(forecasts, unit)
    if start is None or forecasts[start].cost.in_unit(unit) >= top.cost.in_unit(unit):
        return None
    low = forecasts[start]
    slope = (top.accuracy - low.accuracy) / (top.cost.in_unit(unit) - low.cost.in_unit(unit))
    heights = {
        key: each.accuracy - low.accuracy - slope * (each.cost.in_unit(unit) - low.cost.in_unit(unit))
        for key, each in forecasts.items()
        if each.cost.in_unit(unit) < top.cost.in_unit(unit)
    }
    return max(heights, key=lambda key: heights[key])


def best_step(forecasts: Mapping[K, Forecast], start: Forecast, unit: CostUnit) -> K | None:
    """Return the key of the forecast that adds the most accuracy to `start` for what it adds to the cost."""

    def rate(key: K) -> float:
        added = forecasts[key].cost.in_unit(unit) - start.cost.in_unit(unit)
        return (forecasts[key].accuracy - start.accuracy) / max(added, TINY)

    return max(forecasts, key=rate, default=None)


def frontier(forecasts: Mapping[K, Forecast], unit: CostUnit) -> set[K]:
    """Return the keys of the forecasts that nothing cheaper matches."""
    kept = set()
    best_so_far = -1.0
    for key in sorted(forecasts, key=lambda key: (forecasts[key].cost.in_unit(unit), -forecasts[key].accuracy)):
        if forecasts[key].accuracy > best_so_far:
            kept.add(key)
            best_so_far = forecasts[key].accuracy
    return kept


def shrink_variants(forecasts: Mapping[K, Forecast], variants: Sequence[ProbedVariant]) -> dict[K, Forecast]:
    """Pull the variants' accuracies towards their mean, by the part of their spread that chance explains.

    This is the James-Stein estimator. The spread is taken between their votes, since it is votes that compete.
    """
    if len(variants) < FEWEST_TO_SHRINK or len(variants[0].probe) < 2:
        return dict(forecasts)
    right = np.array([_right_by_small_vote(variant) for variant in variants])
    gaps = right - right.mean(0)  # variants by questions
    mean_gaps = gaps.mean(1)
    noise = gaps.var(1, ddof=1).sum() / (len(variants) - 1) / right.shape[1]
    shrinkage = min(1.0, (len(variants) - 2) * noise / ((mean_gaps**2).sum() + TINY))
    pulls = -mean_gaps * shrinkage

    def shrunk(forecast: Forecast) -> Forecast:
        pull = np.average(pulls[list(forecast.team)], weights=forecast.shares or None)
        return replace(forecast, accuracy=float(np.clip(forecast.accuracy + pull, 0, 1)))

    return {key: shrunk(forecast) for key, forecast in forecasts.items()}


def _right_by_small_vote(variant: ProbedVariant) -> Floats:
    """Return each question's accuracy by a small vote, or by one call where a single sample shows nothing of votes."""
    calls = min(variant.votes.calls, SMALL_VOTE) if variant.probe.common_samples > 1 else 1
    return variant.votes.vote(StopRule.at_lead(calls, None), None).right


def optimism(right: Floats, accuracies: Sequence[float], seed: int) -> float:
    """Return how much the accuracy of the best of some rivals flatters it, by Efron's bootstrap over questions.

    `right` is rivals by questions.
    """
    questions = right.shape[1]
    weights = np.random.default_rng(seed).multinomial(questions, np.full(questions, 1 / questions), RESAMPLES)
    luck = (weights / questions) @ right.T - right.mean(1)  # resamples by rivals
    winners = (luck + np.array(accuracies)).argmax(1)
    winners_luck = luck[np.arange(RESAMPLES), winners] - luck.mean(1)
    return max(0.0, float(winners_luck.mean()))
