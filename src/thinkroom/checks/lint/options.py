"""The options of `lint`."""

from collections.abc import Iterable
from dataclasses import dataclass

from thinkroom.runtime.declare import File, Kind, Options, argument


@dataclass(frozen=True)
class LintOptions(Options):
    """What to lint."""

    paths: File | Iterable[File] = argument(Kind("PATH"), "Prompts, or folders of them.")
