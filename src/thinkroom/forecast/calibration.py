"""Fitting each answer's confidence, and the threshold below which to abstain.

See "Confidence and abstaining" in docs/forecasting.md.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from thinkroom.core.calibration import Calibration, signals
from thinkroom.core.plan import Cut
from thinkroom.core.shares import Share, wilson
from thinkroom.forecast.episodes import Episodes
from thinkroom.forecast.logistic import MOST_STEPS, SMALL_STEP, fit_logistic
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Bools, Floats, Ints

PRIOR_SPREADS = np.array([10.0, 6.0, 6.0, 3.0, 1.5, 2.0])
"""The standard deviations of the prior on the intercept, on each signal's weight and on the weighing's."""
LENGTH_RANGE = (0.01, 0.5, 0.99)
"""The quantiles of length that are the model's lowest, typical and highest."""
FEWEST_KEPT = 10
"""A precision that rests on fewer of the probe's questions than this is not claimed."""
CAUTION = 0.7
"""The threshold that keeps the most is partly lucky, so it needs this margin, in the probe's standard errors."""
KEEPS_NOTHING = 1.01
"""A threshold above every confidence."""
_SAME_CONFIDENCE = 1e-9
_LEAST_SHARE = 1e-4


class _Ranking(NamedTuple):
    """In the first three arrays, entry i is about keeping the i + 1 surest episodes."""

    confidence: Floats
    mean_confidence: Floats
    precision: Floats
    cuts: Ints
    """The entries after which a threshold can fall."""


class Calibrated:
    """A candidate's confidence, fitted to its episodes. On average it equals `accuracy`, the candidate's forecast."""

    def __init__(self, episodes: Episodes, stages: int, accuracy: float, labels: int | None = None) -> None:
        self._questions = labels or len(episodes.credit)  # guessed grades add nothing to what is known of precision
        self._episodes = episodes.credit.size
        answered = episodes.answered
        settled_by = [answered & (episodes.stage == stage) for stage in range(stages)]
        fits = [_fit(episodes, chosen) for chosen in settled_by]
        log_odds = np.concatenate([log_odds for _, log_odds in fits])
        credit = np.concatenate([episodes.credit[chosen] for chosen in settled_by])

        # The forecast has corrections that the episodes lack, so every confidence is moved to agree with it.
        shift = _shift_to_mean(log_odds, accuracy / (answered.mean() + TINY))
        self.stages = [replace(fit, intercept=fit.intercept + shift) for fit, _ in fits]
        """One for each variant that can settle a question."""

        # Most candidates are never asked for a threshold, so the ranking waits until one is.
        self._log_odds = log_odds
        self._credit = credit
        self._shift = shift

    def _ranking(self) -> _Ranking:
        surest_first = np.argsort(-self._log_odds)
        kept = np.arange(1, len(self._credit) + 1)
        kept_questions = kept * self._questions / self._episodes
        confidence = expit(self._log_odds + self._shift)[surest_first]

        # The grades show the precision even where the model has the wrong shape. They are moved as the model was.
        surprise = (self._credit - expit(self._log_odds))[surest_first]
        precision = np.clip(np.cumsum(confidence + surprise) / kept, 0, 1)

        # A threshold cannot part episodes of equal confidence.
        next_lower = np.append(confidence[1:], -1.0)
        can_cut = (confidence - next_lower > _SAME_CONFIDENCE) & (kept_questions >= FEWEST_KEPT)
        return _Ranking(confidence, np.cumsum(confidence) / kept, precision, np.flatnonzero(can_cut))

    def cut_for(self, precision: float) -> Cut:
        """Return the threshold that keeps the most answers at this precision. If none can, it keeps nothing."""
        ranking = self._ranking()
        margin = CAUTION * np.sqrt(precision * (1 - precision) / self._questions)
        is_enough = (ranking.precision >= precision + margin) & (ranking.mean_confidence >= precision)
        enough = ranking.cuts[is_enough[ranking.cuts]]
        if not len(enough):
            return Cut(KEEPS_NOTHING, Share(0.0, wilson(0.0, self._questions)), None)
        return self._cut_at(ranking, int(enough[-1]))

    def curve(self, points: int) -> list[Cut]:
        """Return about so many thresholds, from the one that keeps the least to the one that keeps all."""
        ranking = self._ranking()
        cuts = ranking.cuts
        if not len(cuts):
            return []
        wanted = np.linspace(cuts[0], cuts[-1], points)
        return [self._cut_at(ranking, int(last)) for last in np.unique(cuts[np.searchsorted(cuts, wanted)])]

    def _cut_at(self, ranking: _Ranking, last: int) -> Cut:
        """Return the threshold that keeps the surest episodes up to this one."""
        keeps_all = last == len(ranking.confidence) - 1
        threshold = 0.0 if keeps_all else float(ranking.confidence[last : last + 2].mean())
        coverage = (last + 1) / self._episodes
        precision = float(ranking.precision[last])
        return Cut(
            threshold,
            Share(coverage, wilson(coverage, self._questions)),
            Share(precision, wilson(precision, coverage * self._questions)),
        )


def _fit(episodes: Episodes, chosen: Bools) -> tuple[Calibration, Floats]:
    """Fit a logistic model to the chosen episodes, and return it with their log odds.

    A question's episodes together weigh as one observation, so that a small probe gets small weights.
    """
    if not chosen.any():
        return Calibration(0.0, (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0)), np.zeros(0)
    length = np.log1p(episodes.mean_tokens[chosen])
    lowest, typical, highest = map(float, np.quantile(length, LENGTH_RANGE))
    length = np.clip(length, lowest, highest) - typical
    of_vote = signals(episodes.lead[chosen] * 1.0, episodes.voters[chosen] * 1.0, length)
    known = np.column_stack([*of_vote, episodes.weighed[chosen]])
    centre = known.mean(0)
    inputs = np.column_stack([np.ones(len(known)), known - centre])

    fitted, log_odds = fit_logistic(inputs, episodes.credit[chosen], 1 / episodes.credit.shape[1], PRIOR_SPREADS)
    intercept = float(fitted[0] - fitted[1:] @ centre)
    return Calibration(intercept, tuple(fitted[1:-1].tolist()), (lowest, typical, highest), float(fitted[-1])), log_odds


def _shift_to_mean(log_odds: Floats, mean: float) -> float:
    """Return what to add to all the log odds, so that their chances have this mean."""
    wanted = logit(np.clip(mean, _LEAST_SHARE, 1 - _LEAST_SHARE))
    shift = 0.0
    for _ in range(MOST_STEPS if len(log_odds) else 0):
        step = float(wanted - logit(expit(log_odds + shift).mean()))
        shift += step
        if abs(step) < SMALL_STEP**2:
            break
    return shift
