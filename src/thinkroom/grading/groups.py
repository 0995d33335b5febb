"""The second step of grading: which answers vote together. It never sees the gold answer."""

from collections.abc import Sequence

from thinkroom.grading.grader import Grader


class AnswerGroups:
    """The distinct answers to one question, numbered from 0 in order of first appearance."""

    def __init__(self, grader: Grader, choices: Sequence[str]) -> None:
        self.answers: list[str] = []
        """Each group's answer, as it was first written."""
        self._grader = grader
        self._choices = choices
        self._group_by_text: dict[str, int] = {}

    async def group_of(self, answer: str) -> int:
        """Return the number of the answer's group, which is a new one if no earlier answer equals it."""
        if answer not in self._group_by_text:
            self._group_by_text[answer] = await self._find_or_add(answer)
        return self._group_by_text[answer]

    async def _find_or_add(self, answer: str) -> int:
        for group, known in enumerate(self.answers):
            if await self._grader.asame(answer, known, self._choices):
                return group
        self.answers.append(answer)
        return len(self.answers) - 1
