"""Running a function that may pay for calls: ask first if it could be dear, and show progress."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from thinkroom.cli.output import progress_display, say

if TYPE_CHECKING:
    from thinkroom.core.result import Billed

B = TypeVar("B", bound="Billed")
LARGE_USD = 5.0
LARGE_TOKENS = 5_000_000
"""Where the price is unknown."""


def call(function: Callable[..., B], *args: Any, yes: bool, **keywords: Any) -> B:
    try:
        if not (yes or keywords["dry_run"] or keywords["spend"]) and sys.stdin.isatty() and sys.stderr.isatty():
            _confirm(function(*args, **{**keywords, "dry_run": True}))
        with progress_display() as progress:
            return function(*args, progress=progress, **keywords)
    except KeyboardInterrupt:
        say("Interrupted. Finished calls are stored: run the same command to go on.")
        raise SystemExit(130) from None


def _confirm(trial: "Billed") -> None:
    from thinkroom.core.words import money, number

    bound = trial.dry_run
    if bound and (bound.usd > LARGE_USD if bound.usd is not None else (bound.tokens or 0) > LARGE_TOKENS):
        cost = f"{number(bound.tokens)} tokens" if bound.usd is None else money(bound.usd)
        question = f"Up to {bound.calls:,} calls, and {cost} if each runs to its cap (--spend sets a limit). Go on?"
        typer.confirm(question, abort=True, err=True)
