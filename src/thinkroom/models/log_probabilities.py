"""A reply's score, which is the mean log-probability of its tokens, and what a server has shown of giving one."""

from collections.abc import Iterable
from statistics import fmean

from thinkroom.models.base import CallError

FLOOR = -20.0
"""No token counts for less. OpenAI writes -9999 for any token outside the likeliest 20, which would swamp the mean."""
ROUNDING = 1e-3
"""A log-probability is never above 0, except by this much from rounding."""
FAULTS_BEFORE_GIVING_UP = 3
"""A server error that names no cause may be a passing one, so it takes this many to stop the asking."""


def mean_of(values: Iterable[object]) -> float | None:
    """Return the mean of the tokens' log-probabilities, or None if there are none or any cannot be one.

    An unreadable value is not just left out, since it is likely to stand for the least probable token.
    """
    floored = []
    for value in values:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        is_possible = value <= ROUNDING  # NaN fails this too.
        if not is_possible:
            return None
        floored.append(min(0.0, max(FLOOR, value)))
    return fmean(floored) if floored else None


def score_of(tokens: object) -> float | None:
    """Return the score for a list of `{"logprob": …}`, as OpenAI and Ollama send it. Any other shape gives None."""
    if not isinstance(tokens, list):
        return None
    return mean_of(token.get("logprob") if isinstance(token, dict) else None for token in tokens)


class Acceptance:
    """Whether one model's server takes a request for log-probabilities, from the calls so far."""

    def __init__(self) -> None:
        self._was_accepted = False
        self._was_refused = False
        self._unexplained_faults = 0

    @property
    def is_ruled_out(self) -> bool:
        """Whether there is no use in asking again."""
        if self._was_refused:
            return True
        return not self._was_accepted and self._unexplained_faults >= FAULTS_BEFORE_GIVING_UP

    def add_success(self) -> None:
        """Note a call that asked for them, and was answered."""
        self._was_accepted = True

    def add_failure(self, error: CallError) -> None:
        """Note the error of a call that asked for them, where the asking seems to have been the cause."""
        if error.score_blame == "possible":
            self._unexplained_faults += 1
        else:
            self._was_refused = True
