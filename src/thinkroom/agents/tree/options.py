"""The options of `tree`."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from thinkroom.runtime.declare import NUMBER, SHARE, File, Kind, Options, option

if TYPE_CHECKING:
    from thinkroom.core.result import Result
    from thinkroom.delegation.shapes import Shape

SIZE = Kind("N", float)


@dataclass(frozen=True)
class TreeOptions(Options):
    """The task, and the constants of delegation. One that is not given is the measured one, or else the paper's."""

    findings: float = option(MISSING, SIZE, "The results, files or facts that the task takes in.", positional=True)
    measured: "Result | File | Sequence[Result | File]" = option(
        (), Kind("RESULT.json", Path), "An audit or a retention check.", flags="--from", repeats=True
    )
    shape: "Shape | None" = option(
        None,
        Kind("JSON", is_json=True),
        "Also give the yield of a tree, with each agent as its findings or its subagents: [4, [2, 3]].",
    )

    error_rate: float = option(0.0, SHARE, "Items that are silently wrong.")
    damage: float = option(1.0, SHARE, "How much of the result one wrong item spoils.")
    keep: float | None = option(None, SHARE, "A lone finding survives a summary.")
    crowding: float | None = option(None, NUMBER, "The exponent of loss as findings grow.")
    plateau: float | None = option(None, SIZE, "Findings before any crowding.")
    alignment: float | None = option(None, SHARE, "A brief is understood.")
    cost_exponent: float | None = option(None, NUMBER, "How the bill grows with rounds.")
    result_size: float | None = option(None, SIZE, "Characters in a tool result.")
    delegation_size: float | None = option(None, SIZE, "Characters in a brief and report.")
