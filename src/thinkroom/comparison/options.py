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
        (),
        SPEC,
        "A strategy to compare, such as vote:n=5. It can be repeated.  [default: single]",
        flags="--strategy",
        repeats=True,
    )
    plans: Sequence["PlanData | File"] = option(
        (), PATH, "A plan whose recommendation is compared. It can be repeated.", flags="--plan", repeats=True
    )
    prompts: Sequence[str] = option(
        (), TEXT, "A prompt to compare, with {question} in it. It can be repeated.", flags="--prompt", repeats=True
    )
    systems: Sequence[str] = option(
        (), TEXT, "A system prompt to compare. It can be repeated.", flags="--system", repeats=True
    )
    alpha: float = option(0.05, SHARE, "The chance of a false claim that you accept.", between=(1e-9, 0.5))
    margin: float = option(1.0, POINTS, "A difference in accuracy that is too small to matter.", between=(0, 99))
    samples: int = option(1, COUNT, "How often each option answers each question.", between=(1, MOST_CALLS))
    control: bool = option(False, SWITCH, "Add a plain vote that costs as much as the most expensive option.")
    gate: bool = option(
        False, SWITCH, "Exit with 1 if the second option is proven worse than the first by more than the margin."
    )
    fixed: bool = option(False, SWITCH, "Ask every question and test once, which proves more from a small suite.")

    @property
    def prompt_texts(self) -> list[str | None]:
        return [*super().prompt_texts, *self.prompts, *self.systems]
