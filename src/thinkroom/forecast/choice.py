"""Choosing among forecasts without being fooled by the luckiest. Each is known by a key of the caller's own.

See "The choice" in docs/forecasting.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from thinkroom.core.amount import Amount
from thinkroom.core.plan import CostUnit
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.posterior import EPSILON, TINY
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


def cheapest_near_best(forecasts: Mapping[K, Forecast], tolerance: float, unit: CostUnit) -> K | None:
    """Return the key of the cheapest forecast within `tolerance` points of the best, or None if there are none."""
    if not forecasts:
        return None
    floor = max(forecast.accuracy for forecast in forecasts.values()) - tolerance / 100 - EPSILON
    good_enough = [key for key, forecast in forecasts.items() if forecast.accuracy >= floor]
    return min(good_enough, key=lambda key: (forecasts[key].cost.in_unit(unit), -forecasts[key].accuracy))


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
    votes = [variant.votes for variant in variants]
    right = np.array([vote.vote(StopRule.at_lead(min(vote.calls, SMALL_VOTE), None), None).right for vote in votes])
    gaps = right - right.mean(0)  # variants by questions
    mean_gaps = gaps.mean(1)
    noise = gaps.var(1, ddof=1).sum() / (len(variants) - 1) / right.shape[1]
    shrinkage = min(1.0, (len(variants) - 2) * noise / ((mean_gaps**2).sum() + TINY))
    pulls = -mean_gaps * shrinkage

    def shrunk(forecast: Forecast) -> Forecast:
        pull = np.average(pulls[list(forecast.team)], weights=forecast.shares or None)
        return replace(forecast, accuracy=float(np.clip(forecast.accuracy + pull, 0, 1)))

    return {key: shrunk(forecast) for key, forecast in forecasts.items()}


def optimism(rivals: Sequence[Forecast], seed: int) -> float:
    """Return how much the forecast of the best of these flatters it, by Efron's bootstrap over questions."""
    right = np.array([rival.right for rival in rivals])
    questions = right.shape[1]
    weights = np.random.default_rng(seed).multinomial(questions, np.full(questions, 1 / questions), RESAMPLES)
    luck = (weights / questions) @ right.T - right.mean(1)  # resamples by rivals
    winners = (luck + [rival.accuracy for rival in rivals]).argmax(1)
    winners_luck = luck[np.arange(RESAMPLES), winners] - luck.mean(1)
    return max(0.0, float(winners_luck.mean()))
