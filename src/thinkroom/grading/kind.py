"""What every kind of answer does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from thinkroom.core.question import Question


class AnswerKind(ABC):
    """One way to find answers in replies and to compare them. Only `is_right` sees the gold answer."""

    is_short = True
    """Whether an answer is a few words, which a prompt can ask for after "Answer:"."""
    reads_tool_calls = False
    """Whether a tool call can be an answer. If not, a reply that makes one has none."""

    @abstractmethod
    def find(self, text: str, question: Question) -> str | None:
        """Return the answer in the visible text of a reply, or None if it gives none."""

    @abstractmethod
    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        """Return a cheap normal form of an answer. Equal keys mean equal answers."""

    def recorded(self, answer: str, question: Question) -> str | None:
        """Return the answer for one that a file gives ready extracted."""
        return answer

    def same(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        """Say whether two answers are equal. That may take seconds, so code on an event loop uses `asame`."""
        return self.key(first, choices) == self.key(second, choices)

    async def asame(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        """Say whether two answers are equal, and leave the event loop free."""
        return self.same(first, second, choices)

    async def is_right(self, question: Question, answer: str) -> bool:
        """Say whether an answer equals any of the question's golds."""
        for gold in question.golds:
            if await self.asame(answer, gold, question.choices):
                return True
        return False
