"""Codex's rollout files. Each holds one agent, which Codex calls a thread."""

from collections.abc import Iterable
from contextlib import suppress

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.codex_errors import TOOL_EVENTS, ToolErrors
from thinkroom.agents.readers.codex_rows import ROW_DECODER, CodexEvent, CodexPayload, CodexRow, json_object
from thinkroom.agents.readers.codex_subagents import NOTIFICATION_TAG, SUBAGENT_EVENTS, Subagents
from thinkroom.agents.readers.values import (
    SHAPE_ERRORS,
    JsonObject,
    decode_lines,
    first_count,
    first_name,
    seconds_of,
    text_of,
    to_bytes,
)
from thinkroom.agents.records import AgentRecord, CallUsage, LogFile

FORMAT = "codex"
_TELLTALE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
"""A row that has a `payload` and one of these types is Codex's."""
_TOOL_CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call")
"""The types of payload in which the model calls a tool."""
_WRAPPED_MESSAGE_START = '{"author":'
"""Some versions log another agent's message as the model's own, with JSON that begins so for its text."""
_STANDARD_SPEEDS = ("default", "standard", "auto")
"""The service tiers that are billed at a model's usual prices."""


def detect(row: JsonObject) -> bool:
    """Return whether a line of a file shows it to be a Codex rollout."""
    if "payload" in row and row.get("type") in _TELLTALE_TYPES:
        return True
    # These two kinds of row open the oldest logs.
    return row.get("record_type") == "state" or {"id", "timestamp", "instructions"} <= row.keys()


def read(lines: Iterable[bytes], log: LogFile) -> None:
    """Add the agent of a rollout to the log."""
    rollout = _Rollout(log.path)
    for line_number, row in decode_lines(ROW_DECODER, lines, log):
        try:
            rollout.add_row(row)
        except SHAPE_ERRORS:
            log.mark_broken(line_number)
    log.add_agents([rollout.finish()])


