"""What the strategies share whose calls read one another's replies."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from thinkroom.core.room import MESSAGE
from thinkroom.strategies.base import MOST_TOKENS, Parameter, Strategy
from thinkroom.strategies.context import StrategyContext, Turn

T = TypeVar("T")


@dataclass(frozen=True)
class Revision:
    """One call that read earlier replies."""

    before: Turn
    """The same agent's draft."""
    read: list[Turn]
    after: Turn
    feedback: Turn | None = None
    """A grader's comments, where it read some."""


class ReadingStrategy(Strategy):
    """Drafts, and then revisions that read them."""

    reads_replies = True
    revision_template: ClassVar[str]
    """The name of the template that a revision is asked with."""
    m = Parameter(MESSAGE, MOST_TOKENS)
    """The most tokens of a reply that another call reads."""

    @abstractmethod
    async def first_revisions(self, context: StrategyContext) -> list[Revision]:
        """Make a few of the very revisions that a run would make first, so that a plan can see what they change."""

    def revisers(self, team: Sequence[T]) -> Sequence[T]:
        """Return the members of a team that write revisions."""
        return team

    def reads_own_draft(self, templates: Mapping[str, str]) -> bool:
        """Say whether a revision's prompt holds its own agent's draft, given the user's templates."""
        return True
