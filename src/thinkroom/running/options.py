"""The options of `run`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from thinkroom.runtime.declare import PATH, SPEC, File, option
from thinkroom.runtime.options import QuestionsArgument, TaskOptions

if TYPE_CHECKING:
    from thinkroom.core.plan import PlanData


@dataclass(frozen=True)
class RunOptions(TaskOptions, QuestionsArgument):
    """What to answer the questions with."""

    plan: "PlanData | File | None" = option(None, PATH, "Run this plan's recommendation.")
    strategy: str | None = option(None, SPEC, "Run this strategy, such as vote:n=5, or this candidate of the plan.")
