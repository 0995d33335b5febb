"""Why a plan recommends what it does."""

import math

from thinkroom.core.plan import CostUnit
from thinkroom.core.words import cost_in_words, counted, duration, per_thousand, points
from thinkroom.forecast.choice import ROUNDING, most_accurate, within_budget
from thinkroom.forecast.probe import RIGHT, Probe
from thinkroom.forecast.result import Forecast
from thinkroom.planning.alternatives import WORTH_A_STEP, next_step, steps_up
from thinkroom.planning.candidates import Setup
from thinkroom.planning.decision import Decision
from thinkroom.planning.goals import coverage, in_time, reaching
from thinkroom.planning.headline import shortfall
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.strategies import Best, Cascade, Single, Weighted

# Each of these two is about the least that would still show once it is rounded for its sentence.
NOTICEABLE_CUT = 0.005
NOTICEABLE_CALLS = 0.05

STILL_RISING = 0.01
"""Where the last half of the largest vote's calls adds this much accuracy, a larger vote is worth a look."""
NEARLY_PERFECT = 0.97
"""Above this accuracy, the reason that more spending buys little is that little is left to buy."""
ERRORS_REPEAT = 0.5
"""A wrong answer that comes again in over half of its question's other samples wins any vote."""
_NO_REPEATS = "The answers never repeat, so a vote cannot help."
_CURES = {
    "wrong": "Check the answer column and --grader",
    "unparsed": "Check --prompt and --grader",
    "cut_off": "Raise --cap",
    "failed": "Check the model and --window",
}
"""What to try where no sample was right, by their commonest outcome."""


def reason(problem: Problem, measured: Measurements, decision: Decision) -> str:
    """Return a few sentences on what the pick gains, and why nothing dearer was picked."""
    pick = decision.pick
    if not measured.has_right_sample:
        return _why_nothing_is_right(measured)
    if pick is None:
        return _why_nothing_fits(problem, measured, decision)
    forecast = decision.forecasts[pick]
    sentences = [
        shortfall(problem, forecast.accuracy, coverage(forecast)),
        _why_nothing_is_kept(problem, forecast),
        _what_it_gains(problem, decision, pick),
        _what_the_cap_drops(measured, pick),
    ]
    if measured.never_repeat and measured.is_agreement:
        sentences.append("The answers never repeat, so agreement says little. Have a model score them with --judge.")
    elif measured.never_repeat and not pick.strategy.goes_by_scores:
        sentences.append(_NO_REPEATS)
    elif problem.target or not coverage(forecast):
        sentences.append(_why_not_more(problem, measured, decision, pick))
    else:
        sentences.append("Within the limits, no cheaper candidate keeps nearly as many answers at that precision.")
    return " ".join(sentence for sentence in sentences if sentence)


def _why_nothing_is_kept(problem: Problem, forecast: Forecast) -> str:
    """Say where it is the size of the probe, and not the model, that stands against a precision."""
    if not problem.precision or coverage(forecast) or forecast.calibrated is None:
        return ""
    surest = [cut.precision.value for cut in forecast.calibrated.curve(1) if cut.precision]
    if max([forecast.accuracy, *surest]) < problem.precision:
        return ""
    return (
        f"Its surest answers may be that good, but {counted(len(forecast.right), 'question')} cannot show it. Add more."
    )


def _why_nothing_fits(problem: Problem, measured: Measurements, decision: Decision) -> str:
    quick_enough = in_time(problem, decision.forecasts)
    if not quick_enough:
        waits = {setup: each.seconds.p95 for setup, each in decision.forecasts.items() if each.seconds}
        quickest = min(waits, key=lambda setup: waits[setup])
        return f"The quickest candidate, {quickest.strategy}, gives 95% of its answers in {duration(waits[quickest])}."
    unit = _budgets_unit(problem, measured)
    costs = {setup: forecast.cost.in_unit(unit) for setup, forecast in quick_enough.items()}
    cheapest = min(costs, key=lambda setup: costs[setup])
    which = "candidate that is quick enough" if problem.max_seconds else "candidate"
    return f"The cheapest {which}, {cheapest.strategy}, takes {cost_in_words(costs[cheapest], unit)}."


