"""The strings of a file as a model would read them, each of which knows where its characters came from."""

import re
import sys
from bisect import bisect_right
from dataclasses import dataclass, field

from thinkroom.checks.lint.purpose import Purpose, reads_as_instruction

_ESCAPED_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "\n": "", '"': '"', "'": "'", "\\": "\\", "/": "/"}
"""What a character stands for after a backslash. Any other escape is read as a space, which no rule minds."""

_STARTS_OF_CODES = "xuU01234567"
"""The characters that begin a hexadecimal or octal code after a backslash."""


class Passage:
    """One string with its escapes resolved. It is built from pieces, each with its offset in the file."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._starts_in_passage = [0]
        self._starts_in_file: list[int] = []

    @classmethod
    def verbatim(cls, text: str, offset: int) -> "Passage":
        """Return a passage of text that stands in the file as it is, from `offset` on."""
        passage = cls()
        passage.add(text, offset)
        return passage

    @classmethod
    def unescaped(cls, file_text: str, start: int, end: int, escapes: re.Pattern[str]) -> "Passage":
        """Return a passage of `file_text[start:end]`, with each match of `escapes` resolved."""
        passage = cls()
        passage.add_unescaped(file_text, start, end, escapes)
        return passage

    def add(self, text: str, offset: int) -> None:
        """Append text that begins at `offset` in the file."""
        self._pieces.append(text)
        self._starts_in_passage.append(self._starts_in_passage[-1] + len(text))
        self._starts_in_file.append(offset)

    def add_unescaped(self, file_text: str, start: int, end: int, escapes: re.Pattern[str]) -> None:
        """Append `file_text[start:end]`, with each match of `escapes` replaced by what it stands for."""
        for escape in escapes.finditer(file_text, start, end):
            self.add(file_text[start : escape.start()], start)
            self.add(_unescape(escape[0]), escape.start())
            start = escape.end()
        self.add(file_text[start:end], start)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def offset_in_file(self, index: int) -> int:
        """Return where in the file the character `text[index]` came from."""
        piece = bisect_right(self._starts_in_passage, index) - 1
        return self._starts_in_file[piece] + index - self._starts_in_passage[piece]


@dataclass
class ParsedPrompt:
    """The passages that a model is taken to read together, and the keys of the data around them."""

    passages: list[Passage] = field(default_factory=list)
    keys: list[Passage] = field(default_factory=list)
    """A key such as `previous_dose` can be a field's label, but is not itself linted."""
    fragments: list[Passage] = field(default_factory=list)
    """Strings that may or may not reach a model. Their labels count, but they are not linted either."""

    def add(self, passage: Passage, purpose: Purpose) -> None:
        """File a string by its purpose. One that is not for a model is dropped, with any labels in it."""
        if purpose is Purpose.OTHER:
            return
        if purpose is Purpose.PROMPT or reads_as_instruction(passage.text):
            self.passages.append(passage)
        else:
            self.fragments.append(passage)

    def without_instructions(self) -> "ParsedPrompt":
        """Return the data alone. A file's instructions are often separate prompts, which share no labels."""
        data = [passage for passage in self.passages if not reads_as_instruction(passage.text)]
        return ParsedPrompt(data, self.keys, self.fragments)


def _unescape(escape: str) -> str:
    """Return the text that an escape of JSON, YAML or Python stands for."""
    if not escape.startswith("\\"):  # a doubled quote or brace
        return escape[0]
    kind = escape[1]
    if kind in _STARTS_OF_CODES and len(escape) > 2:
        code = int(escape[1:], 8) if kind.isdigit() else int(escape[2:], 16)
        return chr(min(code, sys.maxunicode))
    return _ESCAPED_CHARACTERS.get(kind, " ")
