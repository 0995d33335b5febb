"""The options of `check steps`."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkroom.checks.options import CheckOptions
from thinkroom.core.errors import InputError
from thinkroom.runtime.declare import COUNT, SHARE, SWITCH, option


@dataclass(frozen=True)
class StepsOptions(CheckOptions):
    """Which procedures to try."""

    reliability: float = option(0.9, SHARE, "The success rate that defines the horizon.", between=(0.01, 0.99))
    lengths: Sequence[int] = option(
        (), COUNT, "Fixed lengths in place of adaptive ones.", flags="--length", repeats=True, between=(1, 1000)
    )
    full: bool = option(False, SWITCH, "The paper's grid of 55,000 items, reconstructed.")
    control: bool = option(False, SWITCH, "Also try few steps of a long prompt.")
    cure: bool = option(False, SWITCH, "Also run procedures in pieces.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.full and self.lengths:
            raise InputError("--full fixes the lengths at 5, 15, … 95. Leave out it or --length.")
