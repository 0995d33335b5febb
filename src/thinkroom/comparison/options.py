"""The options of `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from thinkroom.core.room import MOST_CALLS
from thinkroom.runtime.declare import COUNT, PATH, POINTS, SHARE, SPEC, SWITCH, TEXT, File, option
from thinkroom.runtime.options import LabelOptions, QuestionsArgument

if TYPE_CHECKING:
    from thinkroom.core.plan import PlanData


@dataclass(frozen=True)
class CompareOptions(LabelOptions, QuestionsArgument):
    """What to compare, and what counts as proof."""

    without_flags = ("system", "prompt")  # their flags repeat here, and fill `systems` and `prompts`

    strategies: Sequence[str] = option(
        (), SPEC, "An arm for each model.  [default: single]", flags="--strategy", repeats=True
    )
    plans: Sequence["PlanData | File"] = option(
        (), PATH, "A plan's recommendation as an arm.", flags="--plan", repeats=True
    )
    prompts: Sequence[str] = option(
        (), TEXT, "A template with {question}. Each is an arm.", flags="--prompt", repeats=True
    )
    systems: Sequence[str] = option((), TEXT, "A system prompt. Each is an arm.", flags="--system", repeats=True)
    alpha: float = option(0.05, SHARE, "The chance of a false claim.", between=(1e-9, 0.5))
    margin: float = option(1.0, POINTS, "A gap that is too small to matter.", between=(0, 99))
    samples: int = option(1, COUNT, "Runs of each arm on each question.", between=(1, MOST_CALLS))
    control: bool = option(False, SWITCH, "Add a vote that spends as much as the dearest arm.")
    gate: bool = option(False, SWITCH, "Fail if the second arm is worse by more than the margin.")
    fixed: bool = option(False, SWITCH, "Look once, after all the questions, with an exact test.")

    @property
    def prompt_texts(self) -> list[str | None]:
        return [*super().prompt_texts, *self.prompts, *self.systems]
