"""Running a function that may pay for calls: ask first if it could be dear, and show progress."""

import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import typer

from thinkroom.cli.flags import Keywords
from thinkroom.cli.output import say
from thinkroom.cli.progress import ProgressLine

if TYPE_CHECKING:
    from thinkroom.core.result import Billed, Bound

B = TypeVar("B", bound="Billed")
LARGE_USD = 5.0
"""About the most that someone who is trying a command out would not mind having spent."""
LARGE_TOKENS = 5_000_000
"""The same where the price is unknown, at a dollar a million tokens."""
INTERRUPTED = 130
"""The exit code that shells give to Ctrl-C."""


def call_with_consent(function: Callable[..., B], keywords: Keywords, yes: bool) -> B:
    """Call the function. On a terminal, a dry run comes first, unless the user has agreed or has set a limit."""
    is_decided = yes or keywords["dry_run"] or keywords["spend"]
    keywords = {**keywords, "notice": cache(say)}  # the call after a dry run must not repeat its remarks
    try:
        if not is_decided and sys.stdin.isatty() and sys.stderr.isatty():
            _ask_if_large(function(**{**keywords, "dry_run": True}).dry_run)
        with ProgressLine() as progress:
            return function(progress=progress, **keywords)
    except KeyboardInterrupt:
        say("Interrupted. Finished calls are stored: run the same command to go on.")
        raise SystemExit(INTERRUPTED) from None


def _ask_if_large(bound: "Bound | None") -> None:
    from thinkroom.core.words import money, number

    if bound is None:
        return
    if bound.usd is None:
        is_large = (bound.tokens or 0) > LARGE_TOKENS
        cost = f"{number(bound.tokens)} tokens"
    else:
        is_large = bound.usd > LARGE_USD
        cost = money(bound.usd)
    if is_large:
        question = f"Up to {bound.calls:,} calls, and {cost} if each runs to its cap (--spend sets a limit). Go on?"
        typer.confirm(question, abort=True, err=True)
