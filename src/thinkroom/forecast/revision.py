"""What a model does with the answers that it has read, as a mix of a few habits fitted to a revision probe."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Probe

AFRESH, FOLLOW, COPY, RECOGNISE, INSIGHT, LAPSE, SILENCE = range(7)
"""Solve as if alone; take the commonest answer read; take any answer read; take the right answer if it was read;
find the right answer anyway; make a new mistake; state no answer. With nothing to take, a model solves alone."""
_PRIOR = np.array([1.5, 1.0, 1.0, 0.2, 0.05, 0.2, 0.05])
"""In revisions. It expects reading to spread answers, not to improve them."""
_STRETCHES = np.geomspace(0.05, 8, 111)
_RESAMPLES = 100


@dataclass(frozen=True)
class Revised:
    """One call that read earlier answers. Answers are in the probe's codes; a new wrong one has a new code."""

    question: int
    read: tuple[int, ...]
    answer: int
    tokens: float
    cap: float = np.inf
    cut_off: bool = False


@dataclass(frozen=True)
class Reviser:
    """With no arguments it is the paper's agent, for whom reading changes nothing but the room."""

    habits: Floats = field(default_factory=lambda: np.eye(len(_PRIOR))[AFRESH])
    stretch: float = 1.0
    """A revision's length over a first draft's."""
    error: float = 0.0
    """The standard error of a revision's accuracy."""
    calls: int = 0

    def chance_right(self, probe: Probe, question: int, read: Sequence[int]) -> float:
        return float(self.habits @ _chances(_Alone(probe), question, read, RIGHT))


def fit_reviser(probe: Probe, revised: Sequence[Revised], seed: int = 0) -> Reviser:
    if not revised:
        return Reviser()
    alone, whole = _Alone(probe), [call for call in revised if not call.cut_off]
    if not whole:
        return Reviser(_PRIOR / _PRIOR.sum(), _stretch(probe, revised), 0.5, len(revised))
    seen = np.array([_chances(alone, call.question, call.read, call.answer) for call in whole])
    right = np.mean([_chances(alone, call.question, call.read, RIGHT) for call in whole], 0)

    # The first row of weights is the data as it is; the others are Bayesian bootstraps over questions.
    _, question = np.unique([call.question for call in whole], return_inverse=True)
    weights = np.random.default_rng(seed).exponential(size=(_RESAMPLES, question.max() + 1))[:, question]
    weights[0] = 1
    habits = np.tile(_PRIOR / _PRIOR.sum(), (_RESAMPLES, 1))
    for _ in range(150):
        habits = habits * ((weights / (habits @ seen.T + 1e-12)) @ seen) + _PRIOR
        habits /= habits.sum(1, keepdims=True)
    error = np.hypot((habits @ right).std(), 0.5 / len(whole))
    return Reviser(habits[0], _stretch(probe, revised), float(error), len(revised))


class _Alone:
    """The chance of each answer from a call that has read nothing, by the probe's counts."""

    def __init__(self, probe: Probe) -> None:
        self.counts = probe.counts()
        right, answered = self.counts[:, RIGHT], self.counts.sum(1)
        mean = (right.sum() + 0.5) / (answered.sum() + 1)
        both = ((right * (right - 1)).sum() + 0.33) / ((answered * (answered - 1)).sum() + 1)
        weight = 1 / np.clip((both - mean**2) / (mean * (1 - mean)), 0.02, 0.98) - 1
        self.right = (right + weight * mean) / (answered + weight)

    def chance(self, question: int, answer: int) -> float:
        if answer in (RIGHT, NO_ANSWER):
            return float(self.right[question]) if answer == RIGHT else 0.0
        wrong = self.counts[question, RIGHT + 1 :]
        given = int(self.counts[question, answer]) if answer < self.counts.shape[1] else 0
        share = (given - 0.3 if given else 0.7 + 0.3 * (wrong > 0).sum()) / (wrong.sum() + 0.7)
        return float((1 - self.right[question]) * share)


def _chances(alone: _Alone, question: int, read: Sequence[int], answer: int) -> Floats:
    """The chance of an answer under each habit."""
    votes = Counter(code for code in read if code != NO_ANSWER)
    afresh = alone.chance(question, answer)
    top = [code for code, count in votes.items() if count == max(votes.values())]
    return np.array(
        [
            afresh,
            (answer in top) / len(top) if votes else afresh,
            votes[answer] / votes.total() if votes else afresh,
            answer == RIGHT if RIGHT in votes else afresh,
            answer == RIGHT,
            answer > RIGHT and answer not in votes,
            answer == NO_ANSWER,
        ]
    )


def _stretch(probe: Probe, revised: Sequence[Revised]) -> float:
    """The factor at which the questions' drafts, under the revisions' caps, would be as long as the revisions."""
    rows = [call.question for call in revised]
    drafts, caps = Probe(probe.answers[rows], probe.tokens[rows]), np.array([[call.cap] for call in revised])
    lengths = np.array([drafts.mean(np.minimum(drafts.tokens * stretch, caps)).sum() for stretch in _STRETCHES])
    return float(_STRETCHES[np.abs(lengths - sum(call.tokens for call in revised)).argmin()])
