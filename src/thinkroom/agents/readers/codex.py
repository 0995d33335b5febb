"""Codex's rollout files. Each holds one agent, which Codex calls a thread."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.values import SHAPE_ERRORS, JsonObject, decode_lines, first_count, text_of, to_bytes
from thinkroom.agents.records import AgentRecord, CallUsage, LogFile

FORMAT = "codex"
_TELLTALE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
"""A row that has a `payload` and one of these types is Codex's."""
_TOOL_CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call")
"""The types of payload in which the model calls a tool."""
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.M)
"""A command's exit code in the header of its result, such as `Process exited with code 1`."""
_HEADER_CHARACTERS = 400
"""How much text is searched for that code. The header is a few short lines, and the output may quote another code."""
_FAILURE = re.compile(r"apply_patch verification failed|(?:\w+|collab spawn) failed[: ]|failed to parse function arg")
"""The start of an error that has no exit code, such as `write_stdin failed: stdin is closed`."""


class _CodexPayload(Struct, gc=False):
    """The fields that are read, of all types of payload together. msgspec skips the others."""

    type: str | None = None
    id: str | None = None
    # Messages and reasoning have these.
    role: str | None = None
    content: Any = None
    summary: Any = None
    # Tool calls and their results have these.
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    # Counts of tokens, and the starts of turns, have these.
    info: Any = None
    usage: Any = None
    response_id: str | None = None
    turn_id: str | None = None
    # The description of the thread has these.
    source: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None


class _CodexRow(_CodexPayload, gc=False):
    """One line of the file. The oldest logs have no wrapper, so there the row is itself the payload."""

    payload: _CodexPayload | None = None
    ordinal: int | None = None


_ROW_DECODER = msgspec.json.Decoder(_CodexRow)


def detect(row: JsonObject) -> bool:
    """Return whether a line of a file shows it to be a Codex rollout."""
    if "payload" in row and row.get("type") in _TELLTALE_TYPES:
        return True
    # These two kinds of row open the oldest logs.
    return row.get("record_type") == "state" or {"id", "timestamp", "instructions"} <= row.keys()


def read(lines: Iterable[bytes], log: LogFile) -> None:
    """Add the agent of a rollout to the log."""
    rollout = _Rollout(log.path)
    for line_number, row in decode_lines(_ROW_DECODER, lines, log):
        try:
            rollout.add_row(row)
        except SHAPE_ERRORS:
            log.mark_broken(line_number)
    log.add_agents([rollout.finish()])


