"""What a model does with the answers that it has read, as a mixture of habits fitted to real revisions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from thinkroom.forecast.first_drafts import FirstDrafts
from thinkroom.forecast.habits import TAKING_HABITS, Habit, Situation
from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints, Probe

_PRIOR = {
    Habit.AFRESH: 1.5,
    Habit.KEEP: 1.0,
    Habit.FOLLOW: 0.7,
    Habit.COPY: 0.7,
    Habit.DEFER: 0.2,
    Habit.RECOGNISE: 0.3,
    Habit.MISLED_BY_ANY: 0.15,
    Habit.MISLED_BY_EACH: 0.1,
    Habit.MISLED_BY_SHARE: 0.1,
    Habit.INSIGHT: 0.1,
    Habit.FIX: 0.1,
    Habit.BREAK: 0.1,
    Habit.LAPSE: 0.05,
    Habit.OVERLOAD: 0.02,
    Habit.STRAY: 0.05,
    Habit.SILENCE: 0.05,
}
"""Each habit's count of imagined revisions. They expect reading to move answers about, and to help as much as harm."""
_PRIOR_REVISIONS = np.array([_PRIOR[habit] for habit in Habit])
_EM_STEPS = 200
"""The steps of EM for the habits. It takes many, because several habits often explain the same revision."""
FITS = 24
"""The fits that stand for what the revisions leave in doubt. Each costs a small simulation in every forecast."""
DISAGREEMENT = 2.0
"""The standard errors by which a fit may miss the observed fixes or breaks before it is corrected to them."""
_SLIGHT_MISS = 0.01
"""A miss of this share of the revisions is let pass, however many there are."""
_STRETCHES = np.geomspace(0.05, 8, 221)
"""The ratios of a revision's length to a draft's that are tried, in steps of about 2%."""


@dataclass(frozen=True)
class Revised:
    """One real call that read earlier answers. Answers are in the probe's codes; a new wrong one has a new code."""

    question: int
    """The question's row in the probe."""
    own: int
    """The same agent's answer before it."""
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

    habits: Floats = field(default_factory=lambda: np.eye(len(Habit))[[Habit.AFRESH]])
    """The weight of each habit, fits by habits. The fits are equally likely."""
    corrections: Floats = field(default_factory=lambda: np.zeros((1, 2)))
    """What brings each fit to the observed fixes and breaks: fits by whether the agent's own answer was right.

    Above 0 it is the chance that a revision is made right, and below 0 that a right one is made wrong.
    """
    errors_agree: float = 0.0
    """The chance that two of the model's usual mistakes on one question are the same."""
    stretch: float = 1.0
    """A revision's length over a first draft's."""
    calls: int = 0
    """The number of real revisions behind the fit."""

    @property
    def is_corrected(self) -> bool:
        """Whether the habits alone disagreed with the observed fixes or breaks."""
        return bool(self.corrections.any())

    def each_fit(self) -> list["Reviser"]:
        """Return a reviser for each of the fits."""
        fits = range(len(self.habits))
        return [replace(self, habits=self.habits[[fit]], corrections=self.corrections[[fit]]) for fit in fits]

    def mixed_with(self, other: "Reviser") -> "Reviser":
        """Return a reviser that is as likely to be this one as the other."""
        return Reviser(
            habits=np.vstack([self.habits[::2], other.habits[::2]]),
            corrections=np.vstack([self.corrections[::2], other.corrections[::2]]),
            errors_agree=(self.errors_agree + other.errors_agree) / 2,
            stretch=(self.stretch + other.stretch) / 2,
            calls=self.calls + other.calls,
        )

    def chances_right(self, probe: Probe, revised: Sequence[Revised]) -> Floats:
        """Return the chance that each revision is right, going by what it had before it and not by its answer."""
        calls = _Calls(probe, revised)
        chance = calls.chance_right(self.habits)
        correction = self.corrections[:, calls.was_right.astype(int)]
        return np.asarray((chance + correction * np.where(correction > 0, 1 - chance, chance)).mean(0))


def fit_reviser(probe: Probe, revised: Sequence[Revised], seed: int = 0) -> Reviser:
    """Fit a model's habits and the length of its revisions.

    Args:
        probe: The model's first drafts, which say what it would answer afresh. It should hold those that were read.
        revised: Its real revisions of some of those questions. With none, the result is the paper's agent.
        seed: The seed of the bootstrap.
    """
    if not revised:
        return Reviser()
    rng = np.random.default_rng(seed)
    stretch = _fit_stretch(probe, revised)
    # Each fit has a prior of its own, so that the fits differ on what the revisions cannot tell apart.
    priors = rng.gamma(_PRIOR_REVISIONS, size=(FITS, len(Habit))) + EPSILON
    finished = [call for call in revised if not call.cut_off]
    if not finished:
        return Reviser(priors, np.zeros((FITS, 2)), FirstDrafts(probe).errors_agree, stretch, len(revised))

    calls = _Calls(probe, finished)
    weights = _bootstrap_weights(calls.questions, rng)
    habits = _fit_habits(calls.chance_by_habit(calls.answers), calls.situation.appeal, weights, priors)
    corrections = _corrections(calls, calls.chance_right(habits), weights)
    return Reviser(habits, corrections, calls.drafts.errors_agree, stretch, len(revised))


