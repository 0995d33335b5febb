"""The options of `check referents`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from thinkroom.checks.options import CheckOptions
from thinkroom.runtime.declare import COUNT, MODEL, PATH, SHARE, SWITCH, File, Kind, option


@dataclass(frozen=True)
class ReferentsOptions(CheckOptions):
    """Which items to judge, and what counts as good enough."""

    efforts: Sequence[str] = option(
        (), Kind("LEVEL"), "An effort level to try with every model.", flags="--effort", repeats=True
    )
    required: float = option(0.9, SHARE, "The balanced accuracy that you need.", between=(0.01, 0.99))
    alpha: float = option(0.05, SHARE, "The chance of a false claim that you accept.", between=(1e-9, 0.5))
    variants: Sequence[str] = option(
        (),
        Kind("NAME"),
        "Which wording of the items to use: primary, ablation, pinned or no_FIELD.  [default: the first two]",
        flags="--variant",
        repeats=True,
    )
    expressions: Sequence[str] = option(
        (), Kind("WORD"), "Test only this expression, such as previous.", flags="--expression", repeats=True
    )
    samples: int = option(
        1, COUNT, "How often to ask each item. With repeats, each item gets its own test.", between=(1, 1000)
    )
    scenarios: File | None = option(None, PATH, "A file of your own scenarios, one to a row.")
    full: bool = option(False, SWITCH, "Ask every item at every effort level, with no early stop.")
    judge: str | Callable[..., Any] | None = option(
        None, MODEL, "A model that classifies the reasons given for wrong verdicts."
    )
    auditor: str | Callable[..., Any] | None = option(
        None, MODEL, "A second model that checks a sample of the judge's labels."
    )
