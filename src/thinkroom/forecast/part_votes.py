"""Forecasts of votes that go field by field, or whose answers have scores.

The pooled model knows only whole answers that are right or wrong. Here each vote is played on the probe's real samples
in many orders, and on an urn's continuation where they run out. See "Fields and scores" in docs/forecasting.md.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.model_error import ModelError, error_from_questions
from thinkroom.forecast.part_plays import PartPlays
from thinkroom.forecast.parts import Parts
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats, Probe
from thinkroom.forecast.stand_ins import choose_stand_ins
from thinkroom.forecast.vote_forecaster import DrawnVotes, Played, VoteForecast, VoteForecaster

DOUBT_OF_URN = 0.5
"""The standard error of what the urn adds to the real samples' gain, as a share of that."""


class PartVoteForecaster(VoteForecaster):
    """Forecasts for one model, from the parts of its samples. It fits no stopping tables.

    In a large probe every question is played as far as the real samples go, and only the stand-ins go further.
    """

    def __init__(self, probe: Probe, parts: Parts, calls: int, seed: int = 0) -> None:
        super().__init__(probe, calls, seed)
        self.parts = parts
        self._stand_ins = choose_stand_ins(probe)

    @cached_property
    def _long_plays(self) -> PartPlays:
        """The stand-ins, played to the most calls."""
        chosen = self._stand_ins.chosen
        return PartPlays(self.probe.only(chosen), self.parts.only(chosen), self.calls, self.seed)

    @cached_property
    def _real_plays(self) -> PartPlays:
        """All the questions, played at least as far as the real samples go."""
        if len(self._stand_ins.chosen) == len(self.probe):
            return self._long_plays
        return PartPlays(self.probe, self.parts, min(self.calls, self.replay.depth), self.seed)

    def vote(self, rule: StopRule, cap: int | None) -> VoteForecast:
        if rule.calls == 1:
            return self.single(cap)
        shortened = self.replay.shortened(rule)
        on_real_samples = self._real_plays.vote(shortened, cap) if shortened.calls > 1 else self.single(cap)
        if rule.calls <= self._real_plays.calls:
            vote = self._real_plays.vote(rule, cap)
        else:
            vote = self._continued_by_stand_ins(rule, cap, on_real_samples.right)
        from_urn = vote.right - on_real_samples.right
        error = math.hypot(DOUBT_OF_URN * from_urn.mean(), DOUBT_OF_URN * np.abs(from_urn).mean())
        gains = on_real_samples.right - self.probe.accuracy(cap)
        return replace(
            vote,
            model_error=ModelError(error, error),
            unsupported=math.hypot(error, error_from_questions(vote.right - self.probe.accuracy(cap))),
            played=Played(shortened.calls, gains) if shortened.calls > 1 else None,
        )

    def _continued_by_stand_ins(self, rule: StopRule, cap: int | None, right_on_real_samples: Floats) -> VoteForecast:
        """Give each question what its stand-in gains past the real samples, and its stand-in's calls."""
        plays = self._long_plays
        of_question = self._stand_ins.of_question
        vote = plays.vote(rule, cap)
        from_urn = vote.right - plays.vote(self.replay.shortened(rule), cap).right
        right = right_on_real_samples + from_urn[of_question]
        output_in_calls = vote.output / (plays.probe.cost(cap) + TINY)
        return replace(
            vote,
            accuracy=float(np.clip(right.mean(), 0, 1)),
            right=right,
            calls=vote.calls[of_question],
            rounds=vote.rounds[of_question],
            output=self.probe.cost(cap) * output_in_calls[of_question],
        )

    def unanimous(self, calls: int, cap: int | None) -> tuple[Floats, Floats]:
        if calls <= self._real_plays.calls:
            return self._real_plays.unanimous(calls, cap)
        agreed, right = self._long_plays.unanimous(calls, cap)
        return agreed[self._stand_ins.of_question], right[self._stand_ins.of_question]

    def draw(self, draws: int, calls: int, cap: int | None, rng: np.random.Generator) -> DrawnVotes:
        return self._long_plays.draw(self._stand_ins.of_question, draws, calls, cap, rng)

    def fitted_rules(self, cap: int | None, overhead: Floats, prices: Floats) -> dict[StopRule, float]:
        return {}
