"""What a model does with the answers that it has read, as a mixture of a few habits fitted to real revisions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Probe

# The habits, as indices into `Reviser.habits`. With no answer to take, FOLLOW, COPY and RECOGNISE act as AFRESH.
AFRESH = 0
"""Solve the question as if nothing had been read."""
FOLLOW = 1
"""Take the commonest answer that was read."""
COPY = 2
"""Take the answer of one message, picked at random."""
RECOGNISE = 3
"""Take the right answer if it was read."""
INSIGHT = 4
"""Find the right answer, whatever was read."""
LAPSE = 5
"""Give a wrong answer that was not read."""
SILENCE = 6
"""State no answer."""

_PRIOR_REVISIONS = np.array([1.5, 1.0, 1.0, 0.2, 0.05, 0.2, 0.05])
"""The pseudo-count of each habit. It expects reading to spread answers, not to improve them."""
_PRIOR_HABITS = _PRIOR_REVISIONS / _PRIOR_REVISIONS.sum()
_EM_STEPS = 150
"""The steps of EM for the habits. It takes many, because several habits often explain the same revision."""
_RESAMPLES = 100
"""The fits from which the standard error is taken. So many give it to about 7% of its size."""
_LARGEST_DEVIATION = 0.5
"""The most that the standard deviation of a right-or-wrong outcome can be."""
_STRETCHES = np.geomspace(0.05, 8, 111)
"""The ratios of a revision's length to a draft's that are tried, in steps of about 5%."""

_UNIFORM_MEAN = 0.5
_UNIFORM_MEAN_SQUARE = 0.33
"""The first two moments of a uniform chance. Each counts as one observation, which steadies a small probe."""
_CORRELATION_RANGE = (0.02, 0.98)
"""Limits on the correlation between a question's samples, so that the Beta prior's weight is finite and above 0."""
_ERROR_DISCOUNT = 0.3
_ERROR_STRENGTH = 0.7
"""The Pitman-Yor urn for a question's wrong answers (see `urns.Urns`). Two of its errors agree 41% of the time."""


@dataclass(frozen=True)
class Revised:
    """One real call that read earlier answers. Answers are in the probe's codes; a new wrong one has a new code."""

    question: int
    """The question's row in the probe."""
    read: tuple[int, ...]
    """The answers in the messages that the call read."""
    answer: int
    """The answer that it gave."""
    tokens: float
    """The tokens that it wrote."""
    cap: float = np.inf
    """The most that it was allowed to write."""
    cut_off: bool = False
    """Whether the cap ended it. Such a call tells of length only, not of habits."""


@dataclass(frozen=True)
class Reviser:
    """How a model revises. With no arguments it is the paper's agent, for whom reading changes nothing but the room."""

    habits: Floats = field(default_factory=lambda: np.eye(len(_PRIOR_HABITS))[AFRESH])
    """The chance that a revision follows each habit."""
    stretch: float = 1.0
    """A revision's length over a first draft's."""
    error: float = 0.0
    """The standard error of a revision's accuracy."""
    calls: int = 0
    """The number of real revisions behind the fit."""

    def chance_right(self, probe: Probe, question: int, read: Sequence[int]) -> float:
        """Return the chance that a revision of this probe question is right, after reading these answers."""
        return float(self.habits @ _chance_by_habit(_FirstDrafts(probe), question, read, RIGHT))


def fit_reviser(probe: Probe, revised: Sequence[Revised], seed: int = 0) -> Reviser:
    """Fit a model's habits and the length of its revisions.

    Args:
        probe: The model's first drafts, which say what it would answer afresh.
        revised: Its real revisions of some of those questions. With none, the result is the paper's agent.
        seed: The seed of the bootstrap for the standard error.
    """
    if not revised:
        return Reviser()
    stretch = _fit_stretch(probe, revised)
    finished = [call for call in revised if not call.cut_off]
    if not finished:
        return Reviser(_PRIOR_HABITS.copy(), stretch, error=_LARGEST_DEVIATION, calls=len(revised))

    drafts = _FirstDrafts(probe)
    likelihood = np.array([_chance_by_habit(drafts, call.question, call.read, call.answer) for call in finished])
    habits = _fit_habits(likelihood, _bootstrap_weights(finished, seed))

    accuracy_by_habit = np.mean([_chance_by_habit(drafts, call.question, call.read, RIGHT) for call in finished], 0)
    bootstrap_error = (habits @ accuracy_by_habit).std()
    # The bootstrap shows no spread when all revisions are alike, so half of one revision's weight is added.
    error = np.hypot(bootstrap_error, _LARGEST_DEVIATION / len(finished))
    return Reviser(habits[0], stretch, error=float(error), calls=len(revised))


