"""What the results of all commands have in common."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from thinkroom.core.mistakes import Example

Interval = tuple[float, float]
Measure = Literal["accuracy", "agreement", "score"]


class Result(Struct, kw_only=True):
    """The result of any command. Its JSON keys are its attributes, and a notebook shows it as its report page."""

    warnings: list[str] = []

    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command prints with `--json`."""
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return plain


class Bound(Struct, frozen=True):
    """The most that a command would spend, with every new call running to its cap."""

    calls: int
    tokens: int | None
    usd: float | None


class Billed(Result, kw_only=True):
    """The result of a command that may call a model."""

    billed_calls: int = 0
    billed_tokens: int | None = 0
    """The total newly paid for; None where a model reported no usage."""
    billed_usd: float | None = 0.0
    reused_calls: int = 0
    stopped: str | None = None
    """Set where the limit on spending cut the work short, so that the result is partial."""
    dry_run: Bound | None = None
    """Set in a dry run, which leaves the figures empty."""
    first_request: dict[str, Any] | None = None
    """In a dry run, the first call in OpenAI's format: `model`, `messages`, `max_tokens` and its other fields."""


class Graded(Billed, kw_only=True):
    """The result of a command that grades answers to the user's questions."""

    measure: Measure = "accuracy"
    """With `score`, every accuracy in the result is a mean score from 0 to 1. With `agreement`, none is known."""
    how_read: list[str] = []
    """For each file, which columns were read and which left out, and the kind of answer."""
    failures: list[Example] = []
    """Some of the replies that were not right."""
    judge_failures: int = 0
    """The answers that the judge gave no score. They are left out of every figure but the cost."""
