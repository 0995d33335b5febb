"""Why a candidate with a good forecast may still not be recommended. See "The choice" in docs/forecasting.md."""

from thinkroom.forecast.intervals import gap_interval
from thinkroom.forecast.result import Forecast
from thinkroom.planning.candidates import Setup
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_trial import reading_objection

CAUTION = 0.4
"""A gain must stay above 0 when it is moved this share of the way to the low end of its interval.

That is 0.8 of a standard error, or odds of about four to one. Proof is not asked for: a small probe seldom has it,
and `--confirm` is there to find it.
"""
REAL_SAVING = 0.1
"""A cap is a risk, which is worth taking only for this share of a call's cost or more."""
GROWTH = 1.5
"""Replies grow when a prompt, a model or the traffic changes. A plan must survive their being this much longer."""
SURVIVABLE_LOSS = 0.05
"""The most accuracy that such growth may cost a call under its cap."""

UNFAVOURED = "the evidence does not favour it over a single call"


def objection_to(
    problem: Problem, measured: Measurements, setup: Setup, forecast: Forecast, baseline: Forecast
) -> str | None:
    """Return what speaks against a candidate, as a clause, or None. `baseline` is one call of its last variant."""
    if against_cap := _against_cap(measured, setup):
        return against_cap
    if forecast.cost.in_unit(measured.unit) > baseline.cost.in_unit(measured.unit):
        gain = forecast.accuracy - baseline.accuracy
        lowest, _ = gap_interval(forecast, baseline)
        if gain - CAUTION * (gain - lowest) <= 0:
            return UNFAVOURED
    return reading_objection(problem, measured, setup) if setup.strategy.reads_replies else None


def loss_from_growth(measured: Measurements, setup: Setup) -> float:
    """Return the accuracy that one call would lose at the candidate's cap, if replies were GROWTH times as long."""
    cap = setup.strategy.cap
    if cap is None or setup.strategy.finish:  # with `finish`, a reply that is cut off still gives an answer
        return 0.0
    probes = [measured.variants[index].probe for index in setup.team]
    return max(float((probe.accuracy(cap) - probe.accuracy(max(1, int(cap / GROWTH)))).mean()) for probe in probes)


def _against_cap(measured: Measurements, setup: Setup) -> str | None:
    """Object to a cap below the probe's own, unless it saves a real share of the cost and leaves room to spare."""
    cap = setup.strategy.cap
    variant = measured.variants[setup.team[-1]]
    if cap is None or setup.strategy.finish or (variant.cap is not None and cap >= variant.cap):
        return None
    if loss_from_growth(measured, setup) > SURVIVABLE_LOSS:
        return "its cap would cut off many replies if they grew by half"
    saving = 1 - variant.call_cost(cap).in_unit(measured.unit) / (variant.call_cost().in_unit(measured.unit) or 1)
    is_only_a_guard = cap >= GROWTH * variant.probe.tokens.max()
    if saving < REAL_SAVING and not is_only_a_guard:
        return "its cap saves too little to be worth the risk"
    return None
