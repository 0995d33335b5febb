"""The shapes of the rows in Codex's rollout files. Only the fields that are read are named, and others are skipped."""

from typing import Any

import msgspec
from msgspec import Struct

from thinkroom.agents.readers.values import JsonObject


class CodexEvent(Struct, gc=False):
    """What Codex notes, apart from the conversation, when a tool has finished or a subagent has started.

    A paginated history has it as the `item` of an `item_completed` payload. In a legacy history it is the payload.
    """

    type: str | None = None
    id: str | None = None
    call_id: str | None = None
    event_id: str | None = None
    # These say how a tool ended.
    status: Any = None
    success: Any = None
    error: Any = None
    result: msgspec.Raw = msgspec.Raw(b"null")
    # Commands have these. The description of a thread has a `source` too.
    exit_code: Any = None
    process_id: Any = None
    source: Any = None
    # The first version of the tools for subagents has these.
    tool: Any = None
    prompt: Any = None
    receiver_thread_ids: Any = None
    agents_states: Any = None
    # The second version has these.
    kind: Any = None
    agent_thread_id: Any = None
    agent_path: Any = None

    @property
    def tool_call_id(self) -> str:
        """The id of the call that caused the event. Each type of event has it in one of three fields."""
        return self.call_id or self.event_id or self.id or ""


class CodexPayload(CodexEvent, gc=False):
    """The fields of all types of payload together."""

    item: CodexEvent | None = None
    # Messages and reasoning have these.
    role: str | None = None
    content: Any = None
    summary: Any = None
    # A message between agents has this too.
    author: Any = None
    # Tool calls and their results have these.
    name: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    # Counts of tokens, and the starts of turns, have these.
    info: Any = None
    usage: Any = None
    response_id: str | None = None
    turn_id: str | None = None
    # The context of a turn has the first, and a change of settings the second.
    model: Any = None
    thread_settings: Any = None
    # The description of the thread has these.
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None


class CodexRow(CodexPayload, gc=False):
    """One line of the file. The oldest logs have no wrapper, so there the row is itself the payload."""

    payload: CodexPayload | None = None
    ordinal: int | None = None
    timestamp: Any = None


ROW_DECODER = msgspec.json.Decoder(CodexRow, strict=False)
"""It is lax so that an ordinal which another program rewrote as `7.0` or `"7"` does not cost the whole line."""


def json_object(text: str | bytes) -> JsonObject:
    """Return the JSON object that a field's text holds, or an empty one if it holds anything else."""
    try:
        return msgspec.json.decode(text, type=JsonObject)
    except (ValueError, RecursionError):
        return {}