class _Rollout:
    """One thread, while it is being read."""

    def __init__(self, path: str) -> None:
        self._builder = AgentBuilder(path, FORMAT)
        self._description: _CodexPayload | None = None
        self._usage_by_response: dict[str, CallUsage] = {}
        self._running_total: object = None
        self._in_parent_history = False
        """Whether the rows are still those that a fork copied from its parent, which count in the parent's file."""
        self._in_reply = False
        """Whether the model wrote the last item. Nothing else marks where one of its turns begins."""

    def add_row(self, row: _CodexRow) -> None:
        """Read one row."""
        payload = row.payload or row
        if row.type == "session_meta" or (row.type is None and row.id):
            self._describe(payload)
            return
        if payload.type == "token_count":
            self._add_token_count(payload.info or {})
            return
        if self._in_parent_history:
            self._in_parent_history = not self._ends_parent_history(row, payload)
        if self._in_parent_history:
            return
        if row.type == "compacted":
            self._builder.add_compaction()
        elif row.type == "token_usage_record":
            response_id = payload.response_id or str(len(self._usage_by_response))
            self._usage_by_response[response_id] = _call_usage(payload.usage)
        elif row.type == "response_item" or row.payload is None:
            self._add_item(payload)

    def finish(self) -> AgentRecord:
        """Return the agent. Its calls come from the running total, else from the usage records, else from its turns."""
        agent = self._builder.agent
        if not any(call.input_tokens for call in agent.calls):
            agent.calls = list(self._usage_by_response.values())
        if not agent.calls:
            agent.calls = [CallUsage() for _ in agent.loads]
        agent.copy_keys = [agent.id]  # so a second file of the same thread is dropped whole
        return self._builder.finish()

    def _describe(self, description: _CodexPayload) -> None:
        """Read the thread's id and parent. Only the first description is this thread's: a fork copies its parent's."""
        if self._description is not None:
            return
        self._description = description
        agent = self._builder.agent
        agent.id = description.id or agent.id
        if isinstance(description.source, dict) and "subagent" in description.source:
            agent.parent_id = description.parent_thread_id or ""
            with suppress(TypeError, KeyError):
                agent.parent_id = str(description.source["subagent"]["thread_spawn"]["parent_thread_id"])
        agent.inherited = bool(description.forked_from_id or description.subagent_history_start_ordinal)
        self._in_parent_history = agent.inherited

    def _ends_parent_history(self, row: _CodexRow, payload: _CodexPayload) -> bool:
        """Return whether this row is a fork's own."""
        first_own_ordinal = self._description.subagent_history_start_ordinal if self._description else None
        if first_own_ordinal is not None and row.ordinal is not None:
            return row.ordinal >= first_own_ordinal
        # Ids sort by time, so the fork's own first turn has one that is not below the thread's.
        return payload.type == "task_started" and (payload.turn_id or "") >= self._builder.agent.id

    def _add_token_count(self, info: JsonObject) -> None:
        """Read a count of tokens. Counts are repeated, so only a change in the running total is a call."""
        total = info.get("total_token_usage") or info.get("last_token_usage")
        usage = _call_usage(info.get("last_token_usage"))
        if not total or total == self._running_total:
            return
        self._running_total = total
        if usage.input_tokens and not self._in_parent_history:
            self._builder.agent.calls.append(usage)

    def _add_item(self, item: _CodexPayload) -> None:
        """Read one item of the conversation."""
        item_type = item.type or ""
        if item_type.endswith("call_output"):
            self._in_reply = False
            self._add_tool_result(item)
        elif item_type == "message" and item.role != "assistant":
            self._in_reply = False
            self._add_incoming_message(item)
        elif item_type in _TOOL_CALL_TYPES:
            self._enter_reply()
            arguments = to_bytes(item.arguments or item.input or item.action)
            self._builder.add_tool_call(item.call_id or item.id or "", item.name or "shell", arguments)
        elif item_type in ("message", "reasoning"):
            self._enter_reply()
            self._builder.add_text(text_of(item.content or item.summary))

    def _enter_reply(self) -> None:
        if not self._in_reply:
            self._builder.begin_turn()
            self._in_reply = True

    def _add_tool_result(self, item: _CodexPayload) -> None:
        """Read a tool's result. Starting a subagent returns only its id, and waiting for it returns its report."""
        text = text_of(item.output)
        failed = _failed(text)
        handoff = self._builder.add_tool_result(item.call_id or "", text, failed)
        if handoff and not failed:
            child_id = _json_object(text).get("agent_id")
            handoff.child_id = str(child_id) if child_id else None
        elif text.startswith('{"status"'):
            self._add_reports(_json_object(text).get("status"))

    def _add_incoming_message(self, item: _CodexPayload) -> None:
        """Read a message to the model: a prompt, or the news that a subagent has finished."""
        text = text_of(item.content)
        if text.startswith("<subagent_notification>"):
            notification = _json_object(text[text.find("{") : text.rfind("}") + 1])
            child_id = notification.get("agent_path") or notification.get("agent_id")
            self._add_reports({child_id: notification.get("status")})
        elif item.role == "user":
            self._builder.add_prompt(text)

    def _add_reports(self, statuses: object) -> None:
        """Read the reports among subagents' statuses, which have the shape `{CHILD_ID: {"completed": REPORT}}`."""
        if not isinstance(statuses, dict):
            return
        for handoff in self._builder.agent.handoffs:
            status = statuses.get(handoff.child_id)
            if isinstance(status, dict) and isinstance(status.get("completed"), str):
                self._builder.add_report(handoff, status["completed"])


def _call_usage(usage: JsonObject | None) -> CallUsage:
    if not usage:
        return CallUsage()
    return CallUsage(first_count(usage.get("input_tokens")), first_count(usage.get("output_tokens")))


def _json_object(text: str) -> JsonObject:
    """Return the JSON object that a text holds, or an empty one if it holds anything else."""
    try:
        return msgspec.json.decode(text, type=JsonObject)
    except ValueError:
        return {}


def _failed(result: str) -> bool:
    """Return whether a tool failed. There is no flag, but the exit code is before the output or in the metadata."""
    if result.startswith('{"output"'):
        metadata = _json_object(result).get("metadata") or {}
        return bool(metadata.get("exit_code"))
    before_output, marker, _ = result.partition("Output:")
    header = before_output[-_HEADER_CHARACTERS:] if marker else result[:_HEADER_CHARACTERS]
    exit_codes: list[str] = _EXIT_CODE.findall(header)
    if exit_codes:
        return exit_codes[-1] != "0"
    return _FAILURE.match(result) is not None
