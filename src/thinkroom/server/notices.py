"""The server's log, in which a lasting trouble is one line and not one for each request."""

import time

from thinkroom.core.words import printable
from thinkroom.runtime.log import LOG

QUIET_SECONDS = 600
MOST_REMEMBERED = 1000


class Notices:
    """Logs each text at most once in a while. No text may hold anything that a caller or a model wrote."""

    def __init__(self) -> None:
        self._last_said: dict[str, float] = {}

    def warn_once(self, text: str) -> None:
        """Log a warning about something that will stay as it is, unless it has been logged."""
        if text not in self._last_said:
            self.warn(text)

    def warn(self, text: str) -> None:
        """Log a warning, unless it was logged lately."""
        now = time.monotonic()
        if text in self._last_said and now - self._last_said[text] < QUIET_SECONDS:
            return
        if len(self._last_said) >= MOST_REMEMBERED:
            self._last_said.clear()
        self._last_said[text] = now
        LOG.warning("%s", printable(text))
