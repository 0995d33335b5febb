"""One call to a model: what is asked, and what comes back."""

from typing import Any, Literal

from msgspec import Struct

from thinkroom.core.question import Question

Finish = Literal["stop", "length", "refused", "failed", "no_room", "cut_input"]
"""Why a reply ended. Only `stop` can hold an answer."""


class Message(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(Struct, frozen=True):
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

    @property
    def system(self) -> str | None:
        return "\n\n".join(message.content for message in self.messages if message.role == "system") or None

    @property
    def dialogue(self) -> list[Message]:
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


class Reply(Struct, frozen=True):
    text: str = ""
    finish: Finish = "stop"
    usage: Usage = Usage()
    cap: int | None = None
    """The cap that held for this reply."""
    answer: str | None = None
    """The answer, where a recorded file gives it ready extracted."""
    error: str | None = None
    raw_usage: dict[str, Any] | None = None

    def within(self, cap: int | None) -> "Reply":
        """This reply as a call with a lower cap would have returned it: a hard cap only cuts a sample short."""
        output = self.usage.output
        if cap is None or output is None or output <= cap:
            return Reply(self.text, self.finish, self.usage, cap, self.answer, self.error)
        # Reasoning that the provider hides comes first, so it uses up the cap before any text does.
        hidden = self.usage.reasoning if self.usage.reasoning is not None else max(0, output - len(self.text))
        shown = len(self.text) * max(0, cap - hidden) // max(1, output - hidden)
        usage = Usage(self.usage.input, cap, self.usage.cache_read, self.usage.cache_write)
        return Reply(self.text[:shown], "length", usage, cap)


def estimate_tokens(text: str) -> int:
    """A count that errs high, for models whose tokenizer is out of reach.

    English runs to four characters a token; three leaves a margin. Digits and signs often take a token each, and
    other scripts one for every two bytes.
    """
    data = text.encode(errors="replace")
    wide = len(data) - len(text.encode("ascii", "ignore"))
    dense = len(data) - len(data.translate(None, _DENSE))
    return dense + (wide + 1) // 2 + (len(data) - wide - dense + 2) // 3


_DENSE = bytes(code for code in range(128) if not chr(code).isalpha() and chr(code) != " ")
