"""Trying a candidate that reads for real, before it is recommended."""

from collections.abc import Sequence

from thinkroom.planning.candidates import Setup
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import SampledQuestion
from thinkroom.runtime.scope import Scope


def reading_objection(problem: Problem, measured: Measurements, setup: Setup) -> str | None:
    """Return why a candidate that reads may not be recommended as things stand, or None."""
    return None


async def try_out_reading(scope: Scope, problem: Problem, measured: Measurements, setup: Setup) -> Measurements | None:
    """Return the measurements with this candidate's own added, or None where there is nothing to add."""
    return None


async def count_reading_trials(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], setups: Sequence[Setup]
) -> None:
    """In a dry run, count the calls that `try_out_reading` could make."""
