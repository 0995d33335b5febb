"""The options of `audit`."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkroom.runtime.declare import PATH, SWITCH, File, Options, argument, option


@dataclass(frozen=True)
class AuditOptions(Options):
    """Which logs to read."""

    paths: File | Sequence[File] = argument(PATH, "Agent logs, or folders of them.")
    handoffs: File | None = option(
        None,
        PATH,
        "A table of runs, with the columns framework, handoffs and failed, to estimate what a hand-off loses.",
    )
    quote: bool = option(False, SWITCH, "Show how the first prompt of each listed run begins.")
