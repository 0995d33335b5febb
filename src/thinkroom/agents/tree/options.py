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

    findings: float = option(MISSING, SIZE, "How many results, files or facts the task takes in.", positional=True)
    measured: "Result | File | Sequence[Result | File]" = option(
        (),
        Kind("RESULT.json", Path),
        "Use the constants that audit or check retention measured, from their --json.",
        flags="--from",
        repeats=True,
    )
    shape: "Shape | None" = option(
        None,
        Kind("JSON", is_json=True),
        "Also weigh this tree. Write each agent as its number of findings or a list of its subagents: [4, [2, 3]].",
    )

    error_rate: float = option(0.0, SHARE, "The share of items that are wrong without anyone noticing.")
    damage: float = option(1.0, SHARE, "How much of the result one wrong item spoils.")
    keep: float | None = option(None, SHARE, "The chance that a lone finding survives a summary.")
    crowding: float | None = option(None, NUMBER, "The exponent with which a summary loses more as findings grow.")
    plateau: float | None = option(None, SIZE, "How many findings a summary holds before they crowd each other out.")
    alignment: float | None = option(None, SHARE, "The chance that a subagent understands its brief.")
    cost_exponent: float | None = option(None, NUMBER, "The exponent with which an agent's bill grows with its rounds.")
    result_size: float | None = option(None, SIZE, "The characters in a typical tool result.")
    delegation_size: float | None = option(None, SIZE, "The characters in a subagent's brief and report together.")
