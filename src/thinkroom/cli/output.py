"""Results go to stdout; progress, warnings and errors go to stderr."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import thinkroom
from thinkroom.core.errors import SpendReached

if TYPE_CHECKING:
    from thinkroom.calls.gate import Progress
    from thinkroom.calls.spend import Meter
    from thinkroom.core.result import Result


@dataclass(frozen=True)
class Output:
    as_json: bool
    report: Path | None = None

    def finish(self, result: "Result", next_command: str = "") -> None:
        """Show the result, and exit with 3 if it is partial."""
        for warning in result.warnings:
            say(f"Warning: {warning}")
        if self.as_json:
            print(json.dumps(result.to_dict()))
        else:
            from thinkroom.report import page_of
            from thinkroom.report.terminal import show

            shown = page_of(result)
            shown.next_command = next_command or shown.next_command
            show(shown)
        if self.report:
            thinkroom.write_report(result, self.report)
            say(f"Wrote {self.report}.")
        if stopped := getattr(result, "stopped", None):
            say(f"{stopped} This result is partial.")
            raise SystemExit(SpendReached.exit_code)


def say(text: str) -> None:
    from thinkroom.core.words import printable

    print(printable(text), file=sys.stderr)


@contextmanager
def progress_display() -> Iterator["Progress"]:
    """One line that rewrites itself on a terminal; elsewhere, a new line now and then."""
    live = sys.stderr.isatty()
    began = shown = time.monotonic()
    start = ("", began, 0)
    width = 0

    def report(name: str, done: int, total: int, meter: "Meter") -> None:
        nonlocal shown, start, width
        now = time.monotonic()
        if name != start[0] or not meter.calls:  # what the ledger served says nothing of the time left
            start = (name, now, done) if name != start[0] or done != start[2] else start
        if now - shown < (0.2 if live else 10):
            return
        shown = now
        pace = (now - start[1]) / (done - start[2]) if done > start[2] else None
        left = f", {timedelta(seconds=round(pace * (total - done)))} left" if pace else ""
        tokens = "" if meter.tokens is None else f", {meter.tokens:,} tokens"
        usd = f", ${meter.usd:,.2f}" if meter.usd else ""
        line = f"{name} {done:,}/{total:,}: {meter.calls:,} calls{tokens}{usd}{left}"
        print(line.ljust(width) if live else line, end="\r" if live else "\n", file=sys.stderr, flush=True)
        width = len(line)

    try:
        yield report
    finally:
        if live and width:
            print(" " * width, end="\r", file=sys.stderr)
