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
        None, SHARE, "Find the cheapest way to this accuracy: 92% or 0.92.", between=(0.01, 1)
    )
    precision: float | str | None = option(
        None, SHARE, "Mark doubtful answers for a person, so that the rest are this accurate.", between=(0.01, 0.9999)
    )
    max_seconds: float | None = option(
        None, Kind("SECONDS", float), "The time within which 95% of answers must come.", between=(0.001, 10**6)
    )
    prompts: Sequence[str | Path] = option(
        (),
        NAMED_TEXT,
        "The prompt, with {question} in it. Repeat it to choose among several.",
        flags="--prompt",
        repeats=True,
    )
    systems: Sequence[str | Path] = option(
        (), NAMED_TEXT, "The system prompt. Repeat it to choose among several.", flags="--system", repeats=True
    )
    budget: str | float | None = option(
        None, AMOUNT, "The most that a question may cost on average: 0.002usd, or 800 for tokens."
    )
    tolerance: float | None = option(
        None,
        POINTS,
        f"Accuracy to give up for a lower cost. It can be higher without gold answers.  [default: {TOLERANCE}]",
        between=(0, 100),
    )
    max_calls: int | None = option(
        None, COUNT, f"The most calls for one question.  [default: {MAX_CALLS}]", between=(1, MOST_CALLS)
    )
    strategies: Sequence[str] = option(
        (), SPEC, "Forecast only this strategy, such as vote:n=5. It can be repeated.", flags="--strategy", repeats=True
    )
    samples: int | None = option(
        None,
        COUNT,
        "How many replies to draw for each question.  [default: 4, and more where replies disagree]",
        between=(1, MOST_CALLS),
    )
    cap: str | int | None = option(None, TOKENS, "The most tokens that one reply may have.")
    revisions: int | None = option(
        None,
        COUNT,
        f"On how many questions to try debate and revision. 0 leaves them out.  [default: {REVISED_QUESTIONS}]",
        between=(0, 10**6),
    )
    confirm: bool = option(False, SWITCH, "Keep some questions out of the probe, and test the recommendation on them.")

    @property
    def prompt_texts(self) -> list[str | None]:
        return [*super().prompt_texts, *map(str, self.prompts), *map(str, self.systems)]
