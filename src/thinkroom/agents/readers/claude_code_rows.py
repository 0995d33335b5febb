"""The fields that are read from each line of a Claude Code session.

Declaring them lets msgspec skip all the others, which is most of a log. A `Raw` field is decoded only if it is needed.
"""

from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from thinkroom.agents.readers.values import MAX_COUNT_DIGITS

_TokenCount = Annotated[int, Meta(ge=0, lt=10**MAX_COUNT_DIGITS)] | None


class ClaudeCacheWrites(Struct, gc=False):
    """The tokens that were put into the cache, by how long they are kept."""

    ephemeral_1h_input_tokens: _TokenCount = None


class ClaudeUsage(Struct, gc=False):
    """The tokens of a reply, or of one iteration within it."""

    input_tokens: _TokenCount = None
    cache_creation_input_tokens: _TokenCount = None
    cache_read_input_tokens: _TokenCount = None
    output_tokens: _TokenCount = None
    cache_creation: ClaudeCacheWrites | None = None
    speed: object = None
    model: object = None
    """For an advisor's iteration, the model that was consulted."""
    type: str | None = None
    """For an iteration: `message` if the model itself ran, and `advisor_message` if one that it consulted did."""
    iterations: "list[ClaudeUsage] | None" = None

    @property
    def prompt_tokens(self) -> int:
        """The whole prompt, of which `input_tokens` is only the part that the cache had no hand in."""
        return (self.input_tokens or 0) + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)


class ClaudeBlock(Struct, gc=False):
    """A part of a message: text, thinking, a tool call or a tool's result."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    # A tool call has these.
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    # A tool's result has these.
    tool_use_id: str = ""
    content: object = None
    is_error: bool | None = None


class ClaudeMessage(Struct, gc=False):
    """A message of the user or of the model."""

    id: str | None = None
    model: str | None = None
    content: str | list[ClaudeBlock] | None = None
    usage: ClaudeUsage | None = None

    def prose(self) -> str:
        """Return its text, without thinking, tool calls and results."""
        content = self.content or ""
        if isinstance(content, str):
            return content
        return "\n".join([block.text for block in content if block.text])


class ClaudeAttachment(Struct, gc=False):
    """Something that the harness put into the context, such as a prompt that was queued."""

    prompt: object = None


class ClaudeRow(Struct, rename="camel", gc=False):
    """One line of the file."""

    type: str = ""
    subtype: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    """Whether the row is a subagent's."""
    timestamp: object = None
    uuid: str | None = None
    parent_uuid: str | None = None
    """The `uuid` of the row before it in the same conversation."""
    message: ClaudeMessage | str | None = None
    tool_use_result: Raw = Raw()
    """Details of a tool's result. Those of a delegation name the subagent."""
    attachment: ClaudeAttachment | None = None
    data: Raw = Raw()
    """In a row of the type `progress`, a `ClaudeProgress`."""
    parent_tool_use_id: str | None = msgspec.field(default=None, name="parentToolUseID")
    """In such a row, the tool call that is in progress."""


class ClaudeProgress(Struct, rename="camel"):
    """News of a tool that is still running. For a subagent, it wraps one of the subagent's own rows."""

    type: str = ""
    agent_id: str | None = None
    message: ClaudeRow | str | None = None
