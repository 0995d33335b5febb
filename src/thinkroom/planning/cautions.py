"""What could change a plan's decision, and what would settle it."""

import math
from collections.abc import Iterator

from thinkroom.core.shares import Z
from thinkroom.core.words import counted, points, span
from thinkroom.forecast.choice import most_accurate
from thinkroom.forecast.intervals import gap_errors, gap_interval
from thinkroom.forecast.result import Forecast
from thinkroom.planning.candidates import Setup
from thinkroom.planning.caps import SURVIVABLE_LOSS, loss_from_growth
from thinkroom.planning.decision import Decision
from thinkroom.planning.goals import coverage, reaching, within_limits
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.objections import TOO_DEEP, UNFAVOURED
from thinkroom.planning.problem import Problem

NOTICEABLE_OPTIMISM = 0.002
"""About the least that would still show once it is rounded for its sentence."""
LARGEST_PROBE = 20_000
"""More questions than this are not worth advising."""
SPARE_QUESTIONS = 1.1
"""Advice asks for a tenth more questions than the estimate, and rounds to tens."""
FAR_PAST_SAMPLES = 1.5
"""Where a vote's mean calls are so many times those that were played, a third of its cost rests on the simulation."""


def cautions(problem: Problem, measured: Measurements, decision: Decision) -> Iterator[str]:
    """Return a sentence or two for each doubt about the pick."""
    pick = decision.pick
    if pick is None:
        return
    if objection := decision.objections.get(pick):
        yield f"Nothing else will do, but beware: {objection}."
    elif (loss := loss_from_growth(measured, pick)) > SURVIVABLE_LOSS:
        yield f"If replies grew by half, the cap would cost a call {points(loss)}. Probe again with a higher --cap."
    yield from _about_unmeasured_cost(pick, decision.forecasts[pick])
    picked = decision.forecasts[pick]
    if not coverage(picked):  # else its extra calls are there to tell which answers to keep
        yield from _against_single_call(problem, measured, decision, pick)
    if not coverage(picked) and not reaching(problem, {pick: picked}):  # else it was not picked for being the best
        yield from _against_passed_over(problem, measured, decision, pick)
        yield from _against_best_rival(problem, measured, decision, pick)
    if decision.optimism >= NOTICEABLE_OPTIMISM:
        luck = points(decision.optimism)
        yield f"As the best of many, its forecast may be about {luck} too high. Its interval allows for that."


def is_extrapolated(setup: Setup, forecast: Forecast) -> bool:
    """Say whether a vote can make more calls than the probe has samples of a question."""
    if forecast.sampled_calls:
        return setup.strategy.most_replies(len(setup.team)) > forecast.sampled_calls
    if not setup.strategy.is_plain_vote:
        return False
    played_calls = forecast.played.calls if forecast.played else 1
    return setup.strategy.most_replies(1) > played_calls


def _about_unmeasured_cost(pick: Setup, forecast: Forecast) -> Iterator[str]:
    """Warn where the samples cannot show how soon a vote stops. A model that guesses evenly is slower to agree."""
    if not is_extrapolated(pick, forecast):
        return
    played_calls = forecast.played.calls if forecast.played else forecast.sampled_calls or 1
    stops_early = round(forecast.cost.calls) < pick.strategy.most_replies(len(pick.team))
    if stops_early and forecast.cost.calls > FAR_PAST_SAMPLES * played_calls:
        yield (
            f"Its cost is extrapolated too, from {counted(played_calls, 'sample')} a question, and could be well above "
            "the forecast. Run it on a few hundred questions before you rely on that."
        )


def _against_single_call(problem: Problem, measured: Measurements, decision: Decision, pick: Setup) -> Iterator[str]:
    picked = decision.forecasts[pick]
    baseline = decision.baseline(pick)
    if picked.cost.calls <= 1 or picked.accuracy <= baseline.accuracy:
        return
    interval = gap_interval(picked, baseline)
    errors = gap_errors(picked, baseline)
    if interval[0] < 0:
        cure = _what_would_settle(problem, measured, picked, baseline, slack=0.0)
        yield f"It may be no better than a single call: the difference is {span(interval, signed=True)} points. {cure}"
    elif is_extrapolated(pick, picked) and max(errors.samples) > errors.questions:
        cure = _more_samples(problem, measured, picked)
        yield f"Its gain could be anything from {span(interval, signed=True)} points. {cure}"


