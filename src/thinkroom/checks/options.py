"""The options that the three checks which call a model share."""

from dataclasses import dataclass

from thinkroom.runtime.declare import PATH, File, option
from thinkroom.runtime.options import SharedOptions


@dataclass(frozen=True)
class CheckOptions(SharedOptions):
    """A check makes its own items and grades them itself, so the options about questions have no flags here."""

    without_flags = ("columns", "system", "prompt", "grader", "templates")

    export: File | None = option(None, PATH, "Write the test items to a file. This needs no model.")
