"""The options of `check retention`."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkroom.checks.options import CheckOptions
from thinkroom.runtime.declare import COUNT, option


@dataclass(frozen=True)
class RetentionOptions(CheckOptions):
    """Which summaries to ask for."""

    sizes: Sequence[int] = option(
        (), COUNT, "How many findings go into one summary.  [default: 1, 2, 4, … 64]", flags="--size", repeats=True
    )
    words: int = option(100, COUNT, "How many words a summary may have.", between=(5, 10_000))
    trees: int | None = option(
        None, COUNT, "How many summaries of summaries to try.  [default: one per 20 items]", between=(0, 1000)
    )
