"""The constants that an audit or a retention check measured, read from its result or from its JSON file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.core.result import Result
from thinkroom.core.shares import Share
from thinkroom.delegation.constants import PAPER, RANGES, Constant
from thinkroom.questions.content import read_bytes
from thinkroom.questions.text import decode

Measured = str | os.PathLike[str] | Result
"""The result of an audit or of a retention check, or the path of its JSON."""

_RETENTION_CURVE = ("keep", "crowding", "plateau")
"""These constants are fitted together, so they are never mixed from two sources."""
_WHAT_TO_GIVE = "Give what thinkroom audit --json, or thinkroom check retention --json for one model, wrote."


class KnownConstants(NamedTuple):
    """The best that is known of each constant."""

    constants: dict[str, Constant]
    refutation: str | None
    """A warning, if a retention check found that the paper's law overstates what a real tree keeps."""


class _TwoTierTrial(Struct):
    """What a real tree of two tiers kept in a retention check, and what the paper's law had forecast."""

    kept: Share
    forecast: float | None


class _SavedResult(Struct):
    """The fields that are read from a result."""

    constants: dict[str, Constant] = {}
    two_tiers: _TwoTierTrial | None = None
    models: list[object] = []
    """A retention check of several models has these, and no constants of its own."""


def combine_constants(sources: Sequence[Measured]) -> KnownConstants:
    """Return the paper's constants, replaced by those that were measured. A later source replaces an earlier one."""
    constants = dict(PAPER)
    refutation = None
    for source in sources:
        saved = _read_result(source)
        measured = _measured_constants(saved, _name_of(source))
        if any(name in measured for name in _RETENTION_CURVE):
            constants |= {name: PAPER[name] for name in _RETENTION_CURVE}
            refutation = _refutation(saved.two_tiers)
        constants |= measured
    return KnownConstants(constants, refutation)


def _name_of(source: Measured) -> str:
    """Return what an error calls a source."""
    return "The result" if isinstance(source, Result) else str(Path(source))


def _read_result(source: Measured) -> _SavedResult:
    name = _name_of(source)
    try:
        text = msgspec.json.encode(source) if isinstance(source, Result) else decode(name, read_bytes(name))
        return msgspec.json.decode(text, type=_SavedResult)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} cannot be read ({error}). {_WHAT_TO_GIVE}") from None


def _measured_constants(saved: _SavedResult, source_name: str) -> dict[str, Constant]:
    """Return a result's constants without those that it took from the paper. There must be some, and all usable."""
    measured = {
        name: constant for name, constant in saved.constants.items() if name in PAPER and constant.source != "paper"
    }
    if not measured:
        contents = "several models" if saved.models else "no measured constant"
        raise InputError(f"{source_name} holds {contents}. {_WHAT_TO_GIVE}")
    for name, constant in measured.items():
        lowest, highest = RANGES[name]
        low, high = constant.interval or (constant.value, constant.value)
        if not (lowest <= constant.value <= highest and low <= constant.value <= high):
            raise InputError(
                f"{source_name}: {name} is {constant.value:g}, outside its own interval or the range {RANGES[name]}."
            )
    return measured


def _refutation(trial: _TwoTierTrial | None) -> str | None:
    """Return a warning if the law's forecast was above the whole interval of what the real tree kept."""
    if trial is None or not trial.forecast or trial.forecast <= trial.kept.interval[1]:
        return None
    return (
        f"The paper's law counts a report as one item, and so forecast {trial.forecast:.0%} for a "
        f"tree that kept {trial.kept.value:.0%} in the retention check. So these figures count the findings "
        "in each report instead, except for --shape and the best fan-out."
    )
