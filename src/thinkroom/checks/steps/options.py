"""The options of `check steps`."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkroom.checks.options import CheckOptions
from thinkroom.core.errors import InputError
from thinkroom.runtime.declare import COUNT, SHARE, SWITCH, option


@dataclass(frozen=True)
class StepsOptions(CheckOptions):
    """Which procedures to try."""

    reliability: float = option(
        0.9, SHARE, "Find the most steps at which this share of answers is right.", between=(0.01, 0.99)
    )
    lengths: Sequence[int] = option(
        (),
        COUNT,
        "Try this number of steps, in place of a search. It can be repeated.",
        flags="--length",
        repeats=True,
        between=(1, 1000),
    )
    full: bool = option(False, SWITCH, "Run our reconstruction of the paper's grid of 55,000 items.")
    control: bool = option(
        False, SWITCH, "Also ask for a few steps of a long prompt, to see whether its length is to blame."
    )
    cure: bool = option(False, SWITCH, "Also run procedures in pieces, to see whether that helps.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.full and self.lengths:
            raise InputError("--full fixes the lengths at 5, 15, … 95. Leave out it or --length.")
