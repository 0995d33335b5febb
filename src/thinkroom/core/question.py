"""A question, and the samples that may have been recorded for it."""

import json
import zlib
from collections.abc import Iterable
from string import ascii_uppercase
from typing import Any

from msgspec import Struct

from thinkroom.core.message import Message, calls_as_text

_BETWEEN_TURNS = "\n\n"


class Recording(Struct, frozen=True):
    """Replies that one model gave to one question. Every list that is present has one entry per sample."""

    answers: list[str | None] | None = None
    """Answers already taken from the replies. They win over `texts` where both are present."""
    texts: list[str | None] | None = None
    tokens: list[int | None] | None = None
    """Output tokens."""
    input_tokens: int | None = None
    finish_reasons: list[str | None] | None = None
    seconds: list[float | None] | None = None
    """How long the model took."""
    right: list[float | None] | None = None
    """How each was graded, from 0 to 1. It stands in for a gold answer."""
    scores: list[float | None] | None = None
    """Each one's score, which was had without the gold answer. Higher is surer."""
    usd: list[float | None] | None = None
    """All that each cost, its score included."""

    def __len__(self) -> int:
        return len(self.answers if self.answers is not None else self.texts or ())


class Chat(Struct, frozen=True):
    """A request of the user's own, which is sent as it is."""

    messages: tuple[Message, ...]
    fields: dict[str, Any] | None = None
    """The rest of its body in OpenAI's format, such as `tools` and `response_format`."""
    cap: int | None = None
    """Its own limit on output, which holds where the strategy has none."""
    is_bare: bool = False
    """Whether its last message is only a question, which gets the default prompt around it as a text would."""

    @property
    def asked(self) -> str:
        """What the user said last."""
        return next((message.content for message in reversed(self.messages) if message.role == "user"), "")

    @property
    def has_tools(self) -> bool:
        """Whether the model may answer with a tool call."""
        return bool(self.fields and self.fields.get("tools"))

    def as_list(self) -> list[dict[str, Any]]:
        """Return its messages in OpenAI's format."""
        return [message.as_dict() for message in self.messages]


class Question(Struct, frozen=True):
    """One row of a user's file."""

    id: str | int
    """As typed in the file, or the row's position from 0 where the file has no ids."""
    text: str = ""
    """For a chat, its last user message. A file of recorded samples may leave the questions out."""
    gold: str | None = None
    """The right answer. For multiple choice it is a letter, or several as in `A, C`; for an object, its JSON."""
    choices: tuple[str, ...] = ()
    """The options of a multiple-choice question, lettered from A."""
    recording: Recording | None = None
    source: str = ""
    """Where it came from, for error messages: `questions.csv, row 7`."""
    accepted: tuple[str, ...] = ()
    """All the right answers, where the file lists them."""
    chat: Chat | None = None
    columns: dict[str, str] | None = None
    """The row's other cells, for templates and graders. They never hold the gold or a recorded sample."""
    first_sample: int = 0
    """Where its samples' numbers begin. A request that repeats an earlier one has samples of its own."""

    @property
    def can_be_asked(self) -> bool:
        """Whether there is anything to put to a model."""
        return bool(self.text or self.chat)

    @property
    def is_own_request(self) -> bool:
        """Whether the user has worded the whole prompt, so that none of our words go around it by default."""
        return self.chat is not None and not self.chat.is_bare

    @property
    def golds(self) -> tuple[str, ...]:
        """Every answer that counts as right."""
        if self.gold is None:
            return ()
        return self.accepted if self.gold in self.accepted else (self.gold, *self.accepted)

    @property
    def shown_gold(self) -> str | list[str] | None:
        """The gold as results give it, which is a list where the file has one of several entries."""
        return list(self.accepted) if len(self.accepted) > 1 and self.gold in self.accepted else self.gold

    @property
    def transcript(self) -> str:
        """All that is asked, for someone to read: its text and lettered options, or every turn of its chat."""
        if self.chat is None:
            options = [f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, self.choices, strict=False)]
            return "\n".join([self.text, *options])
        return _as_transcript(self.chat.messages)

    @property
    def system_transcript(self) -> str:
        """How the transcript begins where the chat opens with a system prompt, or else an empty text."""
        if self.chat is None or len(self.chat.messages) < 2 or self.chat.messages[0].role != "system":
            return ""
        return _as_transcript(self.chat.messages[:1]) + _BETWEEN_TURNS

    def values(self, names: Iterable[str]) -> dict[str, str]:
        """Return the cells in the columns with these names. One that the row leaves out is empty."""
        return {name: (self.columns or {}).get(name, "") for name in names}

    def wording(self, names: Iterable[str] = ()) -> str:
        """Return all that is asked, with the columns that the templates name, as one text to tell questions apart."""
        parts = [self.text, *self.choices, *self.values(names).values()]
        if self.chat:
            parts.append(json.dumps([self.chat.as_list(), self.chat.fields], sort_keys=True))
        return " ".join(parts)

    def fingerprint(self, names: Iterable[str] = ()) -> str:
        """Return a short hash of its wording, which tells this question again whatever file it is in."""
        text = self.wording(names) if self.can_be_asked else f"{self.id} {self.gold}"
        return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _as_transcript(messages: Iterable[Message]) -> str:
    turns = []
    for message in messages:
        calls = calls_as_text(message.tool_calls) if message.tool_calls else ""
        turns.append(f"{message.role}: {message.content}{calls}")
    return _BETWEEN_TURNS.join(turns)
