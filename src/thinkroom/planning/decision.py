"""The third step of a plan: which candidate to recommend."""

from dataclasses import dataclass

from thinkroom.forecast import choice
from thinkroom.forecast.result import Forecast
from thinkroom.planning.candidates import Setup
from thinkroom.planning.forecasts import Forecasts, forecast_each
from thinkroom.planning.probe import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.strategies import Single


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Every candidate's forecast, and the one to use."""

    forecasts: Forecasts
    pick: Setup | None
    """None where no candidate fits the budget."""
    singles: list[Forecast]
    """One call of each variant at the probe's own cap."""
    optimism: float
    """How much being the best of several variants' candidates is likely to flatter the pick's accuracy."""

    def baseline(self, setup: Setup) -> Forecast:
        """Return what a candidate's gain is measured from: one call of its last variant."""
        return self.singles[setup.team[-1]]


def decide(problem: Problem, measured: Measurements, forecasts: Forecasts) -> Decision:
    """Pick the cheapest candidate that fits the budget and is within the tolerance of the best that fits."""
    affordable = choice.within_budget(forecasts, problem.budget)
    pick = choice.cheapest_near_best(affordable, problem.tolerance, measured.unit)
    singles = [Setup(Single(cap=variant.cap), (index,)) for index, variant in enumerate(measured.variants)]
    optimism = 0.0
    if pick and len(measured.variants) > 1:
        optimism = choice.optimism(_best_of_each_family(affordable), problem.seed)
    return Decision(
        forecasts=forecasts,
        pick=pick,
        singles=list(forecast_each(problem, measured, singles).values()),
        optimism=optimism,
    )


def _best_of_each_family(forecasts: Forecasts) -> list[Forecast]:
    """Return the candidates that could win by luck of their own.

    Those of one variant at one cap rise and fall together, as they are played on one simulation, so they count once.
    """
    best = {}
    for setup in sorted(forecasts, key=lambda setup: forecasts[setup].accuracy):
        own_luck = setup.strategy if setup.strategy.needs_several_models else None
        best[setup.team, setup.strategy.cap, own_luck] = forecasts[setup]
    return list(best.values())