def _against_passed_over(problem: Problem, measured: Measurements, decision: Decision, pick: Setup) -> Iterator[str]:
    """Say what would show whether a candidate with a better forecast, and too little evidence, does gain."""
    floor = decision.forecasts[pick].accuracy + problem.tolerance / 100
    passed_over = {
        setup: forecast
        for setup, forecast in within_limits(problem, decision.forecasts).items()
        if decision.objections.get(setup) in (UNFAVOURED, TOO_DEEP) and forecast.accuracy > floor
    }
    if not passed_over:
        return
    rival = most_accurate(passed_over, measured.unit)
    forecast = passed_over[rival]
    baseline = decision.baseline(rival)
    gain = span(gap_interval(forecast, baseline), signed=True)
    cure = _what_would_settle(problem, measured, forecast, baseline, slack=0.0)
    yield f"{rival.strategy} could gain anything from {gain} points over a single call. {cure}"


def _against_best_rival(problem: Problem, measured: Measurements, decision: Decision, pick: Setup) -> Iterator[str]:
    """Check the pick against the best of another variant or, if it is one call, against the best of all."""
    picked = decision.forecasts[pick]
    affordable = within_limits(problem, decision.forecasts)
    sound = {setup: forecast for setup, forecast in affordable.items() if setup not in decision.objections}
    on_other_variants = {setup: forecast for setup, forecast in sound.items() if setup.team[-1] != pick.team[-1]}
    if on_other_variants:
        rival = most_accurate(on_other_variants, measured.unit)
        name = f"{rival.strategy} on {' then '.join(problem.names(rival.team))}"
    elif sound and picked.cost.calls <= 1:
        rival = most_accurate(sound, measured.unit)
        name = str(rival.strategy)
    else:
        return
    low, high = gap_interval(picked, sound[rival])
    tolerance = problem.tolerance / 100
    if rival == pick or low >= -tolerance:
        return
    if high < 0:  # the rival is surely better, and the only doubt is by how much
        yield (
            f"It gives up {span((-high, -low))} points against {name}, "
            f"which may be more than the tolerance of {problem.tolerance:g}."
        )
        return
    cure = _what_would_settle(problem, measured, picked, sound[rival], slack=tolerance)
    yield f"Close call against {name}: the gap is {span((low, high), signed=True)} points. {cure}"


def _what_would_settle(problem: Problem, measured: Measurements, ours: Forecast, rival: Forecast, slack: float) -> str:
    """Say what would show that one forecast falls short of another by no more than the slack."""
    if measured.correction:
        return "More labels would help most."
    errors = gap_errors(ours, rival)
    from_samples = errors.samples.below
    if "revisions" in (ours.basis, rival.basis) and from_samples > errors.questions:
        return f"More revisions would help most: try --revisions {2 * problem.revised_questions}."
    if "theory" in (ours.basis, rival.basis):
        return "Only revisions by a live model can show more."
    furthest = max(ours, rival, key=lambda forecast: forecast.reach)
    reaches_past_samples = furthest.reach > (furthest.played.calls if furthest.played else 1)
    if reaches_past_samples and from_samples > errors.questions:
        return _more_samples(problem, measured, furthest)

    # Where the samples reach far enough, more questions shrink both errors.
    error = math.hypot(errors.questions, from_samples)
    allowed_error = (ours.accuracy - rival.accuracy + slack) / Z
    questions = len(measured.questions)
    if allowed_error > 0 and (needed := questions * (error / allowed_error) ** 2) < LARGEST_PROBE:
        about = max(questions + 10, round(needed * SPARE_QUESTIONS, -1))
        return f"More questions would settle it, not more samples: about {about:,.0f} in all."
    return "No probe of a usual size would settle it."


def _more_samples(problem: Problem, measured: Measurements, vote: Forecast) -> str:
    """Ask for as many samples as the vote in effect counts, so that its gain is measured and not extrapolated."""
    have = vote.played.calls if vote.played else measured.summaries[vote.team[-1]].samples
    samples = max(2 * have, math.ceil(vote.reach))
    if problem.inputs.are_recorded:
        return f"More samples would settle it: record {samples} of each question whose replies disagree."
    return f"More samples would settle it: try --samples {samples}."
