"""A candidate's answers to the probe's questions, many times over. Waiting and confidence are read off them.

See "Episodes" in docs/forecasting.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.core.waiting import Waiting, waiting_of
from thinkroom.forecast.durations import FEWEST_TIMED, Durations
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints
from thinkroom.forecast.vote_forecaster import SMALL_VOTE, DrawnVotes, VoteForecaster

ROWS = 3000
"""The episodes of all questions together, which put a 95th percentile within about half a percentile."""
FEWEST_DRAWS = 4
MOST_ROWS = 8000
"""A large probe gets fewer draws than that, down to one, to stay within so many episodes. Its size lowers the noise."""


@dataclass(frozen=True)
class Episodes:
    """All arrays are questions by draws, and every draw is equally likely."""

    credit: Floats
    """The chance that the answer is right, or its score."""
    answered: Bools
    lead: Ints
    voters: Ints
    mean_tokens: Floats
    """These three are of the replies that decided the answer."""
    stage: Ints
    """The place in the team of the variant that settled it."""
    seconds: Floats
    """NaN where the durations are unknown."""
    weighed: Floats
    """The log odds that a weighing gave the answer, or 0 where none did."""

    def share_slower_than(self, seconds: float) -> float:
        """Return the share of the timed answers that take longer than this."""
        return float((self.seconds > seconds).sum() / max(1, (~np.isnan(self.seconds)).sum()))

    def waiting(self) -> Waiting | None:
        """Return how long the answers take, or None where that is unknown."""
        timed = np.sort(self.seconds[~np.isnan(self.seconds)])
        return waiting_of(timed.tolist()) if len(timed) >= FEWEST_TIMED * self.seconds.size else None


class VoteEpisodes:
    """Makes the episodes of one variant's single calls and votes. All share their draws, to differ by little noise."""

    def __init__(self, votes: VoteForecaster, durations: Durations, seed: Sequence[int]) -> None:
        self._votes = votes
        self._durations = durations
        self._seed = seed
        self._shape = (len(votes.probe), _draws_for(len(votes.probe)))
        self._untimed = np.full(self._shape, np.nan)
        self._unweighed = np.zeros(self._shape)
        self._cached_draws = lru_cache(2)(self._draws)

    def of(self, rule: StopRule, cap: int | None) -> Episodes:
        """Return the episodes of a vote that stops by `rule`."""
        if rule.calls == 1:
            return self._single(cap)
        depth = min(self._votes.calls, SMALL_VOTE) if rule.calls <= SMALL_VOTE else self._votes.calls
        drawn, seconds = self._cached_draws(cap, depth)
        counts = drawn.counts
        calls, _ = counts.play(rule)
        end = (calls - 1, np.arange(len(calls)))
        return Episodes(
            credit=drawn.credit(calls, rule.shortest_wins).reshape(self._shape),
            answered=(counts.earliest_leader[end] != NO_ANSWER).reshape(self._shape),
            lead=counts.lead[end].reshape(self._shape),
            voters=calls.reshape(self._shape),
            mean_tokens=(counts.spent[end] / calls).reshape(self._shape),
            stage=np.zeros(self._shape, np.int64),
            seconds=self._untimed if seconds is None else counts.seconds(rule, calls, seconds).reshape(self._shape),
            weighed=self._unweighed,
        )

    def _single(self, cap: int | None) -> Episodes:
        """Take each question's real samples in turn."""
        probe = self._votes.probe
        rng = np.random.default_rng(self._seed)
        have = probe.present[:, : probe.common_samples].sum(1, keepdims=True)
        samples = (rng.integers(have) + np.arange(self._shape[1])) % have

        def of_samples(values: Floats | Bools) -> Floats:
            return np.asarray(np.take_along_axis(values, samples, 1), float)

        tokens = of_samples(probe.tokens)
        answered = (of_samples(probe.answers > NO_ANSWER) > 0) & (tokens <= (cap or np.inf))
        return Episodes(
            credit=of_samples(probe.answers == RIGHT if probe.scores is None else probe.scores) * answered,
            answered=answered,
            lead=answered.astype(np.int64),
            voters=np.ones(self._shape, np.int64),
            mean_tokens=np.minimum(tokens, cap or np.inf),
            stage=np.zeros(self._shape, np.int64),
            seconds=self._durations.of_samples(samples, cap, rng) if self._durations.are_known else self._untimed,
            weighed=self._unweighed,
        )

    def _draws(self, cap: int | None, calls: int) -> tuple[DrawnVotes, Floats | None]:
        """Return votes of so many calls, and each call's seconds, calls by rows, if those are known."""
        rng = np.random.default_rng(self._seed)
        drawn = self._votes.draw(self._shape[1], calls, cap, rng)
        if not self._durations.are_known:
            return drawn, None
        tokens = np.diff(drawn.counts.spent, axis=0, prepend=0)
        return drawn, self._durations.draw(tokens.reshape(calls, *self._shape), rng).reshape(tokens.shape)


def _draws_for(questions: int) -> int:
    """Return how many episodes each question gets."""
    wanted = max(FEWEST_DRAWS, math.ceil(ROWS / questions))
    affordable = max(1, MOST_ROWS // questions)
    return min(wanted, affordable)


def in_cascade(stages: Sequence[Episodes]) -> Episodes:
    """Return the episodes in which each stage but the last settles a question if all its replies agree."""
    joined = replace(stages[-1], stage=stages[-1].stage + len(stages) - 1)
    for place in reversed(range(len(stages) - 1)):
        own = replace(stages[place], stage=stages[place].stage + place)
        passed_on = replace(joined, seconds=own.seconds + joined.seconds)
        settles = own.lead == own.voters
        names = [field.name for field in fields(Episodes)]
        joined = Episodes(**{name: np.where(settles, getattr(own, name), getattr(passed_on, name)) for name in names})
    is_timed = all(stage.waiting() for stage in stages)  # else only the questions that stop early would have a time
    return joined if is_timed else replace(joined, seconds=joined.seconds * np.nan)
