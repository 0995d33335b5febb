"""Choosing among answers by their samples' scores, where a plain count would go by votes alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from thinkroom.core.calibration import chance_from
from thinkroom.core.weighing import TIE_DECIMALS, Weighing, answer_log_odds, weight_of
from thinkroom.strategies.context import StrategyContext, Turn
from thinkroom.strategies.vote_count import Evidence, VoteCount, Winner


@dataclass
class _Support:
    """The samples behind one answer."""

    surest: Turn
    sureness: float
    votes: int = 0
    weight: float = 0.0


class ScoredCount(VoteCount):
    """The answer of the sample with the highest score. Objects are taken whole, as a score is of a whole reply."""

    def __init__(self, context: StrategyContext) -> None:
        super().__init__(context)
        self._support: dict[int, _Support] = {}

    async def add(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            self.turns.append(turn)
            if turn.answer is None:
                continue
            sureness = self._sureness(turn)
            support = self._support.setdefault(await self._groups.group_of(turn.answer), _Support(turn, sureness))
            support.votes += 1
            support.weight += weight_of(sureness)
            if sureness > support.sureness:
                support.surest = turn
                support.sureness = sureness

    @property
    def winner(self) -> Winner | None:
        if not self._support:
            return None
        top = self._top
        return Winner(top.surest.answer or "", top.surest.text, top.votes, top.surest)

    @property
    def top_score(self) -> float:
        """The winner's score, or minus infinity where there is none."""
        return self._top.sureness if self._support else -math.inf

    @property
    def evidence(self) -> Evidence:
        return Evidence(lead=1, voters=1, mean_tokens=None)

    @property
    def _top(self) -> _Support:
        return max(self._support.values(), key=lambda support: support.sureness)

    def _sureness(self, turn: Turn) -> float:
        return -math.inf if turn.score is None else turn.score


class WeighedCount(ScoredCount):
    """The answer that a plan's weighing finds likeliest."""

    def __init__(self, context: StrategyContext, weighing: Weighing) -> None:
        super().__init__(context)
        self._weighing = weighing
        self._trust = dict(zip(context.variants, weighing.trust, strict=True))

    @property
    def confidence(self) -> float:
        """The chance that the winner is right, by the weighing alone."""
        return chance_from(self._log_odds(self._top)) if self._support else 0.0

    @property
    def evidence(self) -> Evidence:
        return super().evidence._replace(weighed=self._log_odds(self._top) if self._support else 0.0)

    @property
    def _top(self) -> _Support:
        return max(self._support.values(), key=lambda support: round(self._log_odds(support), TIE_DECIMALS))

    def _sureness(self, turn: Turn) -> float:
        return self._trust[turn.variant].log_odds(turn.score, turn.output_tokens)

    def _log_odds(self, support: _Support) -> float:
        rival = max((other.weight for other in self._support.values() if other is not support), default=0.0)
        behind = max(other.sureness for other in self._support.values()) - support.sureness
        coefficients = self._weighing.coefficients
        return answer_log_odds(coefficients, support.sureness, behind, math.log(support.weight), math.log1p(rival))
