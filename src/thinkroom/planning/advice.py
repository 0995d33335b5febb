"""Why a plan recommends what it does, and what could change that."""

import math
from collections.abc import Iterator

from thinkroom.core.plan import CostUnit
from thinkroom.core.shares import Z
from thinkroom.core.words import cost_in_words, points
from thinkroom.forecast.choice import ROUNDING, most_accurate, within_budget
from thinkroom.forecast.intervals import gap_errors, gap_interval
from thinkroom.forecast.result import Forecast
from thinkroom.planning.candidates import Setup
from thinkroom.planning.decision import Decision
from thinkroom.planning.probe import Measurements
from thinkroom.planning.problem import Problem

# Each of these three is about the least that would still show once it is rounded for its sentence.
NOTICEABLE_OPTIMISM = 0.002
NOTICEABLE_CUT = 0.005
NOTICEABLE_CALLS = 0.05

STILL_RISING = 0.01
"""Where the last half of the largest vote's calls adds this much accuracy, a larger vote is worth a look."""
NEARLY_PERFECT = 0.97
"""Above this accuracy, the reason that more spending buys little is that little is left to buy."""
ERRORS_REPEAT = 0.3
"""The agreement of two wrong samples above which it is named as the reason that votes level off."""
LARGEST_PROBE = 20_000
"""More questions than this are not worth advising."""
SPARE_QUESTIONS = 1.1
"""Advice asks for a tenth more questions than the estimate, and rounds to tens."""


