"""The course of a strategy that goes by scores, on which any rule for stopping can be played."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thinkroom.forecast.episodes import Episodes
from thinkroom.forecast.model_error import error_from_questions, relative_error
from thinkroom.forecast.probe import Bools, Floats, Ints
from thinkroom.forecast.result import Cost, Forecast, Team
from thinkroom.forecast.scored_samples import CALLS, TOKENS, USD


@dataclass(frozen=True)
class Course:
    """How every play would end if it stopped after each call. Arrays are calls by rows, after a bill's entries."""

    team: Team
    questions: int
    sureness: Floats
    """What a rule stops by: the leading answer's confidence, or its score."""
    weighed: Floats
    """Its log odds by the weighing, or 0 with none."""
    answered: Bools
    credit: Floats
    smoothed: Floats
    member: Ints
    """The place in the team of the variant whose answer leads."""
    bill: Floats
    """The totals so far. Its seconds are those of calls made one after another."""
    own_seconds: Floats
    verifiers_seconds: Floats
    """These two are of each call alone."""

    def last_calls(self, enough: Floats) -> Ints:
        """Return where each play stops, rules by rows. `enough` is rules by calls, and each rule must end in a stop."""
        last = np.zeros((len(enough), self.credit.shape[1]), np.int64)
        goes_on = np.ones(last.shape, bool)
        for sureness, needed in zip(self.sureness, enough.T, strict=False):
            goes_on &= sureness < needed[:, None]
            last += goes_on
        return last

    def at(self, values: Floats | Ints | Bools, last: Ints) -> Floats:
        """Return the values at the calls where the plays stop. `last` is rows, or rules by rows."""
        return np.asarray(values.take(last * values.shape[1] + np.arange(values.shape[1])), float)

    def waiting(self, ends_round: Sequence[bool] | Bools) -> Floats:
        """Return the seconds until each call's round has ended, calls by rows. A round waits for its slowest call."""
        waited = np.zeros(self.credit.shape)
        start = 0
        for call in np.flatnonzero(ends_round).tolist():
            calls = slice(start, call + 1)
            waited[start:] += self.own_seconds[calls].max(0) + self.verifiers_seconds[calls].max(0)
            start = call + 1
        return waited

    def forecast(self, enough: Sequence[float], ends_round: Sequence[bool]) -> Forecast:
        """Forecast one rule. Its accuracy is that of the smoothed grades, as far as the real ones bear them out."""
        (last,) = self.last_calls(np.array([enough]))

        def played(values: Floats | Ints | Bools) -> Floats:
            return self.at(values, last).reshape(self.questions, -1)

        right = played(self.credit).mean(1)
        smoothing = played(self.smoothed).mean(1) - right
        calls, tokens, usd = (played(self.bill[entry]).mean(1) for entry in (CALLS, TOKENS, USD))
        best_known = next(cost for cost in (usd, tokens, calls) if not np.isnan(cost).any())
        ones = np.ones((self.questions, len(last) // self.questions), np.int64)
        return Forecast(
            team=self.team,
            accuracy=float(right.mean() + min(smoothing.mean(), error_from_questions(smoothing))),
            right=right,
            cost=Cost(float(calls.mean()), float(tokens.mean()), float(usd.mean())),
            rounds=float(np.cumsum(ends_round)[last].mean()),
            basis="probe",
            cost_error=relative_error(best_known),
            shares=tuple(float((played(self.member) == place).mean()) for place in range(len(self.team))),
            reaching=tuple(float((last >= call).mean()) for call in range(len(enough))),
            episodes=Episodes(
                credit=played(self.credit),
                answered=played(self.answered) > 0,
                lead=ones,
                voters=ones,
                mean_tokens=np.ones(ones.shape),
                stage=np.zeros_like(ones),
                seconds=played(self.waiting(ends_round)),
                weighed=played(self.weighed),
            ),
        )
