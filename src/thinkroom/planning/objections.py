"""Why a candidate with a good forecast may still not be recommended. See "The choice" in docs/forecasting.md."""

import math
from collections.abc import Sequence

from thinkroom.forecast.intervals import gap_errors
from thinkroom.forecast.result import Forecast, Team
from thinkroom.planning.candidates import Setup
from thinkroom.planning.caps import cap_objection
from thinkroom.planning.forecasts import Forecasts
from thinkroom.planning.goals import coverage, in_time, safely_in_time
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_trial import reading_objection
from thinkroom.strategies import Weighted

SLIGHT_LOSS = 0.0075
"""Extra spending needs a cautious gain above minus this. Proof is not asked for; `--confirm` is there to find it."""
DEPTH_RISK = 0.015
"""How far a vote's cautious gain may lie below that of a cheaper vote. Past this, its extra calls rest on the prior."""

UNFAVOURED = "the evidence does not favour it over a single call"
NO_REPEATS = "the answers never repeat, so a vote cannot help"
NEARLY_LATE = "a few more slow answers would put it well past --max-seconds"
TOO_DEEP = "the evidence does not favour it over a smaller vote"
TOO_ELABORATE = "the evidence does not favour it over one model's plain calls, at no more cost"


def find_objections(
    problem: Problem, measured: Measurements, forecasts: Forecasts, singles: Sequence[Forecast]
) -> dict[Setup, str]:
    """Return what speaks against some of the candidates, as clauses. `singles` has one call of each variant."""
    unit = measured.unit
    objections = {}
    quick_enough = safely_in_time(problem, forecasts)
    barely_in_time = in_time(problem, forecasts).keys() - quick_enough.keys()
    best_of_cheaper_votes: dict[Team, float] = {}
    best_plain: Forecast | None = None  # of the single calls and votes so far, which cost no more than the next
    for setup in sorted(forecasts, key=lambda setup: forecasts[setup].cost.in_unit(unit)):
        forecast = forecasts[setup]
        single = singles[setup.team[-1]]
        gain = cautious_gain(forecast, single)
        is_dearer = forecast.cost.in_unit(unit) > single.cost.in_unit(unit)
        if against_cap := cap_objection(measured, setup):
            objections[setup] = against_cap
        elif setup in barely_in_time:
            objections[setup] = NEARLY_LATE
        elif measured.never_repeat and forecast.cost.calls > 1 and _goes_by_agreement(setup):
            objections[setup] = NO_REPEATS
        elif coverage(forecast) and not setup.strategy.reads_replies:
            continue  # even where a vote adds no accuracy, its agreement shows which answers to keep
        elif is_dearer and gain <= -SLIGHT_LOSS:
            objections[setup] = UNFAVOURED
        elif setup.strategy.reads_replies:
            if against_reading := reading_objection(problem, measured, setup):
                objections[setup] = against_reading
        elif not setup.strategy.is_plain_vote:
            if best_plain and not _earns_its_place(setup, forecast, best_plain):
                objections[setup] = TOO_ELABORATE
        else:
            best = best_of_cheaper_votes.get(setup.team, gain)
            if setup in quick_enough:
                best_of_cheaper_votes[setup.team] = max(best, gain)
            if gain < best - DEPTH_RISK:
                objections[setup] = TOO_DEEP
            elif setup in quick_enough and (best_plain is None or forecast.accuracy > best_plain.accuracy):
                best_plain = forecast
    return objections


def _goes_by_agreement(setup: Setup) -> bool:
    return not setup.strategy.reads_replies and not setup.strategy.goes_by_scores


def _earns_its_place(setup: Setup, forecast: Forecast, plain: Forecast) -> bool:
    """Say whether a candidate is ahead of a plain one by a standard error. It has more ways to be lucky.

    A weighted vote has had all its luck taken off, and so may fall slightly short of that.
    """
    gain = forecast.accuracy - plain.accuracy
    allowed = SLIGHT_LOSS if isinstance(setup.strategy, Weighted) else 0.0
    return gain > max(0.0, gap_errors(forecast, plain).questions - allowed)


def cautious_gain(forecast: Forecast, single: Forecast) -> float:
    """Return the least gain over a single call that the probe has nothing against: one standard error down."""
    gain = forecast.accuracy - single.accuracy
    if forecast.unsupported is not None:
        return gain - forecast.unsupported
    errors = gap_errors(forecast, single)
    return gain - math.hypot(errors.questions, errors.samples.below)
