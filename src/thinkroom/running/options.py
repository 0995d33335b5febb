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

    plan: "PlanData | File | None" = option(None, PATH, "A plan, whose recommendation is run.")
    strategy: str | None = option(None, SPEC, "Such as vote:n=5,cap=512. With a plan, one of its candidates.")
