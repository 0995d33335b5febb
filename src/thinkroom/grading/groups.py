"""The second step of grading: which answers vote together. It never sees the gold answer."""

from collections.abc import Sequence

from thinkroom.grading import custom
from thinkroom.grading.steps import Grading


class AnswerGroups:
    """The distinct answers to one question, numbered from 0 in order of first appearance."""

    def __init__(self, grading: Grading, choices: Sequence[str]) -> None:
        self._grading = grading
        self._choices = choices
        self._firsts: list[object] = []
        """Each group's first answer, or its key if the user's function gives keys."""
        self._group_by_text: dict[str, int] = {}

    async def group_of(self, answer: str) -> int:
        """Return the number of the answer's group, which is a new one if no earlier answer equals it."""
        if answer in self._group_by_text:
            return self._group_by_text[answer]
        own_key = self._grading.own.key
        key = await custom.key_of(own_key, answer) if own_key else answer
        if key is None:  # it does nothing that could be agreed on, so even its copies vote apart
            self._firsts.append(None)
            return len(self._firsts) - 1
        return self._group_by_text.setdefault(answer, await self._find_or_add(key))

    async def _find_or_add(self, key: object) -> int:
        for group, first in enumerate(self._firsts):
            if self._grading.own.key:
                is_same = first is not None and custom.same_key(key, first)
            else:
                is_same = await self._grading.kind.asame(str(key), str(first), self._choices)
            if is_same:
                return group
        self._firsts.append(key)
        return len(self._firsts) - 1


async def are_same(grading: Grading, first: str, second: str, choices: Sequence[str] = ()) -> bool:
    """Say whether two answers would vote together."""
    groups = AnswerGroups(grading, choices)
    return await groups.group_of(first) == await groups.group_of(second)