def _why_nothing_is_right(measured: Measurements) -> str:
    outcomes: list[str] = [sample.outcome for each in measured.questions for sample in each.samples]
    commonest = max(_CURES, key=outcomes.count)
    cure = _CURES[commonest]
    if measured.is_agreement:
        cure = "For answers that can be worded in many ways, use --judge" if commonest == "wrong" else cure
        return f"No sample agrees with the reference, of {counted(len(outcomes), 'sample')}. {cure}."
    return f"No sample was right, of {counted(len(outcomes), 'sample')}, so there is nothing to choose. {cure}."


def _budgets_unit(problem: Problem, measured: Measurements) -> CostUnit:
    return problem.budget.unit if problem.budget else measured.unit


def _what_it_gains(problem: Problem, decision: Decision, pick: Setup) -> str:
    forecast = decision.forecasts[pick]
    if isinstance(pick.strategy, Cascade) and forecast.reaching:
        reached = zip(problem.names(pick.team)[1:], forecast.reaching[1:], strict=True)
        return f"Of all questions, {' and '.join(f'{share:.0%} reach {name}' for name, share in reached)}."
    if isinstance(pick.strategy, Cascade):
        cheap = problem.names(pick.team)[0]
        return f"{cheap} agrees with itself on {forecast.shares[0]:.0%} of questions, and only the rest go further."
    most_replies = pick.strategy.most_replies(len(pick.team))
    if most_replies == 1:
        return ""
    gain = forecast.accuracy - decision.baseline(pick).accuracy
    of = f" of {problem.names(pick.team)[-1]}" if len(problem.planned) > 1 else ""
    sentence = f"The recommendation is {points(abs(gain))} {'better' if gain >= 0 else 'worse'} than a single call{of}"
    if not pick.strategy.reads_replies and forecast.cost.calls < most_replies - NOTICEABLE_CALLS:
        sentence += f", and never makes more than {most_replies} calls"
    return f"{sentence}."


def _what_the_cap_drops(measured: Measurements, pick: Setup) -> str:
    probe = measured.variants[pick.team[0]].probe
    cut = float(probe.mean(probe.tokens > (pick.strategy.cap or math.inf)).mean())
    return f"The cap drops the longest {cut:.0%} of replies." if cut >= NOTICEABLE_CUT else ""


def _why_not_more(problem: Problem, measured: Measurements, decision: Decision, pick: Setup) -> str:
    """Name what limits the accuracy: money, waiting, an objection, the limit on calls, or the task itself."""
    forecasts = decision.forecasts
    picked = forecasts[pick]
    tolerance = problem.tolerance / 100
    better = {
        setup: each for setup, each in forecasts.items() if each.accuracy > picked.accuracy + tolerance + ROUNDING
    }
    if step := next_step(problem, measured, decision):
        return _what_more_would_buy(problem, measured, decision, picked, step)
    affordable = within_budget(better, problem.budget)
    quick_enough = in_time(problem, affordable)
    if too_slow := {setup: each for setup, each in affordable.items() if each.seconds and setup not in quick_enough}:
        best = too_slow[most_accurate(too_slow, measured.unit)]
        wait = duration(best.seconds.p95 if best.seconds else 0)
        return (
            f"Waiting is the limit: --max-seconds of {wait} would buy {points(best.accuracy - picked.accuracy)} more."
        )
    if objected := {setup: forecast for setup, forecast in better.items() if setup in decision.objections}:
        rival = most_accurate(objected, measured.unit)
        return f"{rival.strategy} is forecast to do better, but {decision.objections[rival]}."

    most_accurate_setup = most_accurate(forecasts, measured.unit)
    goes_by_scores = most_accurate_setup.strategy.goes_by_scores
    most_calls, rise = _rise_of_largest_vote(decision, most_accurate_setup)
    if rise > max(STILL_RISING, tolerance):
        is_at_limit = most_calls * (1 + len(problem.verifying_models)) >= problem.max_calls - 1
        cure = (
            "Raise --max-calls to see further."
            if is_at_limit or not goes_by_scores
            else "The probe has too few samples to see further."
        )
        return (
            f"Votes were still gaining at {most_calls} calls, the most that were considered: "
            f"the last half of them added {points(rise)}. {cure}"
        )
    if all(other.cost.in_unit(measured.unit) <= picked.cost.in_unit(measured.unit) for other in forecasts.values()):
        return "No more expensive candidate was considered."
    more = forecasts[most_accurate_setup].accuracy - picked.accuracy
    next_tenth_of_a_point = math.floor(more * 1000 + 1) / 1000
    cause = "Votes level off"
    if not measured.regraded:  # else it is not known which answers are errors
        cause = _why_votes_level_off(measured.variants[pick.team[-1]].probe, picked.accuracy)
    if goes_by_scores and picked.accuracy <= NEARLY_PERFECT:
        return f"No candidate that was tried is forecast to be even {points(next_tenth_of_a_point)} better."
    return f"{cause}, so spending more is forecast to buy under {points(next_tenth_of_a_point)}."


