"""The candidates that go by scores or mix variants. They are found by a search, where the others are listed."""

from thinkroom.forecast.result import Forecast
from thinkroom.forecast.scored_plays import ScoredPlays
from thinkroom.forecast.weighing_families import MOST_CALLS_ALONE
from thinkroom.forecast.weighing_search import Limits, search_weighings
from thinkroom.planning.candidates import Setup, common_cap
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.strategies import Cascade, Strategy, Weighted

FEWEST_QUESTIONS = 40
"""With fewer, a fold would hold too few questions to tell a good rule from a lucky one."""
MOST_LATE = 0.05
"""The share of answers that --max-seconds lets take longer."""


def weighed_candidates(problem: Problem, measured: Measurements) -> dict[Setup, Forecast]:
    """Return the weighted votes and cascades that earn their place, each with a provisional number for its rule."""
    samples = [variant.scored for variant in measured.variants if variant.scored]
    calls = problem.max_calls // 2 if problem.verifying_models else problem.max_calls  # each sample takes two
    if len(samples) < len(measured.variants) or len(measured.questions) < FEWEST_QUESTIONS or not calls:
        return {}
    deepest = min(calls, MOST_CALLS_ALONE, max(each.depth for each in samples))
    plays = ScoredPlays(samples, deepest, problem.seed)
    limits = Limits(unit=measured.unit, calls=calls, seconds=problem.max_seconds, share_late=MOST_LATE)
    forecasts = search_weighings(plays, limits, problem.seed)
    if problem.precision:  # a score tells which answers to keep, even where it changes none of them
        forecasts += [plays.forecast_fixed((index,), 1) for index, trust in enumerate(plays.trust) if trust.by_score]
    return {
        Setup(
            _strategy(forecast, number).but(cap=common_cap(measured.variants, forecast.team)), forecast.team
        ): forecast
        for number, forecast in enumerate(forecasts, 1)
    }


def _strategy(forecast: Forecast, number: int) -> Strategy:
    assert forecast.weighing
    calls = forecast.weighing.calls
    asks_each_once = calls == len(forecast.team) > 1
    return Cascade(rule=number) if asks_each_once else Weighted(n=calls, rule=number)
