"""All the gains from voting that a probe allows, with no prior. See "The range of the gain" in docs/forecasting.md.

Four samples cannot tell a question that is right 40% of the time from one that is right 60%, and a large vote turns on
just that. The models in `skill.py` and `confidence.py` fill the gap with assumptions. This one assumes only that a task
is some mixture of kinds of question, and looks for the mixtures with the least and the most gain that fit the probe.
"""

from dataclasses import dataclass

import numpy as np

from thinkroom.forecast.posterior import EPSILON, TINY
from thinkroom.forecast.probe import RIGHT, Floats, Ints, Probe
from thinkroom.forecast.question_kinds import kind_gains, kind_log_likelihood

SIZES = (3, 5, 9, 15, 25, 41, 101)
"""The votes for which the range is found. Others are interpolated, and one past the last is taken for the last."""
OUTER = 2.2
"""The standard errors of the outer bounds. It is above 1.96, as they are found on a grid and carried to other rules."""
MOST_QUESTIONS = 2000
"""A larger probe counts as this many questions. Past that, the grid of kinds is too coarse to be taken literally."""
_FIT_STEPS = 400
"""The steps of EM towards the best mixture. The likelihood is then within a small part of the levels below."""
_SEARCH_STEPS = 300
"""The steps towards each extreme mixture."""
_ADJUST_EVERY = 6
"""The steps between adjustments of the pull, which let the mixture follow the last one."""
_FIRST_PULL = 0.3
"""The log likelihood a question that a whole unit of gain is worth, at the start of the search."""
_LARGEST_ADJUSTMENT = 1.5
"""The most that one adjustment multiplies or divides the pull by, so that it does not overshoot."""
_REVIVAL = 0.01
"""The share of an even mixture in the start of the search. A kind with no weight could never gain any."""
_NEGLIGIBLE = 1e-100
"""A likelihood below this share of the best kind's changes no sum. Products that near underflow are very slow."""


@dataclass(frozen=True)
class GainRange:
    """The gain of a fixed vote over one answer, where every call gives an answer. Each array is by size."""

    sizes: Floats
    lowest: Floats
    highest: Floats
    """With `lowest`, the profile-likelihood interval that stands for 95%."""
    likely_lowest: Floats
    likely_highest: Floats
    """The same at one standard error: the gains that the probe has nothing against."""


def vote_sizes(most_calls: int) -> list[int]:
    """Return the sizes at which the range is found, for votes of up to so many calls."""
    return sorted({min(size, most_calls) for size in SIZES})


def fit_gain_range(probe: Probe, most_calls: int) -> GainRange:
    """Return the range of the gain. Questions on which no sample gave an answer are taken to gain nothing."""
    sizes = vote_sizes(most_calls)
    right = probe.right_counts()
    wrong = probe.counts()[:, RIGHT + 1 :]
    answered = right.any(1) | wrong.any(1)
    if not answered.any():
        return GainRange(np.array(sizes, float), *np.zeros((4, len(sizes))))

    right, wrong, questions = _distinct_outcomes(right[answered], wrong[answered])
    log_likelihood = kind_log_likelihood(right, wrong, probe.rights_differ)
    likelihood = np.exp(log_likelihood - log_likelihood.max(1, keepdims=True))
    likelihood[likelihood < _NEGLIGIBLE] = 0
    questions *= min(1.0, MOST_QUESTIONS / questions.sum())
    gains = kind_gains(tuple(sizes), probe.rights_differ)

    # One search for each bound and size. Seeking the most loss is seeking the most of the negated gain.
    signs = np.repeat([-1, 1, -1, 1], len(sizes))
    standard_errors = np.repeat([OUTER, OUTER, 1, 1], len(sizes))
    objectives = signs[:, None] * np.tile(gains, (4, 1))
    extremes = signs * most_within(likelihood, questions, objectives, standard_errors**2 / 2)
    return GainRange(np.array(sizes, float), *(answered.mean() * extremes.reshape(4, -1)))


def _distinct_outcomes(right: Ints, wrong: Ints) -> tuple[Ints, Ints, Floats]:
    """Return each distinct pair of groupings of right and of wrong samples, and how many questions had it."""
    sizes = np.hstack([np.sort(right, 1), np.sort(wrong, 1)])
    distinct, questions = np.unique(sizes, axis=0, return_counts=True)
    return distinct[:, : right.shape[1]], distinct[:, right.shape[1] :], questions.astype(float)


def most_within(likelihood: Floats, questions: Floats, objectives: Floats, allowed_drops: Floats) -> Floats:
    """Return each objective's largest mean, over mixtures whose log likelihood is within its drop of the best.

    Args:
        likelihood: The chance of each outcome under each kind, outcomes by kinds. A row may have any scale.
        questions: How many questions had each outcome.
        objectives: The value of each kind, searches by kinds.
        allowed_drops: For each search, how far the log likelihood may fall.

    Each search maximises the log likelihood plus a pull times the objective, which is concave, by multiplicative steps
    like those of EM. The pull is adjusted until the likelihood has fallen as far as it may.
    """
    shares = questions / questions.sum()
    kinds = likelihood.shape[1]

    def log_likelihood(mixtures: Floats) -> Floats:
        return np.asarray(np.log(mixtures @ likelihood.T + TINY) @ questions)

    def step(mixtures: Floats, bonus: Floats | float) -> Floats:
        gradient = (shares / (mixtures @ likelihood.T + TINY)) @ likelihood + bonus
        moved = mixtures * gradient + EPSILON
        return np.asarray(moved / moved.sum(1, keepdims=True))

    best = np.full((1, kinds), 1 / kinds)
    for _ in range(_FIT_STEPS):
        best = step(best, 0.0)
    top = log_likelihood(best)[0]

    mixtures = np.tile((1 - _REVIVAL) * best + _REVIVAL / kinds, (len(objectives), 1))
    above_least = objectives - objectives.min(1, keepdims=True)
    pulls = np.full(len(objectives), _FIRST_PULL)
    for _ in range(_SEARCH_STEPS // _ADJUST_EVERY):
        bonus = pulls[:, None] * above_least
        for _ in range(_ADJUST_EVERY):
            mixtures = step(mixtures, bonus)
        drops = np.maximum(top - log_likelihood(mixtures), EPSILON)
        # Near the best mixture, the drop grows with the square of the pull. Half of the full adjustment is made.
        pulls *= np.clip((allowed_drops / drops) ** (1 / 4), 1 / _LARGEST_ADJUSTMENT, _LARGEST_ADJUSTMENT)
    return np.asarray((mixtures * objectives).sum(1))