class _Rollout:
    """One thread, while it is being read."""

    def __init__(self, path: str) -> None:
        self._builder = AgentBuilder(path, FORMAT)
        self._errors = ToolErrors()
        self._subagents = Subagents(self._builder)
        self._description: CodexPayload | None = None
        self._usage_by_response: dict[str, CallUsage] = {}
        self._running_total: object = None
        self._model: str | None = None
        self._speed: str | None = None
        self._in_parent_history = False
        """Whether the rows are still those that a fork copied from its parent, which count in the parent's file."""
        self._in_reply = False
        """Whether the model wrote the last item. Nothing else marks where one of its turns begins."""

    def add_row(self, row: CodexRow) -> None:
        """Read one row."""
        payload = row.payload or row
        if row.type == "session_meta" or (row.type is None and row.id):
            self._describe(payload)
            return
        if payload.type == "token_count":
            self._add_token_count(payload.info or {}, row)
            return
        if row.type == "turn_context":
            self._model = first_name(payload.model, self._model)
        elif isinstance(payload.thread_settings, dict):
            self._apply_settings(payload.thread_settings)
        if self._in_parent_history:
            self._in_parent_history = not self._ends_parent_history(row, payload)
        if self._in_parent_history:
            return
        if row.type == "compacted":
            self._builder.add_compaction()
        elif row.type == "token_usage_record":
            response_id = payload.response_id or str(len(self._usage_by_response))
            self._usage_by_response[response_id] = self._call_usage(payload.usage, row)
        elif row.type == "event_msg":
            self._add_event(payload.item if payload.type == "item_completed" and payload.item else payload)
        elif row.type == "inter_agent_communication":
            self._add_agent_message(payload.author, payload.content)
        elif row.type == "response_item" or row.payload is None:
            self._add_item(payload)

    def finish(self) -> AgentRecord:
        """Return the agent. Its calls come from the running total, else from the usage records, else from its turns."""
        agent = self._builder.agent
        if not any(call.input_tokens for call in agent.calls):
            agent.calls = list(self._usage_by_response.values())
        if not agent.calls:
            agent.calls = [CallUsage() for _ in agent.loads]
        self._errors.write_counts(agent)
        agent.copy_keys = [agent.id]  # so a second file of the same thread is dropped whole
        return self._builder.finish()

    def _describe(self, description: CodexPayload) -> None:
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

    def _ends_parent_history(self, row: CodexRow, payload: CodexPayload) -> bool:
        """Return whether this row is a fork's own."""
        first_own_ordinal = self._description.subagent_history_start_ordinal if self._description else None
        if first_own_ordinal is not None and row.ordinal is not None:
            return row.ordinal >= first_own_ordinal
        # Ids sort by time, so the fork's own first turn has one that is not below the thread's.
        return payload.type == "task_started" and (payload.turn_id or "") >= self._builder.agent.id

    def _apply_settings(self, settings: JsonObject) -> None:
        """Read the model and the speed of the calls that follow."""
        self._model = first_name(settings.get("model"), self._model)
        if "service_tier" in settings:
            speed = first_name(settings["service_tier"])
            self._speed = None if speed in _STANDARD_SPEEDS else speed

    def _call_usage(self, usage: JsonObject | None, row: CodexRow) -> CallUsage:
        if not usage:
            return CallUsage()
        return CallUsage(
            first_count(usage.get("input_tokens")),
            first_count(usage.get("output_tokens")),
            cache_read_tokens=first_count(usage.get("cached_input_tokens")),
            cache_write_tokens=first_count(usage.get("cache_write_input_tokens")) or 0,
            model=self._model,
            speed=self._speed,
            time=seconds_of(row.timestamp),
        )

    def _add_token_count(self, info: JsonObject, row: CodexRow) -> None:
        """Read a count of tokens. Counts are repeated, so only a change in the running total is a call."""
        total = info.get("total_token_usage") or info.get("last_token_usage")
        usage = self._call_usage(info.get("last_token_usage"), row)
        if not total or total == self._running_total:
            return
        self._running_total = total
        if usage.input_tokens and not self._in_parent_history:
            self._builder.agent.calls.append(usage)

    def _add_event(self, event: CodexEvent) -> None:
        """Read an event. Most only repeat the conversation, but some have what it leaves out."""
        if event.type in TOOL_EVENTS:
            self._errors.add_event(event)
        if event.type in SUBAGENT_EVENTS:
            self._subagents.add_event(event)

    def _add_item(self, item: CodexPayload) -> None:
        """Read one item of the conversation."""
        item_type = item.type or ""
        if item_type.endswith("call_output"):
            self._add_tool_result(item)
        elif item_type == "message" and item.role != "assistant":
            self._add_incoming_message(item)
        elif item_type == "agent_message":
            self._add_agent_message(item.author, item.content)
        elif item_type in _TOOL_CALL_TYPES:
            self._add_tool_call(item)
        elif item_type in ("message", "reasoning"):
            self._add_text(text_of(item.content or item.summary))

    def _enter_reply(self) -> None:
        if not self._in_reply:
            self._builder.begin_turn()
            self._in_reply = True

    def _add_text(self, text: str) -> None:
        """Read what is logged as the model's own prose or reasoning."""
        if text.startswith(_WRAPPED_MESSAGE_START):
            message = json_object(text)
            if "recipient" in message and "trigger_turn" in message:
                self._add_agent_message(message["author"], message.get("content"))
                return
        self._enter_reply()
        self._builder.add_text(text)

    def _add_tool_call(self, item: CodexPayload) -> None:
        """Read the model's call of a tool."""
        self._enter_reply()
        call_id = item.tool_call_id
        tool = item.name or "shell"
        arguments = to_bytes(item.arguments or item.input or item.action)
        self._errors.add_call(call_id, tool, arguments)
        handoff = self._builder.add_tool_call(call_id, tool, arguments)
        if handoff and tool == "spawn_agent":
            self._subagents.add_spawn(call_id, handoff, arguments)

    def _add_tool_result(self, item: CodexPayload) -> None:
        """Read a tool's result."""
        self._in_reply = False
        call_id = item.call_id or ""
        text = text_of(item.output)
        failed = self._errors.add_result(call_id, text, self._subagents.is_failed_spawn(call_id, text))
        self._builder.add_tool_result(call_id, text, failed)
        self._subagents.add_result(call_id, text)

    def _add_incoming_message(self, item: CodexPayload) -> None:
        """Read a message to the model: a prompt, or the news that a subagent has finished."""
        self._in_reply = False
        text = text_of(item.content)
        if text.startswith(NOTIFICATION_TAG):
            self._subagents.add_notification(text)
        elif item.role == "user":
            self._builder.add_prompt(text)

    def _add_agent_message(self, author: object, content: object) -> None:
        """Read a message from another agent: a task, a note or a report."""
        self._in_reply = False
        self._subagents.add_message(str(author), content)
