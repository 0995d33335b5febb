"""A question, and the samples that may have been recorded for it."""

import zlib

from msgspec import Struct


class Recording(Struct, frozen=True):
    """Replies that one model gave to one question. Every list that is present has one entry per sample."""

    answers: list[str | None] | None = None
    """Answers already taken from the replies. They win over `texts` where both are present."""
    texts: list[str | None] | None = None
    tokens: list[int | None] | None = None
    """Output tokens."""
    input_tokens: int | None = None
    finish_reasons: list[str | None] | None = None

    def __len__(self) -> int:
        return len(self.answers if self.answers is not None else self.texts or ())


class Question(Struct, frozen=True):
    """One row of a user's file."""

    id: str | int
    """As typed in the file, or the row's position from 0 where the file has no ids."""
    text: str = ""
    """Empty only in a file of recorded samples that leaves the questions out."""
    gold: str | None = None
    """The right answer; for multiple choice, its letter."""
    choices: tuple[str, ...] = ()
    """The options of a multiple-choice question, lettered from A."""
    recording: Recording | None = None
    source: str = ""
    """Where it came from, for error messages: `questions.csv, row 7`."""

    @property
    def fingerprint(self) -> str:
        """A short hash that tells this question again, whatever file it is in."""
        text = " ".join([self.text, *self.choices]) if self.text else f"{self.id} {self.gold}"
        return f"{zlib.crc32(text.encode(errors='replace')):08x}"
