"""A file's text, and the passages of prompt in it, each of which knows where its characters came from."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from thinkroom.checks.lint import limits
from thinkroom.core.errors import InputError

IGNORE = re.compile(r"thinkroom: {0,3}ignore\b", re.I)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\n": "", '"': '"', "'": "'", "\\": "\\", "/": "/"}


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self.marked = {self.place(found.start())[0] for found in IGNORE.finditer(text)}
        """The lines that hold a marker."""
        self.ignored = set(self.marked)

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column, in characters from 1."""
        line = bisect_right(self.starts, offset)
        return line, offset - self.starts[line - 1] + 1

    def ignore_string(self, start: int, end: int, comment: int) -> None:
        """Silence a multi-line string from a comment beside it, which the model does not read."""
        line = self.place(comment)[0]
        if line in self.marked and IGNORE.search(self.text[comment : comment + 200].partition("\n")[0]):
            self.ignored.update(range(self.place(start)[0], self.place(end - 1)[0] + 1))

    def error(self, offset: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.place(offset)[0]}: {cause}.")

    def too_deep(self, offset: int) -> InputError:
        return self.error(offset, f"the nesting is over the limit of {limits.NESTING} levels")

    def check_parsable(self, language: str) -> None:
        if len(self.text) > limits.PARSED_CHARACTERS:
            limit = f"{limits.PARSED_CHARACTERS:,} characters"
            raise InputError(f"{self.name} is over the limit of {limit} for {language}, so split it.")


class Passage:
    """One string as the model would read it."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._starts = [0]
        self._offsets: list[int] = []

    def add(self, text: str, offset: int) -> "Passage":
        self._pieces.append(text)
        self._starts.append(self._starts[-1] + len(text))
        self._offsets.append(offset)
        return self

    def add_escaped(self, source: str, start: int, end: int, escape: re.Pattern[str]) -> "Passage":
        for found in escape.finditer(source, start, end):
            self.add(source[start : found.start()], start).add(_unescape(found[0]), found.start())
            start = found.end()
        return self.add(source[start:end], start)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def offset(self, index: int) -> int:
        piece = bisect_right(self._starts, index) - 1
        return self._offsets[piece] + index - self._starts[piece]


@dataclass
class Prompt:
    """The passages that are taken to be read together, and the keys of the data around them."""

    passages: list[Passage] = field(default_factory=list)
    keys: list[Passage] = field(default_factory=list)


def _unescape(escape: str) -> str:
    if escape[0] != "\\":  # a doubled quote or brace
        return escape[0]
    if escape[1] in "xuU01234567" and len(escape) > 2:
        code = int(escape[1:], 8) if escape[1].isdigit() else int(escape[2:], 16)
        return chr(min(code, 0x10FFFF))
    return _ESCAPED.get(escape[1], " ")
