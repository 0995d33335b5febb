"""Which failed calls are tried again, and after how long."""

import random

from thinkroom.models import CallError

ATTEMPTS = {"rate_limit": 10, "server": 5, "unreachable": 5, "lost": 3}
"""By fault. A rate limit passes by itself and costs nothing, while each lost attempt may have been billed."""
FIRST_WAIT = 0.5
"""In seconds. It doubles with each attempt, up to LONGEST_WAIT."""
LONGEST_WAIT = 30.0
LONGEST_RETRY_AFTER = 600.0
"""A server that asks for a longer wait than this stops the command, which would otherwise seem to hang."""


def wait_before_retry(error: CallError, attempt: int) -> float | None:
    """Return the seconds to wait after the given failed attempt (from 1), or None to give up."""
    if error.is_final or attempt >= ATTEMPTS.get(error.fault, 1):
        return None
    return pause_after(error, attempt, LONGEST_WAIT)


def pause_after(error: CallError, attempt: int, longest: float) -> float:
    """Return the seconds that the provider asks for, or else a wait that doubles with each attempt up to `longest`."""
    if error.retry_after is not None:
        return error.retry_after
    backoff = min(longest, FIRST_WAIT * 2.0 ** (attempt - 1))
    return backoff * random.uniform(0.5, 1)  # so that calls which failed together do not return together