def _what_more_would_buy(
    problem: Problem, measured: Measurements, decision: Decision, picked: Forecast, step: Setup
) -> str:
    """Name the best next step and, if it gets much further, the most that is on offer."""
    unit = _budgets_unit(problem, measured)
    steps = steps_up(problem, decision)
    top = steps[most_accurate(steps, measured.unit)]

    def offer(forecast: Forecast) -> str:
        cost = forecast.cost.in_unit(unit)
        # A budget is given for one question. Otherwise, dollars are for 1,000 questions, as in the headline.
        is_per_thousand = unit == "usd" and not problem.budget
        price = f"{per_thousand(cost, unit)} per 1,000 questions" if is_per_thousand else cost_in_words(cost, unit)
        return f"{points(forecast.accuracy - picked.accuracy)} more at {price}"

    on = f" on {' then '.join(problem.names(step.team))}" if len(problem.planned) > 1 else ""
    sentences = [f"The best next step is {step.strategy}{on}: {offer(steps[step])}."]
    if top.accuracy > steps[step].accuracy + WORTH_A_STEP:
        sentences.append(f"The most accurate option gives {offer(top)}.")
    if problem.budget and not reaching(problem, {step: picked}):
        sentences.insert(0, "The budget is the limit.")
        if within_budget(steps, problem.budget):
            sentences.append("The recommendation stays a little under it, as the probe gives the cost only roughly.")
    return " ".join(sentences)


def _why_votes_level_off(probe: Probe, accuracy: float) -> str:
    if accuracy > NEARLY_PERFECT:
        return "Few errors are left"
    if probe.rights_differ:
        return "Right answers differ from one another and vote apart"
    first = Probe(probe.answers[:, : probe.common_samples], probe.tokens[:, : probe.common_samples])
    wrong = first.counts()[:, RIGHT + 1 :]
    other_samples = first.present.sum(1, keepdims=True) - 1
    comes_again = (wrong * (wrong - 1)).sum() / max(1, (wrong * other_samples).sum())
    if comes_again > ERRORS_REPEAT:
        return f"Errors repeat (a wrong answer comes again in {comes_again:.0%} of its question's other samples)"
    return "Votes level off"


def _rise_of_largest_vote(decision: Decision, best: Setup) -> tuple[int, float]:
    """Return the calls of the best team's largest vote, and what votes gain from having over half as many."""

    def is_of_its_kind(setup: Setup) -> bool:
        if isinstance(best.strategy, Best | Weighted):
            return setup.strategy.name in (best.strategy.name, Single.name)
        return setup.strategy.is_plain_vote and setup.table is None

    votes = [
        (setup.strategy.most_calls(), forecast.accuracy)
        for setup, forecast in decision.forecasts.items()
        if setup.team == best.team and is_of_its_kind(setup)
    ]
    most_calls = max((calls for calls, _ in votes), default=0)
    with_half = [accuracy for calls, accuracy in votes if 2 * calls <= most_calls]
    if not with_half:
        return most_calls, 0.0
    return most_calls, max(accuracy for _, accuracy in votes) - max(with_half)