def reason(problem: Problem, measured: Measurements, decision: Decision) -> str:
    """Return a few sentences on what the pick gains, and why nothing dearer was picked."""
    pick = decision.pick
    if pick is None:
        unit = _budgets_unit(problem, measured)
        costs = {setup: forecast.cost.in_unit(unit) for setup, forecast in decision.forecasts.items()}
        cheapest = min(costs, key=lambda setup: costs[setup])
        return f"The cheapest candidate, {cheapest.strategy}, takes {cost_in_words(costs[cheapest], unit)}."
    if not any(probe.accuracy for probe in measured.summaries):
        return "No sample was right, so nothing can be weighed. Check the answer column, --grader, --prompt and --cap."
    sentences = [
        _what_it_gains(measured, decision, pick),
        _what_the_cap_drops(measured, pick),
        _why_not_more(problem, measured, decision, pick),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def cautions(problem: Problem, measured: Measurements, decision: Decision) -> list[str]:
    """Return each doubt that could change the decision, and what would settle it."""
    pick = decision.pick
    if pick is None:
        return []
    found = []
    forecast = decision.forecasts[pick]
    for name, rival, slack in _rivals(problem, measured, decision, pick):
        low, high = gap_interval(forecast, rival)
        if low < -slack:
            cure = _what_would_settle(measured, forecast, rival, slack)
            found.append(f"Close call against {name}: the gap is {100 * low:+.1f} to {100 * high:+.1f} points. {cure}")
    if decision.optimism >= NOTICEABLE_OPTIMISM:
        flattery = points(decision.optimism)
        found.append(f"As the best of many, it may be flattered by about {flattery}; its interval allows for that.")
    return found


def _budgets_unit(problem: Problem, measured: Measurements) -> CostUnit:
    return problem.budget.unit if problem.budget else measured.unit


def _what_it_gains(measured: Measurements, decision: Decision, pick: Setup) -> str:
    forecast = decision.forecasts[pick]
    if forecast.shares:
        cheap = measured.summaries[pick.team[0]].model
        return f"{cheap} agrees with itself on {forecast.shares[0]:.0%} of questions, and only the rest go further."
    most_replies = pick.strategy.most_replies(len(pick.team))
    if most_replies == 1:
        return ""
    gain = forecast.accuracy - decision.baseline(pick).accuracy
    sentence = f"It {'gains' if gain >= 0 else 'loses'} {points(abs(gain))} on a single call"
    if pick.strategy.is_plain_vote and forecast.cost.calls < most_replies - NOTICEABLE_CALLS:
        sentence += f", and stopping once replies agree takes {forecast.cost.calls:.1f} calls on average"
    return f"{sentence}."


def _what_the_cap_drops(measured: Measurements, pick: Setup) -> str:
    probe = measured.variants[pick.team[0]].probe
    cut = float(probe.mean(probe.tokens > (pick.strategy.cap or math.inf)).mean())
    return f"The cap drops the longest {cut:.0%} of replies." if cut >= NOTICEABLE_CUT else ""


def _why_not_more(problem: Problem, measured: Measurements, decision: Decision, pick: Setup) -> str:
    """Name what limits the accuracy: the budget, the limit on calls, or the task itself."""
    forecasts = decision.forecasts
    picked = forecasts[pick]
    best = most_accurate(forecasts, measured.unit)
    more = forecasts[best].accuracy - picked.accuracy
    tolerance = problem.tolerance / 100
    if more > tolerance + ROUNDING:
        unit = _budgets_unit(problem, measured)
        cost = cost_in_words(forecasts[best].cost.in_unit(unit), unit)
        return f"The budget is the limit: {cost} would buy {points(more)} more."

    most_calls, rise = _rise_of_largest_vote(decision, best)
    if rise > max(STILL_RISING, tolerance):
        return (
            f"Votes were still gaining at {most_calls} calls, the most that were considered: "
            f"the last half of them added {points(rise)}. Raise --max-calls to see further."
        )
    if all(other.cost.in_unit(measured.unit) <= picked.cost.in_unit(measured.unit) for other in forecasts.values()):
        return "No dearer candidate was considered."

    repeated_errors = measured.summaries[pick.team[-1]].repeated_errors or 0
    if picked.accuracy > NEARLY_PERFECT:
        cause = "Few errors are left"
    elif repeated_errors >= ERRORS_REPEAT:
        cause = f"Errors repeat (two wrong samples agree {repeated_errors:.0%} of the time)"
    else:
        cause = "Votes level off"
    next_tenth_of_a_point = math.floor(more * 1000 + 1) / 1000
    return f"{cause}, so spending more buys under {points(next_tenth_of_a_point)}."


def _rise_of_largest_vote(decision: Decision, best: Setup) -> tuple[int, float]:
    """Return the calls of the best team's largest vote, and what votes gain from having over half as many."""
    votes = [
        (setup.strategy.most_calls(), forecast.accuracy)
        for setup, forecast in decision.forecasts.items()
        if setup.team == best.team and setup.strategy.is_plain_vote and setup.table is None
    ]
    most_calls = max((calls for calls, _ in votes), default=0)
    with_half = [accuracy for calls, accuracy in votes if 2 * calls <= most_calls]
    if not with_half:
        return most_calls, 0.0
    return most_calls, max(accuracy for _, accuracy in votes) - max(with_half)


def _rivals(
    problem: Problem, measured: Measurements, decision: Decision, pick: Setup
) -> Iterator[tuple[str, Forecast, float]]:
    """Return what the pick is best checked against: a name, a forecast, and how far the pick may fall short of it."""
    picked = decision.forecasts[pick]
    baseline = decision.baseline(pick)
    tolerance = problem.tolerance / 100
    if picked.cost.calls > 1 and picked.accuracy > baseline.accuracy:
        yield "a single call", baseline, 0.0

    affordable = within_budget(decision.forecasts, problem.budget)
    on_other_variants = {setup: each for setup, each in affordable.items() if setup.team[-1] != pick.team[-1]}
    if on_other_variants:
        rival = most_accurate(on_other_variants, measured.unit)
        yield f"{rival.strategy} on {measured.summaries[rival.team[-1]].model}", affordable[rival], tolerance
    elif picked.cost.calls <= 1:
        rival = most_accurate(affordable, measured.unit)
        if rival != pick:
            yield str(rival.strategy), affordable[rival], tolerance


def _what_would_settle(measured: Measurements, picked: Forecast, rival: Forecast, slack: float) -> str:
    errors = gap_errors(picked, rival)
    if errors.samples > errors.questions:
        return f"More samples would help most: try --samples {2 * measured.summaries[picked.team[-1]].samples}."
    allowed_error = max(0.0, picked.accuracy - rival.accuracy + slack) / Z
    if allowed_error > errors.samples:
        questions = len(measured.questions)
        needed = questions * errors.questions**2 / (allowed_error**2 - errors.samples**2)
        if needed < LARGEST_PROBE:
            about = max(questions + 10, round(needed * SPARE_QUESTIONS, -1))
            return f"More questions would settle it, not more samples: about {about:,.0f} in all."
    return "The two are too alike for any probe of a usual size to part."
