"""Questions on which the model has one favourite answer, and spreads the rest evenly over its other options.

No urn has such a shape, and a large vote behaves unlike on any urn: after even guesses it is anybody's, and where the
other answers never repeat, even a rare favourite is sure to win.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln

from thinkroom.forecast.probe import Floats, Ints

_OPTIONS, _LEADS = (grid.ravel() for grid in np.meshgrid([2, 3, 4, 5, 10, 1000], [0, 0.1, 0.2, 0.35, 0.5, 0.65]))
"""Each shape's possible answers, and how far its favourite's share is above each other's. Urns fit wider leads well."""
_OTHER_SHARE = (1 - _LEADS) / _OPTIONS
_FAVOURITES_SHARE = _OTHER_SHARE + _LEADS
_SIMULATED_VOTES = 2000


@dataclass(frozen=True)
class FixedShapes:
    """What each shape makes of each question."""

    log_likelihood: Floats
    """The log chance that the samples fall into the groups that they did, questions by shapes."""
    is_favourite: Floats
    """The chance that each answer is the favourite: questions by shapes by answers."""

    @classmethod
    def of(cls, counts: Ints, tracked: Ints) -> "FixedShapes":
        """Weigh the counts of all of a question's answers, and say of the `tracked` ones which is the favourite."""
        samples = counts.sum(1, keepdims=True)
        distinct = (counts > 0).sum(1, keepdims=True)
        unseen = np.maximum(_OPTIONS - distinct, 0)
        log_ratio = np.log(_FAVOURITES_SHARE / _OTHER_SHARE)

        # Each option is the favourite with odds that grow by one ratio for each sample that gave it.
        log_total = np.log(np.maximum(unseen, 1e-300))
        for count in counts.T[..., None]:
            log_total = np.logaddexp(log_total, np.where(count > 0, count * log_ratio, -np.inf))
        ways_to_name = gammaln(_OPTIONS) - gammaln(unseen + 1)
        log_likelihood = ways_to_name + samples * np.log(_OTHER_SHARE) + log_total
        is_favourite = np.exp(tracked[:, None, :] * log_ratio[:, None] - log_total[..., None])
        return cls(np.where(distinct <= _OPTIONS, log_likelihood, -np.inf), is_favourite)

    def chances_to_win(self, calls: int) -> Floats:
        """Return the chance that each answer wins a new vote of this size: questions by shapes by answers."""
        of_favourite = _favourite_wins(calls)[:, None]
        of_other = (1 - of_favourite) / (_OPTIONS[:, None] - 1)
        return np.asarray(of_other + self.is_favourite * (of_favourite - of_other))


@cache
def _favourite_wins(calls: int) -> Floats:
    """Return how often each shape's favourite wins a simulated vote."""
    rng = np.random.default_rng(0)
    wins = []
    for options, lead in zip(_OPTIONS, _LEADS, strict=True):
        shape = (_SIMULATED_VOTES, calls)
        answers = np.where(rng.random(shape) < lead, 0, rng.integers(options, size=shape))
        support = (answers[:, :, None] == answers[:, None, :]).sum(2)
        winners = answers[np.arange(len(answers)), support.argmax(1)]
        wins.append((winners == 0).mean() if lead else 1 / options)
    return np.array(wins)
