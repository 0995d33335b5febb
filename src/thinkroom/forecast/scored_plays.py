"""Playing strategies that go by scores on the probe's real samples. See "Scores" in docs/forecasting.md.

A *play* takes one question's samples in one random order, as if they were fresh calls. Each play is a *row* of the
arrays here. A *team* is the variants that are called in turn, and its *course* holds, after each call of each play,
the leading answer, how sure it is and what has been spent. A rule for stopping is then forecast from the course alone.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thinkroom.core.shares import Z
from thinkroom.core.weighing import NEVER, Coefficients, Trust, Weighing
from thinkroom.forecast.course import Course
from thinkroom.forecast.model_error import ModelError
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
LEAST_CHANGE = 0.03
"""What twice the calls may change, even where the samples show accuracy standing still."""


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
        self._question_of_row = np.arange(self.questions).repeat(self.plays)

        # The members of a team must answer the same question. A variant alone may borrow a deeper one's samples.
        self._in_team = [self._draws(samples, self._question_of_row, calls) for samples in variants]
        self._alone = [self._draws(samples, samples.stand_ins(self.plays, self._rng), calls) for samples in variants]

    def _draws(self, samples: ScoredSamples, questions: Ints, calls: int) -> tuple[Ints, Ints]:
        """Return the question whose samples each row uses, and the order in which it takes them."""
        return questions, samples.orders(questions, calls, self._rng)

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
        if len(team) == 1:
            return self.variants[team[0]].depth
        return len(team) * min(self.variants[index].even_depth for index in team)

    def _borrows(self, team: Team, calls: int) -> bool:
        """Return whether questions with too few samples for these calls take those of a question that has more."""
        return len(team) == 1 and calls > self.variants[team[0]].even_depth

    def _with_reach(self, forecast: Forecast, course: Course, calls: int) -> Forecast:
        """Add the errors from samples that a question lacks: those that it borrows, and those that it repeats."""
        depth = self.depth_of(course.team)
        from_borrowing = self._error_of_borrowing(course, calls)
        from_repeating = 0.0
        if calls > depth:  # each doubling past the samples could change as much as the last one within them
            last_doubling = abs(course.credit[depth - 1].mean() - course.credit[max(0, depth // 2 - 1)].mean())
            change = max(last_doubling, LEAST_CHANGE) if depth > len(course.team) else 1 - forecast.accuracy
            from_repeating = float(change) * math.log2(calls / depth) / Z
        error = math.hypot(from_borrowing, from_repeating)
        return replace(forecast, model_error=ModelError(error, error), sampled_calls=depth)

    def _error_of_borrowing(self, course: Course, calls: int) -> float:
        """Return the standard error that comes from a few questions standing for many."""
        questions, _ = self._alone[course.team[0]]
        is_borrowed = questions != self._question_of_row
        if not self._borrows(course.team, len(course.credit)) or not is_borrowed.any():
            return 0.0
        change = (course.credit[calls - 1] - course.credit[0])[is_borrowed]
        return float(is_borrowed.mean() * change.std() / math.sqrt(len(np.unique(questions[is_borrowed]))))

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
            questions, order = self._alone[index] if self._borrows(team, calls) else self._in_team[index]
            taken.append(values[index][..., questions, order[:, turn]])
        return np.stack(taken, axis=-2)

    def _course(self, team: Team, leader: Ints, sureness: Floats, weighed: Floats, is_verified: list[bool]) -> Course:
        """Return a team's course. `leader` says which call's answer leads after each call, and is calls by rows."""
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
