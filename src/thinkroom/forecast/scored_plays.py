"""Playing strategies that go by scores on the probe's real samples. See "Scores" in docs/forecasting.md."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thinkroom.core.weighing import NEVER, Coefficients, Trust, Weighing
from thinkroom.forecast.course import Course
from thinkroom.forecast.model_error import NO_ERROR, ModelError
from thinkroom.forecast.probe import NO_ANSWER, Floats, Ints
from thinkroom.forecast.result import Forecast, Team
from thinkroom.forecast.scored_samples import SECONDS, ScoredSamples
from thinkroom.forecast.smoothing import smoothed_credit
from thinkroom.forecast.standings import Calls, fit_coefficients, leaders
from thinkroom.forecast.trust import fit_trust, log_odds_of

ROWS = 2000
"""The plays of all questions together. Each takes a question's samples in a new order, which lowers the noise."""
FITTED_CALLS = 12_000
"""The calls of all the plays to which five coefficients are fitted. More would not change them."""
FEWEST_FITTED_ROWS = 100


class ScoredPlays:
    """The samples of a plan's variants, each put in the same few random orders for every strategy."""

    def __init__(self, variants: Sequence[ScoredSamples], calls: int, seed: int) -> None:
        self.variants = variants
        self.questions = len(variants[0].groups)
        self.trust: list[Trust] = [fit_trust(samples) for samples in variants]
        self._log_odds = [log_odds_of(trust, samples) for trust, samples in zip(self.trust, variants, strict=True)]
        self._rng = np.random.default_rng(seed)
        has_repeats = any(samples.groups.shape[1] > 1 for samples in variants)
        self.plays = max(1, ROWS // self.questions) if has_repeats else 1
        self._orders = [samples.orders(self.plays, calls, self._rng) for samples in variants]
        self._question_of_row = np.arange(self.questions).repeat(self.plays)

    @cached_property
    def _smoothed(self) -> list[Floats]:
        return smoothed_credit(self.variants, self._log_odds)

    def fit(self, teams: Sequence[tuple[Team, int]]) -> Coefficients:
        """Return the coefficients that suit these teams, each with its most calls."""
        all_rows = len(self._question_of_row)
        rows = max(FEWEST_FITTED_ROWS, FITTED_CALLS // sum(calls for _, calls in teams))
        plays = []
        for team, calls in teams:
            chosen = self._rng.permutation(all_rows)[:rows]
            groups, log_odds, credit = self._calls(team, calls)
            plays.append(Calls(groups[:, chosen], log_odds[:, chosen], credit[:, chosen]))
        return fit_coefficients(plays, self.questions)

    def weighed(self, team: Team, calls: int, coefficients: Coefficients) -> Course:
        """Return the course of a team whose members are called in turn, and whose answers are weighed."""
        leader, log_odds = leaders(self._calls(team, calls), coefficients)
        confidence = (1 + np.tanh(log_odds / 2)) / 2
        is_verified = [self.trust[index].by_score is not None for index in team]
        return self._course(team, leader, confidence, np.nan_to_num(log_odds, neginf=0.0), is_verified)

    def forecast_weighing(self, course: Course, coefficients: Coefficients, enough: Sequence[float]) -> Forecast:
        """Forecast the weighing that stops at these confidences, on its team's course."""
        weighing = Weighing(tuple(self.trust[index] for index in course.team), coefficients, tuple(enough))
        forecast = course.forecast(enough, [needed < NEVER for needed in enough])
        return self._with_reach(replace(forecast, weighing=weighing), course, len(enough))

    def forecast_fixed(self, team: Team, calls: int) -> Forecast:
        """Forecast weighing so many calls of a team, which all go out together."""
        coefficients = self.fit([(team, calls)])
        course = self.weighed(team, calls, coefficients)
        course = replace(course, smoothed=course.credit)  # nothing was searched, so nothing needs smoothing
        return self.forecast_weighing(course, coefficients, [NEVER] * (calls - 1) + [0.0])

    def forecast_best(self, index: int, calls: int, enough: float | None) -> Forecast:
        """Forecast taking the highest score of so many samples, or the first that is `enough`."""
        samples = self.variants[index]
        lowest = np.finfo(float).min  # an answer with no score comes after those with one, and before no answer
        ranked = np.where(samples.answered, np.nan_to_num(samples.scores, nan=lowest), -np.inf)
        scores = self._in_turn((index,), calls, {index: ranked})
        leader = np.array([scores[: call + 1].argmax(0) for call in range(calls)])
        course = self._course((index,), leader, np.maximum.accumulate(scores), np.zeros(scores.shape), [True])
        course = replace(course, smoothed=course.credit)  # nothing was searched, so nothing needs smoothing
        before_last = [math.inf if enough is None else enough] * (calls - 1)
        forecast = course.forecast([*before_last, -math.inf], [enough is not None] * (calls - 1) + [True])
        return self._with_reach(forecast, course, calls)

    def single_credit(self, index: int) -> Floats:
        """Return the smoothed credit of one call of a variant, for each row."""
        by_question = (self._smoothed[index] * self.variants[index].fair_weights).sum(1)
        return np.asarray(by_question.repeat(self.plays))

    def depth_of(self, team: Team) -> int:
        """Return the most calls of a team in turn that the samples allow."""
        return len(team) * min(self.variants[index].depth for index in team)

    def _with_reach(self, forecast: Forecast, course: Course, calls: int) -> Forecast:
        """Note how far the samples reach. Past that they repeat, so each doubling may add what the last one did."""
        depth = self.depth_of(course.team)
        error = NO_ERROR
        if calls > depth:
            last_doubling = course.credit[depth - 1].mean() - course.credit[max(0, depth // 2 - 1)].mean()
            unseen = (abs(last_doubling) if depth > len(course.team) else 1 - forecast.accuracy) * math.log2(
                calls / depth
            )
            error = ModelError(float(unseen) / 4, float(unseen) / 2)
        return replace(forecast, model_error=error, sampled_calls=depth)

    def _calls(self, team: Team, calls: int) -> Calls:
        return Calls(
            groups=self._in_turn(team, calls, {index: self.variants[index].groups for index in team}),
            log_odds=self._in_turn(team, calls, {index: self._log_odds[index] for index in team}),
            credit=self._in_turn(team, calls, {index: self.variants[index].credit for index in team}),
        )

    def _in_turn(self, team: Team, calls: int, values: Mapping[int, NDArray[Any]]) -> NDArray[Any]:
        """Return the members' values for the sample of each call. Questions by samples become calls by rows."""
        taken = []
        for call in range(calls):
            turn, place = divmod(call, len(team))
            index = team[place]
            taken.append(values[index][..., self._question_of_row, self._orders[index][:, turn]])
        return np.stack(taken, axis=-2)

    def _course(self, team: Team, leader: Ints, sureness: Floats, weighed: Floats, is_verified: list[bool]) -> Course:
        calls = len(leader)
        members = {index: self.variants[index] for index in team}

        def of_leader(values: Mapping[int, NDArray[Any]]) -> NDArray[Any]:
            return np.take_along_axis(self._in_turn(team, calls, values), leader, 0)

        own = self._in_turn(team, calls, {index: samples.bill for index, samples in members.items()})
        verifying = self._in_turn(team, calls, {index: samples.verifiers_bill for index, samples in members.items()})
        verifying = np.where(np.resize(is_verified, calls)[:, None], verifying, 0.0)
        return Course(
            team=team,
            questions=self.questions,
            sureness=sureness,
            weighed=weighed,
            answered=of_leader({index: samples.groups for index, samples in members.items()}) != NO_ANSWER,
            credit=of_leader({index: samples.credit for index, samples in members.items()}),
            smoothed=of_leader({index: self._smoothed[index] for index in team}),
            member=leader % len(team),
            bill=(own + verifying).cumsum(1),
            own_seconds=own[SECONDS],
            verifiers_seconds=verifying[SECONDS],
        )
