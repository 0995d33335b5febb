"""Answers that the user's pattern finds."""

import re

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading.plain import PlainAnswers

PREFIX = "regex:"


class PatternAnswers(PlainAnswers):
    """`regex:PATTERN`. Its answers are compared as those of `auto` are."""

    reads_tool_calls = True

    def __init__(self, spec: str) -> None:
        super().__init__()
        source = spec.removeprefix(PREFIX)
        if not source:
            raise InputError(r"The grader 'regex:' has no pattern. Put one after the colon: 'regex:Total: (\d+)'.")
        try:
            self._pattern = re.compile(source, re.M)
        except (re.error, OverflowError) as error:
            raise InputError(f"The grader's pattern {source!r} is not valid: {error}. Use Python's syntax.") from error

    def find(self, text: str, question: Question) -> str | None:
        """Return the last match that is not empty: its first group that took part, or all of it if it has none."""
        answer = None
        for found in self._pattern.finditer(text):
            taken = found[0]
            if self._pattern.groups:
                taken = next((part for part in found.groups() if part is not None), "")
            answer = taken.strip() or answer
        return answer
