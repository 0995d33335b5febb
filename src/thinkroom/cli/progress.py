"""Progress on stderr."""

import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from thinkroom.calls.spend import Meter

TERMINAL_SECONDS = 0.2
"""Between updates: often enough to look alive."""
LOG_SECONDS = 10
"""Where every update is a new line."""


class ProgressLine:
    """One line that rewrites itself on a terminal; elsewhere, a new line now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = time.monotonic()
        self._width = 0
        # The pace is measured from this point of the work with this name.
        self._name = ""
        self._started_at = self._shown_at
        self._done_at_start = 0

    def __call__(self, name: str, done: int, total: int, meter: "Meter") -> None:
        now = time.monotonic()
        served_by_ledger = not meter.calls and done != self._done_at_start  # that says nothing of the time left
        if name != self._name or served_by_ledger:
            self._name = name
            self._started_at = now
            self._done_at_start = done
        if now - self._shown_at < (TERMINAL_SECONDS if self._is_terminal else LOG_SECONDS):
            return
        self._shown_at = now

        parts = [f"{meter.calls:,} calls"] if meter.calls else []
        if meter.calls and meter.tokens is not None:
            parts.append(f"{meter.tokens:,} tokens")
        if meter.usd:
            parts.append(f"${meter.usd:,.2f}")
        if done > self._done_at_start:
            seconds_each = (now - self._started_at) / (done - self._done_at_start)
            parts.append(f"{timedelta(seconds=round(seconds_each * (total - done)))} left")
        self._show(f"{name} {done:,}/{total:,}: {', '.join(parts)}".removesuffix(": "))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_terminal and self._width:
            self._show("")

    def _show(self, line: str) -> None:
        if self._is_terminal:
            print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)
        self._width = len(line)
