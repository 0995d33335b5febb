"""One call to a model: what is asked, and what comes back."""

import math
from typing import Any, Literal

from msgspec import Struct

from thinkroom.core.question import Question

Finish = Literal["stop", "length", "refused", "failed", "no_room", "cut_input"]
"""Why a reply ended. Only `stop` can hold an answer."""


class Message(Struct, frozen=True):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"]
    content: str


class Request(Struct, frozen=True):
    """What one call asks of a model."""

    messages: tuple[Message, ...]
    sample: int = 0
    """Which repeat of this prompt it is. Repeats are stored apart, so they stay independent."""
    cap: int | None = None
    """The most output tokens; None leaves it to the model's default."""
    question: Question | None = None
    """Set where the prompt is the bare question, so that the reply is a plain sample of it. Never sent."""
    schema: dict[str, Any] | None = None
    """A JSON Schema for the reply, used where the provider can enforce one."""
    window: int | None = None
    """What the call may read plus write, for servers that must be told the size of their context."""

    @property
    def system(self) -> str | None:
        """The system messages as one text, for providers that take it apart from the dialogue."""
        return "\n\n".join(message.content for message in self.messages if message.role == "system") or None

    @property
    def dialogue(self) -> list[Message]:
        """The messages of the user and the assistant."""
        return [message for message in self.messages if message.role != "system"]


class Usage(Struct, frozen=True, omit_defaults=True):
    """Tokens of one call, in one convention for every provider. None is unknown."""

    input: int | None = None
    """The whole prompt, cached parts included."""
    output: int | None = None
    """Everything written, reasoning included."""
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int | None = None

    @property
    def total(self) -> int | None:
        return None if self.input is None or self.output is None else self.input + self.output


NOTHING = Usage(0, 0)
"""The usage of a call that surely cost nothing. `Usage()` is one whose cost is unknown."""


class Reply(Struct, frozen=True):
    """What one call gave, and what it used."""

    text: str = ""
    finish: Finish = "stop"
    usage: Usage = Usage()
    cap: int | None = None
    """The cap that held for this reply."""
    answer: str | None = None
    """The answer, where a recorded file gives it ready extracted."""
    error: str | None = None
    raw_usage: dict[str, Any] | None = None
    """The usage as the provider worded it, kept so that a bill can be checked."""
    seconds: float | None = None
    """How long the model took, without our own queueing. None where that is unknown, as in a batch."""

    def within(self, cap: int | None) -> "Reply":
        """Return this reply as a call with a lower cap would have had it: a hard cap only cuts a sample short."""
        output = self.usage.output
        if cap is None or output is None or output <= cap:
            return Reply(self.text, self.finish, self.usage, cap, self.answer, self.error, seconds=self.seconds)
        # Reasoning that the provider hides comes first, so it uses up the cap before any text does.
        hidden = self.usage.reasoning if self.usage.reasoning is not None else max(0, output - len(self.text))
        shown = len(self.text) * max(0, cap - hidden) // max(1, output - hidden)
        usage = Usage(self.usage.input, cap, self.usage.cache_read, self.usage.cache_write)
        return Reply(self.text[:shown], "length", usage, cap)


def estimate_tokens(text: str) -> int:
    """Return a count of tokens that errs high, for models whose tokenizer is out of reach.

    English runs to four characters a token; three leaves a margin. Digits and signs often take a token each, and
    other scripts one for every two bytes.
    """
    data = text.encode(errors="replace")
    other_scripts = len(data) - len(text.encode("ascii", "ignore"))
    digits_and_signs = len(data) - len(data.translate(None, _DIGITS_AND_SIGNS))
    letters = len(data) - other_scripts - digits_and_signs
    return digits_and_signs + math.ceil(other_scripts / 2) + math.ceil(letters / 3)


_DIGITS_AND_SIGNS = bytes(code for code in range(128) if not chr(code).isalpha() and chr(code) != " ")