class _Calls:
    """Real revisions, as arrays with one value for each."""

    def __init__(self, probe: Probe, revised: Sequence[Revised]) -> None:
        self.drafts = FirstDrafts(probe)
        self.questions = np.array([call.question for call in revised])
        self.answers = np.array([call.answer for call in revised])
        read = np.full((max(len(call.read) for call in revised), len(revised)), NO_ANSWER)
        for column, call in enumerate(revised):
            read[: len(call.read), column] = call.read
        self.situation = Situation(np.array([call.own for call in revised]), read)
        self.was_right: Bools = self.situation.own == RIGHT

    def chance_by_habit(self, answers: Ints) -> Floats:
        """Return the chance that each revision gives this answer under each habit, habits by revisions."""
        sources = self.situation.sources
        matches = self.situation.answers == answers
        is_new = ~matches.any(0) & (self.drafts.times_seen(self.questions, answers) == 0)
        chances = np.zeros((len(Habit), len(answers)))
        chances[:TAKING_HABITS] = (sources & matches).sum(1) / np.maximum(sources.sum(1), 1)
        chances[Habit.AFRESH] = self.drafts.chance(self.questions, answers)
        chances[[Habit.INSIGHT, Habit.FIX]] = answers == RIGHT
        chances[[Habit.BREAK, Habit.LAPSE, Habit.OVERLOAD]] = self.drafts.share_of_errors(self.questions, answers)
        chances[Habit.STRAY] = (answers > RIGHT) & is_new
        chances[Habit.SILENCE] = answers == NO_ANSWER
        return chances

    def chance_right(self, habits: Floats) -> Floats:
        """Return the chance that each revision is right under each fit of the habits, fits by revisions."""
        appeal = self.situation.appeal
        by_habit = self.chance_by_habit(np.full(len(self.answers), RIGHT))
        return np.asarray(habits @ (appeal * by_habit) / (habits @ appeal))


def _bootstrap_weights(questions: Ints, rng: np.random.Generator) -> Floats:
    """Return the weights of a Bayesian bootstrap over questions, fits by revisions."""
    distinct, question_of_call = np.unique(questions, return_inverse=True)
    by_question = rng.exponential(size=(FITS, len(distinct)))
    by_question /= by_question.mean(0)  # so that the few fits together favour no question
    return by_question[:, question_of_call]


def _fit_habits(likelihood: Floats, appeal: Floats, weights: Floats, priors: Floats) -> Floats:
    """Fit the habits' weights by EM under each row of `weights` and `priors`, and return them as fits by habits.

    `likelihood` is the chance of each revision's answer under each habit. It and `appeal` are habits by revisions.
    """
    explained = likelihood * appeal
    habits = np.tile(_PRIOR_REVISIONS / _PRIOR_REVISIONS.sum(), (len(weights), 1))
    for _ in range(_EM_STEPS):
        followed = habits * ((weights / (habits @ explained + EPSILON)) @ explained.T)
        opportunities = (weights / (habits @ appeal)) @ appeal.T
        habits = (followed + priors) / (opportunities + priors.sum(1, keepdims=True))
        habits /= habits.sum(1, keepdims=True)
    return habits


def _corrections(calls: _Calls, chance_right: Floats, weights: Floats) -> Floats:
    """Check the fits against the observed fixes and breaks, and return `Reviser.corrections`."""
    misses = (calls.answers == RIGHT) - chance_right
    corrections = np.zeros((len(weights), 2))
    for was_right in (False, True):
        among = calls.was_right == was_right
        by_question = np.bincount(calls.questions, misses.mean(0) * among)
        standard_error = np.sqrt((by_question**2).sum() + 1)  # a miss of one revision is never a disagreement
        if abs(by_question.sum()) <= max(DISAGREEMENT * standard_error, _SLIGHT_MISS * among.sum()):
            continue
        miss = (weights * misses) @ among
        expected_right = (weights * chance_right) @ among
        expected_wrong = weights @ among - expected_right
        corrections[:, int(was_right)] = miss / (np.where(miss > 0, expected_wrong, expected_right) + EPSILON)
    return corrections


def _fit_stretch(probe: Probe, revised: Sequence[Revised]) -> float:
    """Return the factor by which the drafts must grow to be as long in all as the revisions, under the same caps."""
    questions = [call.question for call in revised]
    drafts = Probe(probe.answers[questions], probe.tokens[questions])
    caps = np.array([[call.cap] for call in revised])
    expected = np.array([drafts.mean(np.minimum(drafts.tokens * stretch, caps)).sum() for stretch in _STRETCHES])
    written = sum(call.tokens for call in revised)
    return float(_STRETCHES[np.abs(expected - written).argmin()])
