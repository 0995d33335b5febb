"""Results go to stdout; warnings and errors go to stderr."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import thinkroom
from thinkroom.core.errors import InputError, SpendReached

if TYPE_CHECKING:
    from thinkroom.core.result import Result


@dataclass(frozen=True)
class Output:
    """How a command shows its result. Make it first, so that a bad path is refused before anything is paid for."""

    as_json: bool
    report: Path | None = None

    def __post_init__(self) -> None:
        if self.report is None:
            return
        from thinkroom.runtime.files import check_target

        if self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report is {self.report}. Name a file that ends in .html.")
        check_target(self.report)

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
    """Write a line to stderr."""
    from thinkroom.core.words import printable

    print(printable(text), file=sys.stderr)
