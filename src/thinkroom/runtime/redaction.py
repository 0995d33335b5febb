"""Leaving the user's and the models' text out of a result, so that its page can be shared."""

import copy
from typing import TypeVar

from thinkroom.core.mistakes import EXAMPLE_FOLLOWS, Change, Example
from thinkroom.core.result import Result

R = TypeVar("R", bound=Result)


def redact(result: R) -> R:
    """Take every question, reply, answer and gold out of what a result shows, and return it."""
    result.warnings = [warning.partition(EXAMPLE_FOLLOWS)[0] for warning in result.warnings]
    changes: dict[str, object] = {"failures": [], "first_request": None, "least_sure": [], "_wordings": {}}
    if example := getattr(result, "example", None):
        changes["example"] = Example(id="", reply="", answer=None, gold=None, outcome=example.outcome)
    changed: list[Change] = getattr(result, "changed", [])
    changes["changed"] = [Change("", "", None, [None] * len(each.answers), each.scores) for each in changed]
    for name, value in changes.items():
        if hasattr(result, name):
            setattr(result, name, value)
    return result


def redacted(result: R) -> R:
    """Return a copy of a result without them."""
    return redact(copy.copy(result))
