"""The parts of a sample in an Inspect AI log that we read. The fields have Inspect's names, and others are skipped."""

from typing import Any

from msgspec import Struct

_ATTACHMENT_PREFIX = "attachment://"
"""Inspect stores a long string once, under `attachments`, and puts this prefix and a key in its place."""


class InspectContent(Struct):
    """One block of a message. A block of another kind, such as an image, has no text."""

    text: str = ""


class InspectMessage(Struct):
    """One message of a chat."""

    role: str = "assistant"
    content: str | list[InspectContent] = ""


class InspectChoice(Struct):
    """One reply of a model."""

    message: InspectMessage
    stop_reason: str | None = None


class InspectUsage(Struct):
    """The tokens of one call, as its provider reported them."""

    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    reasoning_tokens: int | None = None

    def full_counts(self) -> tuple[int, int]:
        """Return the input tokens with the cached ones, and the output tokens with those of reasoning.

        Providers differ in whether their counts already include these. Where they do not, the total is larger than
        the sum of the two counts.
        """
        input_tokens = self.input_tokens
        output_tokens = self.output_tokens
        uncounted = self.total_tokens - input_tokens - output_tokens
        cached = (self.input_tokens_cache_read or 0) + (self.input_tokens_cache_write or 0)
        if uncounted >= cached:
            input_tokens += cached
            uncounted -= cached
        if uncounted == self.reasoning_tokens:
            output_tokens += uncounted
        return input_tokens, output_tokens


class InspectOutput(Struct):
    """What one call returned."""

    choices: list[InspectChoice] = []
    usage: InspectUsage | None = None


class InspectEvent(Struct):
    """One entry of a sample's transcript. A field is `Any` where it holds different things in different events."""

    event: str = ""
    id: Any = None
    type: Any = None
    action: Any = None
    span_id: str | None = None
    parent_id: str | None = None
    output: Any = None
    error: Any = None
    events: list["InspectEvent"] | None = None


class InspectScore(Struct):
    """One scorer's verdict, and the answer that it took from the reply."""

    value: Any = None
    answer: str | None = None


class InspectSample(Struct):
    """One epoch of one question."""

    id: int | str
    epoch: int
    input: str | list[InspectMessage]
    target: str | list[str] = ""
    choices: list[str] | None = None
    output: InspectOutput | None = None
    scores: dict[str, InspectScore] | None = None
    events: list[InspectEvent] = []
    attachments: dict[str, str] = {}
    error: Any = None
    limit: Any = None

    def text_of(self, content: str | list[InspectContent]) -> str:
        """Return some content of this sample as one string, with its attachments filled in."""
        if isinstance(content, str):
            return self._resolve_attachment(content)
        return "\n".join(self._resolve_attachment(block.text) for block in content if block.text)

    def _resolve_attachment(self, text: str) -> str:
        if not text.startswith(_ATTACHMENT_PREFIX):
            return text
        return self.attachments.get(text.removeprefix(_ATTACHMENT_PREFIX), text)