def _bootstrap_weights(revised: Sequence[Revised], seed: int) -> Floats:
    """Return weights, resamples by revisions. Row 0 is all ones; the others are Bayesian bootstraps over questions."""
    questions, question_of_call = np.unique([call.question for call in revised], return_inverse=True)
    by_question = np.random.default_rng(seed).exponential(size=(_RESAMPLES, len(questions)))
    weights = by_question[:, question_of_call]
    weights[0] = 1
    return weights


def _fit_habits(likelihood: Floats, weights: Floats) -> Floats:
    """Fit the mixture by EM under each row of weights, and return it as resamples by habits.

    `likelihood` is the chance of each revision's answer under each habit, revisions by habits.
    """
    habits = np.tile(_PRIOR_HABITS, (len(weights), 1))
    for _ in range(_EM_STEPS):
        chance_of_answer = habits @ likelihood.T + EPSILON
        expected_revisions = habits * ((weights / chance_of_answer) @ likelihood)
        habits = expected_revisions + _PRIOR_REVISIONS
        habits /= habits.sum(1, keepdims=True)
    return habits


class _FirstDrafts:
    """The chance of each answer from a call that has read nothing, by the probe's counts."""

    def __init__(self, probe: Probe) -> None:
        self._counts = probe.counts()
        right = self._counts[:, RIGHT]
        answered = self._counts.sum(1)

        # A Beta prior on each question's accuracy, by the method of moments.
        mean = (right.sum() + _UNIFORM_MEAN) / (answered.sum() + 1)
        right_pairs = (right * (right - 1)).sum()
        pairs = (answered * (answered - 1)).sum()
        mean_square = (right_pairs + _UNIFORM_MEAN_SQUARE) / (pairs + 1)
        correlation = np.clip((mean_square - mean**2) / (mean * (1 - mean)), *_CORRELATION_RANGE)
        prior_samples = 1 / correlation - 1
        self._accuracy = (right + prior_samples * mean) / (answered + prior_samples)

    def chance(self, question: int, answer: int) -> float:
        """Return the chance of this answer. A wrong one that the probe did not see gets the chance of any new one."""
        if answer == NO_ANSWER:
            return 0.0
        if answer == RIGHT:
            return float(self._accuracy[question])

        counts = self._counts[question]
        wrong = counts[RIGHT + 1 :]
        if answer < len(counts) and counts[answer]:
            weight = counts[answer] - _ERROR_DISCOUNT
        else:
            weight = _ERROR_STRENGTH + _ERROR_DISCOUNT * (wrong > 0).sum()
        share_of_errors = weight / (wrong.sum() + _ERROR_STRENGTH)
        return float((1 - self._accuracy[question]) * share_of_errors)


def _chance_by_habit(drafts: _FirstDrafts, question: int, read: Sequence[int], answer: int) -> Floats:
    """Return the chance that a revision gives `answer` under each habit, after reading these answers."""
    votes = Counter(code for code in read if code != NO_ANSWER)
    chances = np.full(len(_PRIOR_HABITS), drafts.chance(question, answer))
    if votes:
        most_votes = max(votes.values())
        commonest = [code for code, count in votes.items() if count == most_votes]
        chances[FOLLOW] = commonest.count(answer) / len(commonest)
        chances[COPY] = votes[answer] / votes.total()
    if RIGHT in votes:
        chances[RECOGNISE] = answer == RIGHT
    chances[INSIGHT] = answer == RIGHT
    chances[LAPSE] = answer > RIGHT and answer not in votes
    chances[SILENCE] = answer == NO_ANSWER
    return chances


def _fit_stretch(probe: Probe, revised: Sequence[Revised]) -> float:
    """Return the factor by which the drafts must grow to be as long in all as the revisions, under the same caps."""
    questions = [call.question for call in revised]
    drafts = Probe(probe.answers[questions], probe.tokens[questions])
    caps = np.array([[call.cap] for call in revised])
    expected = np.array([drafts.mean(np.minimum(drafts.tokens * stretch, caps)).sum() for stretch in _STRETCHES])
    written = sum(call.tokens for call in revised)
    return float(_STRETCHES[np.abs(expected - written).argmin()])
