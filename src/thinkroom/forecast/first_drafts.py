"""What a model would answer if it read nothing, going by a few of its drafts.

A revision that repeats what it read has either copied it or come to it alone. The two can be told apart only as well
as this forecast is calibrated, so its priors are fitted to the probe and not assumed.
"""

import numpy as np
from scipy.special import softmax

from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Ints, Probe

_CHANCES = np.sin(np.linspace(0.03, 0.97, 21) * np.pi / 2) ** 2
"""The chances that a question may have of some outcome. They lie closest near 0 and 1, where most questions are."""
_EM_STEPS = 30
"""The steps of EM for the prior over those chances. Stopping early keeps it smooth."""

_OPEN_URNS = [(discount, strength) for discount in (0.0, 0.3, 0.6, 0.9) for strength in (0.02, 0.2, 0.7, 2.0, 8.0)]
_CLOSED_URNS = [(-weight, weight * wrong_options) for weight in (0.5, 3.0) for wrong_options in (2, 3, 4)]
_URNS = np.array(_OPEN_URNS + _CLOSED_URNS)
"""The discounts and strengths of Pitman-Yor urns for wrong answers, from "always the same" to "never the same".

A negative discount gives a fixed number of wrong answers, as in multiple choice.
"""
_RAREST = 1e-3
"""The least weight of a new wrong answer, so that one odd reply does not rule an urn out."""


class FirstDrafts:
    """The chance of each answer from a call that has read nothing and is not cut off."""

    def __init__(self, probe: Probe) -> None:
        self._counts = probe.counts()
        answered = self._counts.sum(1)
        # A reply that was cut off is among the longest, and says nothing of how often a whole one lacks an answer.
        is_whole = (probe.tokens < probe.tokens.max()) | (probe.tokens.max() <= 1)
        silent = ((probe.answers == NO_ANSWER) & is_whole).sum(1)
        self._silence = _pooled_chance(silent, silent + answered)
        self._accuracy = _pooled_chance(self._counts[:, RIGHT], answered)
        self._urn_weights = softmax(_urn_log_likelihood(self._counts[:, RIGHT + 1 :]))

    @property
    def errors_agree(self) -> float:
        """The chance that two wrong answers to one question are the same."""
        discount, strength = _URNS.T
        return float(self._urn_weights @ ((1 - discount) / (1 + strength)))

    def chance(self, questions: Ints, answers: Ints) -> Floats:
        """Return the chance of each answer to its question."""
        accuracy = self._accuracy[questions]
        silence = self._silence[questions]
        if_stated = np.where(answers == RIGHT, accuracy, (1 - accuracy) * self.share_of_errors(questions, answers))
        return np.where(answers == NO_ANSWER, silence, (1 - silence) * if_stated)

    def share_of_errors(self, questions: Ints, answers: Ints) -> Floats:
        """Return the chance that an error on each question is this answer. Unseen wrong answers count as one."""
        discount, strength = _URNS.T[..., None]
        wrong = self._counts[questions, RIGHT + 1 :]
        of_seen = self.times_seen(questions, answers) - discount
        of_new = np.maximum(strength + discount * (wrong > 0).sum(1), _RAREST)
        weight = np.where(self.times_seen(questions, answers) > 0, of_seen, of_new)
        return np.asarray(self._urn_weights @ (weight / (wrong.sum(1) + strength)) * (answers > RIGHT))

    def times_seen(self, questions: Ints, answers: Ints) -> Ints:
        """Return how many drafts of each question gave this answer."""
        codes = np.arange(self._counts.shape[1])
        return np.asarray((self._counts[questions] * (codes == answers[:, None])).sum(1))


def _pooled_chance(hits: Ints, tries: Ints) -> Floats:
    """Return each question's chance of another hit, under a prior that is fitted to all the questions."""
    log_likelihood = np.outer(hits, np.log(_CHANCES)) + np.outer(tries - hits, np.log1p(-_CHANCES))
    likelihood = softmax(log_likelihood, axis=1)
    posterior = likelihood
    for _ in range(_EM_STEPS):
        prior = posterior.sum(0) + 1 / len(_CHANCES)  # with one imagined question, spread evenly
        posterior = likelihood * prior
        posterior /= posterior.sum(1, keepdims=True)
    return np.asarray(posterior @ _CHANCES)


def _urn_log_likelihood(wrong: Ints) -> Floats:
    """Return the log chance under each urn that errors group as they do in `wrong`, which is questions by answers."""
    discount, strength = _URNS.T
    errors = wrong.sum(1)
    groups = (wrong > 0).sum(1)
    total = np.zeros(len(_URNS))
    for earlier in range(1, errors.max()):
        total += (groups > earlier).sum() * np.log(np.maximum(strength + discount * earlier, _RAREST))
        total += (wrong > earlier).sum() * np.log(earlier - discount)
        total -= (errors > earlier).sum() * np.log(earlier + strength)
    return total
