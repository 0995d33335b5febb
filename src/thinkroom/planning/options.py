"""The options of `plan`."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkroom.core.room import MOST_CALLS
from thinkroom.runtime.declare import AMOUNT, COUNT, POINTS, SPEC, SWITCH, TOKENS, option
from thinkroom.runtime.options import QuestionsArgument, TaskOptions

MAX_CALLS = 40
"""The default limit on one question's calls. On the public banks, votes have levelled off by then."""
REVISED_QUESTIONS = 60
"""The default. It shows a large effect of reading, for about a fifth more calls than the probe's."""


@dataclass(frozen=True)
class PlanOptions(TaskOptions, QuestionsArgument):
    """What to weigh, and how to probe it."""

    budget: str | float | None = option(None, AMOUNT, "The most to spend on a mean question.")
    tolerance: float = option(0.5, POINTS, "Accuracy to give up for a lower cost.", between=(0, 100))
    max_calls: int | None = option(
        None, COUNT, f"The most calls a question.  [default: {MAX_CALLS}]", between=(1, MOST_CALLS)
    )
    strategies: Sequence[str] = option((), SPEC, "Forecast these candidates only.", flags="--strategy", repeats=True)
    samples: int | None = option(
        None,
        COUNT,
        "Fix the probe's samples a question.  [default: 4, and more where replies disagree]",
        between=(1, MOST_CALLS),
    )
    cap: str | int | None = option(None, TOKENS, "The probe's cap on output.")
    revisions: int | None = option(
        None,
        COUNT,
        f"Questions on which reading is tried; 0 for none.  [default: {REVISED_QUESTIONS}]",
        between=(0, 10**6),
    )
    confirm: bool = option(False, SWITCH, "Test the recommendation on held-back questions.")
