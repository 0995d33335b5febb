"""The teams and the rules for stopping that a plan tries, in families from the simplest to the most elaborate."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from thinkroom.core.weighing import NEVER
from thinkroom.forecast.course import Course
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.result import Team
from thinkroom.forecast.scored_plays import ScoredPlays

MOST_IN_CASCADES = 9
MOST_IN_VOTES = 5
"""Teams are formed from so many variants at most, since their number grows with the cube."""
MOST_CALLS_ALONE = 24
MOST_CALLS_MIXED = 16
"""A live probe has no more samples of a question, and each further call takes longer to play than the last."""
SIZES = (2, 3, 4, 6, 9, 12, 16)
"""The most calls that are tried for a vote, besides all that its samples allow."""
THRESHOLDS = 12
THRESHOLD_RANGE = (0.02, 0.95)
"""Thresholds are evenly spaced in log odds, between these quantiles of the leading answers' confidence."""
WEAKER_LAST = 0.02
"""A cascade may end on a variant that is so much less accurate than an earlier one."""
APART = 1e-6
"""Thresholds lie so far from log odds that many answers may share, lest rounding decide which side those fall on."""


class Family(NamedTuple):
    """Teams that share their coefficients, each with its most calls."""

    teams: list[tuple[Team, int]]
    is_cascade: bool


def families(plays: ScoredPlays, costs: Sequence[float], max_calls: int) -> list[Family]:
    """Return weighted votes of one variant, cascades of two and of three, and votes that mix two or more."""
    accuracies = [samples.mean(samples.credit) for samples in plays.variants]
    scored = [(index,) for index, trust in enumerate(plays.trust) if trust.by_score]
    alone = [(team, min(max_calls, MOST_CALLS_ALONE, plays.depth_of(team))) for team in scored]
    found = [Family([(team, calls) for team, calls in alone if calls > 1], is_cascade=False)]

    members = _most_promising(accuracies, costs, MOST_IN_CASCADES)
    for stages in range(2, min(3, max_calls) + 1):
        teams = [
            (team, stages)
            for team in combinations(members, stages)
            if accuracies[team[-1]] >= max(accuracies[index] for index in team) - WEAKER_LAST
        ]
        found.append(Family(teams, is_cascade=True))

    voters = _most_promising(accuracies, costs, MOST_IN_VOTES)
    for size in range(2, len(voters) + 1):
        mixed = [(team, min(max_calls, MOST_CALLS_MIXED, plays.depth_of(team))) for team in combinations(voters, size)]
        found.append(Family([(team, calls) for team, calls in mixed if calls > size], is_cascade=False))
    return [family for family in found if family.teams]


def _most_promising(accuracies: Sequence[float], costs: Sequence[float], most: int) -> list[int]:
    """Return the variants that the fewest others beat on both counts, the cheapest first."""

    def beaten_by(index: int) -> int:
        rivals = zip(accuracies, costs, strict=True)
        return sum(accuracy > accuracies[index] and cost <= costs[index] for accuracy, cost in rivals)

    kept = sorted(range(len(costs)), key=lambda index: (beaten_by(index), -accuracies[index]))[:most]
    return sorted(kept, key=lambda index: (costs[index], accuracies[index]))


def rules_for(course: Course, is_cascade: bool) -> Floats:
    """Return the confidence that is enough after each call, rules by calls. After a rule's last call, it is all 0."""
    calls = len(course.credit)
    thresholds = _thresholds(course)
    if is_cascade and calls == 3:
        # An answer that was too doubtful for the first stage is not held to more at the second.
        return np.array([(first, second, 0) for first in thresholds for second in thresholds[:-1] if second <= first])
    sizes = [calls] if is_cascade else [*(size for size in SIZES if len(course.team) < size < calls), calls]
    return np.array([np.where(np.arange(calls) < size - 1, each, 0.0) for size in sizes for each in thresholds])


def _thresholds(course: Course) -> list[float]:
    """Return rising confidences, which end in NEVER."""
    seen = course.weighed[:-1][course.answered[:-1]]
    if not len(seen):
        return [0.5, NEVER]
    lowest, highest = np.quantile(seen, THRESHOLD_RANGE)
    edges = np.linspace(lowest, highest, THRESHOLDS + 1)
    between = (edges[:-1] + edges[1:]) / 2 - APART
    return [*np.unique(expit(between)).tolist(), NEVER]
