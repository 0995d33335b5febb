"""Trying a candidate that reads from start to end, before it is recommended.

The revision probe shows how a small group revises once. A larger group, or a further round, can do the opposite.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from thinkroom.core.shares import Z
from thinkroom.forecast.intervals import gap_interval
from thinkroom.planning.candidates import Setup
from thinkroom.planning.forecasts import forecast_each
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_calls import Attempt, Observed, observe, reading_strategy
from thinkroom.planning.revisions import ReadingKind, fit_reading, layout_of, runs_whole
from thinkroom.planning.samples import SampledQuestion
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single, Vote
from thinkroom.strategies.reading import ReadingStrategy

TRIAL_CALLS = 6
"""A trial may make this many revisions for each question of --revisions, so a small candidate gets more questions."""
MOST_WIDENING = 2
"""The most that this multiplies the questions by."""
FEWEST_QUESTIONS = 20
"""A trial that --spend stops short of this many questions does not count as a measurement."""
NEAR_SIZE = 1
"""The agents by which a group may differ from a measured one, and still be recommended without a trial."""
PROOF = 1.28
"""The standard errors by which a gain must stand out. With what its forecast takes off, that is about 95% one-sided."""


def reading_objection(problem: Problem, measured: Measurements, setup: Setup) -> str | None:
    """Return why this candidate may not be recommended as things stand, or None if it may."""
    strategy = reading_strategy(setup)
    if strategy is None:
        return None
    return _not_measured(problem, measured, setup, strategy) or _not_proven(problem, measured, setup, strategy)


def awaits_trial(measured: Measurements, setup: Setup) -> bool:
    """Say whether a candidate reads, and has not been run from start to end."""
    strategy = reading_strategy(setup)
    return strategy is not None and layout_of(strategy) not in measured.readings[ReadingKind.of(setup)].reading.trials


async def try_out_reading(scope: Scope, problem: Problem, measured: Measurements, setup: Setup) -> Measurements | None:
    """Run the candidate whole on some of the probe's questions, and return the measurements with that added.

    Returns None where it has had its trial, cannot have one, or --spend leaves it no question.
    """
    if not awaits_trial(measured, setup) or scope.stopped:
        return None
    kind = ReadingKind.of(setup)
    known = measured.readings[kind]
    found = await _run_trial(scope, problem, measured.questions, setup)
    if not found:
        return None
    refitted = await asyncio.to_thread(fit_reading, problem, measured.questions, setup, {**known.observed, **found})
    return replace(measured, readings={**measured.readings, kind: refitted})


async def count_reading_trials(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], setups: Sequence[Setup]
) -> None:
    """In a dry run, count a trial of every candidate that could get one."""
    was_run_whole = problem.strategies or runs_whole(problem, questions)
    if was_run_whole or scope.mode.batch:  # a batch has no trials
        return
    for setup in setups:
        if reading_strategy(setup):
            await _run_trial(scope, problem, questions, setup)


async def _run_trial(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], setup: Setup
) -> dict[Attempt, list[Observed]]:
    attempt = Attempt(setup, is_whole=True)
    revisions = attempt.strategy.agents * (attempt.strategy.passes - 1)
    widening = min(MOST_WIDENING, max(1.0, TRIAL_CALLS / revisions))
    return await observe(scope, problem, questions, [attempt], round(problem.revised_questions * widening))


def _not_measured(problem: Problem, measured: Measurements, setup: Setup, strategy: ReadingStrategy) -> str | None:
    """Return what was not measured of a candidate, unless it had a trial or is close to what the probe ran."""
    reading = measured.readings[ReadingKind.of(setup)].reading.in_group(strategy.agents)
    trial = reading.trials.get(layout_of(strategy))
    if trial:
        enough = min(FEWEST_QUESTIONS, problem.revised_questions, len(measured.questions))
        return None if len(trial.questions) >= enough else "--spend stopped its trial early"
    if measured.variants[0].has_parts:
        return "it was not run from start to end"
    if not reading.reviser.calls:
        return "no revision was measured"

    near = [passes for agents, passes in reading.measured if abs(agents - strategy.agents) <= NEAR_SIZE]
    if not near:
        return f"no {strategy.name} of about that size was measured"
    if strategy.passes > max(near):
        return f"{strategy.name} was not measured over so many rounds"
    if strategy.agents == 1:  # it ends in no vote, so its revisions say all
        return None
    if any(measured.variants[index].probe.rights_differ for index in setup.team):
        return "right answers that differ split its vote, which was not measured"
    if reading.reviser.is_corrected:
        return "its revisions fit no known habit, and its vote was not measured"
    return None


def _not_proven(problem: Problem, measured: Measurements, setup: Setup, strategy: ReadingStrategy) -> str | None:
    """Return an objection if chance could explain a candidate's gain over not reading.

    Our own candidates must beat a vote of their drafts, which costs less. The user's must beat a single call.
    """
    index = setup.team[-1]
    cap = measured.variants[index].cap
    if problem.strategies or strategy.agents == 1:
        name, rival = "a single call", Setup(Single(cap=cap), (index,))
    else:
        name, rival = "a vote of its drafts", Setup(Vote(n=strategy.agents, cap=cap), (index,))
    forecasts = forecast_each(problem, measured, [setup, rival])
    gain = forecasts[setup].accuracy - forecasts[rival].accuracy
    low, _ = gap_interval(forecasts[setup], forecasts[rival])
    standard_error = (gain - low) / Z
    return None if gain > PROOF * standard_error else f"it is not shown to beat {name}"
