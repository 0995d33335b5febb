"""What a candidate's answers will be like one by one: how long they take, and how far each can be trusted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.calibration import Calibrated
from thinkroom.forecast.episodes import Episodes, in_cascade
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.result import Forecast, ProbedVariant
from thinkroom.planning.candidates import Setup
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_calls import Observed, reading_strategy
from thinkroom.planning.revisions import ReadingKind, layout_of
from thinkroom.strategies import Cascade
from thinkroom.strategies.reading import ReadingStrategy
from thinkroom.strategies.vote import PlainVote
from thinkroom.strategies.vote_count import Evidence

WELL_PAST_LIMIT = 1.15
"""So many times the limit on waiting is more than the usual error of a forecast."""


def assess_each(problem: Problem, measured: Measurements, forecasts: Mapping[Setup, Forecast]) -> dict[Setup, Forecast]:
    """Return the forecasts with their waiting and their confidence. Those that have them stay as they are."""
    assessed = dict(forecasts)
    for setup in sorted(forecasts, key=lambda setup: setup.strategy.cap or 0):  # each cap's votes are then drawn once
        if forecasts[setup].calibrated is None:
            episodes = forecasts[setup].episodes or _episodes(problem, measured, setup)
            has_stages = isinstance(setup.strategy, Cascade) and not setup.strategy.needs_weighing
            stages = len(setup.team) if has_stages else 1
            assessed[setup] = assess(problem, forecasts[setup], episodes, stages, measured.labels)
    return assessed


def assess(
    problem: Problem, forecast: Forecast, episodes: Episodes, stages: int = 1, labels: int | None = None
) -> Forecast:
    """Return one forecast with what its episodes show. `labels` is their number, where not all questions have one."""
    calibrated = Calibrated(episodes, stages, forecast.accuracy, labels)
    cut = calibrated.cut_for(problem.precision) if problem.precision else None
    late = episodes.share_slower_than(WELL_PAST_LIMIT * problem.max_seconds) if problem.max_seconds else 0.0
    return replace(forecast, seconds=episodes.waiting(), share_late=late, calibrated=calibrated, cut=cut, episodes=None)


def _episodes(problem: Problem, measured: Measurements, setup: Setup) -> Episodes:
    variants, strategy = measured.samples_for(setup.strategy)
    team = [variants[index] for index in setup.team]
    if isinstance(strategy, Cascade):
        stages = [_fixed_vote(variant, strategy.n, strategy.cap) for variant in team[:-1]]
        return in_cascade([*stages, _fixed_vote(team[-1], strategy.last, strategy.cap)])
    if reading := reading_strategy(setup):
        observed = measured.readings[ReadingKind.of(setup)].observed
        for attempt, found in observed.items():
            if attempt.is_whole and layout_of(attempt.strategy) == layout_of(reading):
                return _of_trial(found)
        revisions = [each for found in observed.values() for each in found]
        return _of_untried_reading(problem, reading, team, strategy.cap, revisions)
    rule = strategy.own_rule if isinstance(strategy, PlainVote) else StopRule.at_lead(1, None)
    return team[0].episodes.of(setup.table or rule, strategy.cap)


def _fixed_vote(variant: ProbedVariant, calls: int, cap: int | None) -> Episodes:
    return variant.episodes.of(StopRule.at_lead(calls, None), cap)


def _of_trial(trial: Sequence[Observed]) -> Episodes:
    """Return the real episodes of a candidate that was run from start to end, one for each question."""
    scored = [each for each in trial if each.score is not None] or trial
    evidence = [each.evidence or Evidence(0, 1, None) for each in scored]

    def column(values: Sequence[float | None]) -> Floats:
        return np.array(values, float)[:, None]  # an unknown value becomes NaN

    return Episodes(
        credit=column([each.score or 0 for each in scored]),
        answered=column([each.evidence is not None for each in scored]) > 0,
        lead=column([each.lead for each in evidence]).astype(np.int64),
        voters=column([each.voters for each in evidence]).astype(np.int64),
        mean_tokens=column([each.mean_tokens or 1 for each in evidence]),
        stage=np.zeros((len(scored), 1), np.int64),
        seconds=column([each.seconds for each in scored]),
        weighed=np.zeros((len(scored), 1)),
    )


def _of_untried_reading(
    problem: Problem, strategy: ReadingStrategy, team: list[ProbedVariant], cap: int | None, seen: list[Observed]
) -> Episodes:
    """Return episodes in which every answer is as sure as any other, since nothing shows which are right.

    Each later round takes as long as the slowest of some measured revisions or, with none, as the drafts did.
    """
    drafts = [_fixed_vote(variant, math.ceil(strategy.agents / len(team)), cap) for variant in team]
    first_round = np.max([each.seconds for each in drafts], axis=0)
    later_rounds = strategy.most_replies(len(team)) // strategy.agents - 1
    turns = [
        turn for each in seen for graded in each.revisions for turn in (graded.after.turn, graded.revision.feedback)
    ]
    timed = [turn.seconds for turn in turns if turn and turn.seconds is not None]
    later = later_rounds * first_round
    if timed:
        shape = (strategy.agents, later_rounds, *first_round.shape)
        later = np.random.default_rng(problem.seed).choice(timed, shape).max(0).sum(0)
    ones = np.ones_like(drafts[0].lead)
    return replace(drafts[0], lead=ones, voters=ones, mean_tokens=ones.astype(float), seconds=first_round + later)
