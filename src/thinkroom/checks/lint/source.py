"""A file that is being linted: its text, its lines, and the lines that its author has silenced."""

import re
from bisect import bisect_right

from thinkroom.checks.lint import limits
from thinkroom.core.errors import InputError

_IGNORE_MARKER = re.compile(r"thinkroom: {0,3}ignore\b", re.IGNORECASE)
"""The marker that silences a line: `thinkroom: ignore`."""

_COMMENT_CHARACTERS = 200
"""How far into a comment the marker is looked for, so that a long line of many strings is not read again for each."""


class SourceFile:
    """The name and text of one file. An offset is an index into `text`; lines and columns count from 1."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        self._marked_lines = {self.line_of(marker.start()) for marker in _IGNORE_MARKER.finditer(text)}
        self.ignored_lines = set(self._marked_lines)
        """The lines on which nothing is reported: those with a marker, and those of a string that one silences."""

    def line_of(self, offset: int) -> int:
        """Return the number of the line that holds an offset."""
        return bisect_right(self.line_starts, offset)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        """Return the line and the column of an offset. Columns count characters, not bytes."""
        line = self.line_of(offset)
        return line, offset - self.line_starts[line - 1] + 1

    def ignore_string_if_marked(self, start: int, end: int, comment_start: int) -> None:
        """Silence every line of the string from `start` to `end` if the comment beside it holds the marker.

        A marker inside a string would reach the model, whereas a comment does not. The comment is the rest of the
        line from `comment_start`.
        """
        if self.line_of(comment_start) not in self._marked_lines:
            return
        comment = self.text[comment_start : comment_start + _COMMENT_CHARACTERS].partition("\n")[0]
        if _IGNORE_MARKER.search(comment):
            self.ignored_lines.update(range(self.line_of(start), self.line_of(end - 1) + 1))

    def error(self, offset: int, cause: str) -> InputError:
        """Return an error that names the file and the line of an offset."""
        return InputError(f"{self.name}, line {self.line_of(offset)}: {cause}.")

    def nesting_error(self, offset: int) -> InputError:
        """Return the error for data that is nested too deeply at an offset."""
        return self.error(offset, f"the nesting is over the limit of {limits.NESTING_LEVELS} levels")

    def check_short_enough_to_parse(self, language: str) -> None:
        """Raise an `InputError` if the file is too long for the slow parser of `language`."""
        if len(self.text) > limits.PARSED_CHARACTERS:
            limit = f"{limits.PARSED_CHARACTERS:,} characters"
            raise InputError(f"{self.name} is over the limit of {limit} for {language}, so split it.")
