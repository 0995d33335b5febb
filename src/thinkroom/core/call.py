"""One call to a model: what is asked, and what comes back."""

import json
import math
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from thinkroom.core.message import SYSTEM_ROLES, Message, calls_as_text
from thinkroom.core.question import Question

Finish = Literal["stop", "length", "refused", "failed", "no_room", "cut_input"]
"""Why a reply ended. Only `stop` can hold an answer."""
Fault = Literal[
    "rate_limit", "server", "unreachable", "lost", "overflow", "rejected", "queue_full", "fatal", "cap_reached", "loop"
]
"""Why a call gave no reply. `CallError` says what each means."""
Listener = Callable[[dict[str, Any]], bool]
"""It is given each piece of a reply, as a chunk in OpenAI's format, and says whether it wants any more."""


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
    fields: dict[str, Any] | None = None
    """The rest of a body of the user's own, in OpenAI's format: `tools`, `response_format`, `stop` and so on."""
    wants_score: bool = False
    """Whether to ask for log-probabilities, where the model gives them. It does not change what the model writes."""
    listener: Listener | None = None
    """Set where the reply is wanted as it is written. A model that cannot stream leaves it uncalled."""
    verbatim: dict[str, Any] | None = None
    """A caller's whole body, which a model that `takes_bodies` sends in place of one built from the above."""

    def field(self, name: str) -> Any:
        """Return one of those fields, or None."""
        return (self.fields or {}).get(name)

    def as_body(self, model: str) -> dict[str, Any]:
        """Return it in OpenAI's format, to be shown. Each provider's own module builds what is sent."""
        body = {"model": model, "messages": [message.as_dict() for message in self.messages], **(self.fields or {})}
        if self.schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": self.schema}}
        return body | {"max_tokens": self.cap}

    @property
    def wanted_schema(self) -> dict[str, Any] | None:
        """The schema that the reply is to fit: ours, or else the one in the user's `response_format`."""
        return schema_in(self.fields) if self.schema is None else self.schema

    @property
    def wants_json(self) -> bool:
        """Whether the reply is to be JSON, with or without a schema."""
        return self.schema is not None or asks_for_json(self.fields)

    @property
    def counted(self) -> tuple[Message, ...]:
        """All that may be billed as input: the messages, and the tools and the schema as one more."""
        definitions = [each for each in (self.field("tools"), self.wanted_schema) if each]
        if not definitions:
            return self.messages
        return (Message("system", json.dumps(definitions, ensure_ascii=False)), *self.messages)

    @property
    def system(self) -> str | None:
        """The system messages as one text, for providers that take it apart from the dialogue."""
        return "\n\n".join(message.content for message in self.messages if message.role in SYSTEM_ROLES) or None

    @property
    def dialogue(self) -> list[Message]:
        """The messages of the user, the assistant and the tools."""
        return [message for message in self.messages if message.role not in SYSTEM_ROLES]


def asks_for_json(fields: dict[str, Any] | None) -> bool:
    """Say whether the fields of a request have a `response_format` of JSON."""
    response_format = (fields or {}).get("response_format") or {}
    return response_format.get("type") in ("json_object", "json_schema")


def schema_in(fields: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return the schema in the `response_format` among the fields of a request, if there is one."""
    response_format = (fields or {}).get("response_format") or {}
    schema: dict[str, Any] | None = (response_format.get("json_schema") or {}).get("schema")
    return schema


MOST_TOKENS = 10_000_000
"""No model reads or writes more in one call. As a cap, it stands for a call that was sent with none."""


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

    @property
    def is_possible(self) -> bool:
        """Whether every count is one that a call can have."""
        return all(0 <= (count or 0) <= MOST_TOKENS for count in astuple(self))


NOTHING = Usage(0, 0)
"""The usage of a call that surely cost nothing. `Usage()` is one whose cost is unknown."""


EARLY_CUT = 0.98
COUNTING_SLACK = 16
"""Servers count a little less than the cap for a reply that reached it: up to 2% and this many tokens."""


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
    tool_calls: list[dict[str, Any]] | None = None
    """In OpenAI's format."""
    score: float | None = None
    """The mean log-probability of its tokens, or the score that a file recorded. Higher is surer."""
    usd: float | None = None
    """What a file recorded as its cost."""
    original: bytes | None = None
    """The completion as it came, where a server will pass it on and it is in OpenAI's format."""
    fault: Fault | None = None
    retry_after: float | None = None
    """Why it failed, and the seconds that the provider asked to be left alone for."""

    @property
    def said(self) -> str:
        """What is graded and shown: its tool calls as JSON if it made any, and else its text."""
        return calls_as_text(self.tool_calls) if self.tool_calls else self.text

    @property
    def is_cut_early(self) -> bool:
        """Whether it was cut off well short of its cap, as happens where the server's context is full."""
        output = self.usage.output
        return self.finish == "length" and output is not None and output < EARLY_CUT * (self.cap or 0) - COUNTING_SLACK

    def within(self, cap: int | None) -> "Reply":
        """Return this reply as a call with a lower cap would have had it: a hard cap only cuts a sample short."""
        output = self.usage.output
        if cap is None or output is None or output <= cap:
            return replace(self, cap=cap, raw_usage=None)
        # Reasoning that the provider hides comes first, so it uses up the cap before any text does.
        hidden = self.usage.reasoning if self.usage.reasoning is not None else max(0, output - len(self.said))
        shown = len(self.text) * max(0, cap - hidden) // max(1, output - hidden)
        usage = Usage(self.usage.input, cap, self.usage.cache_read, self.usage.cache_write)
        return Reply(self.text[:shown], "length", usage, cap, usd=self.usd)  # a recorded cost cannot be split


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
