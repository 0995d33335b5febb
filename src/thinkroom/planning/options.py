"""The options of `plan`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkroom.core.room import MOST_CALLS
from thinkroom.runtime.declare import AMOUNT, COUNT, NAMED_TEXT, POINTS, SHARE, SPEC, SWITCH, TOKENS, Kind, option
from thinkroom.runtime.options import LabelOptions, QuestionsArgument

MAX_CALLS = 40
"""The default limit on one question's calls. On the public banks, votes have levelled off by then."""
PROBED_QUESTIONS = 200
"""The default probe. More questions narrow the intervals far faster than more samples do."""
TOLERANCE = 0.5
"""The default, in points. Agreement with a large vote has its own: see `tolerance_of_agreement`."""
REVISED_QUESTIONS = 60
"""The default. It shows a large effect of reading, for about a fifth more calls than the probe's."""


@dataclass(frozen=True)
class PlanOptions(LabelOptions, QuestionsArgument):
    """What to weigh, and how to probe it."""

    without_flags = ("system", "prompt")  # their flags repeat here, and fill `systems` and `prompts`

    target: float | str | None = option(
        None, SHARE, "The accuracy to reach, as cheaply as can be: 92% or 0.92.", between=(0.01, 1)
    )
    precision: float | str | None = option(
        None, SHARE, "The accuracy wanted of the answers that are kept. The rest abstain.", between=(0.01, 0.9999)
    )
    max_seconds: float | None = option(
        None, Kind("SECONDS", float), "The time within which 95% of answers must come.", between=(0.001, 10**6)
    )
    prompts: Sequence[str | Path] = option(
        (), NAMED_TEXT, "A template with {question}. Repeat it to choose among them.", flags="--prompt", repeats=True
    )
    systems: Sequence[str | Path] = option(
        (), NAMED_TEXT, "A system prompt. Repeat it to choose among them.", flags="--system", repeats=True
    )
    budget: str | float | None = option(None, AMOUNT, "The most to spend on a mean question.")
    tolerance: float | None = option(
        None,
        POINTS,
        f"Accuracy to give up for a lower cost. It is more with no golds.  [default: {TOLERANCE}]",
        between=(0, 100),
    )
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

    @property
    def prompt_texts(self) -> list[str | None]:
        return [*super().prompt_texts, *map(str, self.prompts), *map(str, self.systems)]
