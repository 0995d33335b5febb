"""Claude Code's session files.

Depending on the version, a subagent's rows are in the session's own file, are wrapped in its rows of progress, or have
a file of their own. So one file may hold several conversations, which are called threads here.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.claude_code_rows import ClaudeBlock, ClaudeMessage, ClaudeProgress, ClaudeRow, ClaudeUsage
from thinkroom.agents.readers.values import (
    SHAPE_ERRORS,
    CopiedKeys,
    JsonObject,
    decode_lines,
    first_count,
    first_name,
    seconds_of,
    text_of,
)
from thinkroom.agents.records import AgentRecord, CallUsage, Handoff, LogFile

FORMAT = "claude-code"
_TELLTALE_KEYS = ("sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate")
"""A row that has a `type` and any of these keys is Claude Code's."""
_MAIN_THREAD = ""
"""The name of the main agent's thread. A subagent's thread is named by its id."""
_REFUSAL = re.compile(r"The user doesn't want|\[Request interrupted|(?:<tool_use_error>)?(?:Cancelled|Sibling tool)")
"""The start of an error that is no fault of the tool, such as `[Request interrupted by user]`."""
_TASK_ID = re.compile(r"<task-id>([^<]*)</task-id>")
"""The subagent that a notification is about, such as `<task-id>a1b2</task-id>`."""
_TOOL_USES = re.compile(r"<tool_uses>(\d+)")
"""How many tools that subagent called, such as `<tool_uses>12</tool_uses>`."""
_ROW_DECODER = msgspec.json.Decoder(ClaudeRow)
_PROGRESS_DECODER = msgspec.json.Decoder(ClaudeProgress)


def detect(row: JsonObject) -> bool:
    """Return whether a line of a file shows it to be a Claude Code session."""
    return "type" in row and any(key in row for key in _TELLTALE_KEYS)


def read(lines: Iterable[bytes], log: LogFile, copied: CopiedKeys) -> None:
    """Add the agents of a session to the log, without the replies and compactions that are `copied`."""
    path = Path(log.path)
    session = _ClaudeSession(path, copied)
    for line_number, row in decode_lines(_ROW_DECODER, lines, log):
        try:
            session.add_row(row)
        except SHAPE_ERRORS:
            log.mark_broken(line_number)
    log.add_agents([thread.finish() for thread in session.threads.values()])
    if _MAIN_THREAD in session.threads:
        handoffs = [handoff for agent in log.agents for handoff in agent.handoffs]
        log.companions = _subagent_files(path, handoffs)


def _subagent_files(session_path: Path, handoffs: list[Handoff]) -> list[str]:
    """Return where a session's subagents may be logged: in the folder named after it, or beside it."""
    folder = session_path.parent
    session_name = session_path.name.partition(".")[0]
    paths = list((folder / session_name / "subagents").glob("**/agent-*.jsonl*"))
    for handoff in handoffs:
        if handoff.child_id and handoff.child_id.isalnum():  # any other id could lead out of the folder
            paths += [folder / f"agent-{handoff.child_id}.jsonl{suffix}" for suffix in ("", ".gz", ".zst")]
    return [str(path) for path in paths]


class _Thread:
    """One agent's conversation, while it is being read."""

    def __init__(self, agent_id: str, parent_id: str | None, copied: Collection[str]) -> None:
        self.builder = AgentBuilder(agent_id, FORMAT, parent_id)
        self.builder.agent.inherited = bool(copied)
        self.copied = copied
        self.usage_by_reply: dict[str, CallUsage] = {}
        self.advice_by_reply: dict[str, list[CallUsage]] = {}
        self.awaits_result: dict[str, bool] = {}
        """For each tool call that was seen, whether its result is still to be counted. Logs repeat both."""

    def finish(self) -> AgentRecord:
        """Return the finished record."""
        self.builder.agent.advisor_calls = [call for calls in self.advice_by_reply.values() for call in calls]
        return self.builder.finish()


class _Spawn(NamedTuple):
    """A tool call that started a subagent."""

    handoff: Handoff
    parent: AgentBuilder
    arguments: bytes


class _ClaudeSession:
    """Sorts the rows of one file into threads."""

    def __init__(self, path: Path, copied: CopiedKeys) -> None:
        self.threads: dict[str, _Thread] = {}
        self._path = path
        self._copied = copied
        self._thread_of_row: dict[str | None, str] = {}
        """For subagents that have no id, the name of the thread that each row is in, by the row's uuid."""
        self._spawns: dict[str, _Spawn] = {}
        """By the id of the tool call."""

    def add_row(self, row: ClaudeRow, thread_name: str = _MAIN_THREAD) -> None:
        """Read one row. The caller names the thread only for a row that was wrapped in another."""
        if row.type == "progress":
            self._add_progress(row)
            return
        if row.is_sidechain and thread_name == _MAIN_THREAD:
            thread_name = row.agent_id or self._name_anonymous_thread(row)
        if isinstance(row.message, ClaudeMessage) and row.type == "assistant":
            self._add_reply(self._thread(thread_name, row), row.message, row)
        elif isinstance(row.message, ClaudeMessage) and row.type == "user":
            self._add_user_message(self._thread(thread_name, row), row.message, row)
        elif row.attachment and row.attachment.prompt:
            self._add_notifications(text_of(row.attachment.prompt))
        elif row.subtype == "compact_boundary":
            self._add_compaction(self._thread(thread_name, row), row)

    def _thread(self, name: str, row: ClaudeRow) -> _Thread:
        """Return the thread of this name, which begins with this row if it is new."""
        if name not in self.threads:
            if name == _MAIN_THREAD:
                agent_id = row.session_id or str(self._path)
                parent_id = None
            else:
                agent_id = name
                parent_id = row.session_id or ""
            self.threads[name] = _Thread(agent_id, parent_id, self._copied.get(agent_id, ()))
        return self.threads[name]

    def _name_anonymous_thread(self, row: ClaudeRow) -> str:
        """Return the thread of a row in an old log, where a subagent is a chain of rows, named after the first."""
        starts_chain = row.parent_uuid not in self._thread_of_row
        if starts_chain and isinstance(row.message, ClaudeMessage):
            self._link_by_brief(row.message.prose(), row.uuid)
        name = self._thread_of_row.get(row.parent_uuid) or row.uuid or "sidechain"
        return self._thread_of_row.setdefault(row.uuid or "", name)

    def _link_by_brief(self, brief: str, child_id: str | None) -> None:
        """Make a subagent the child of the first childless handoff that sent this brief."""
        for spawn in self._spawns.values():
            if not spawn.handoff.child_id and msgspec.json.decode(spawn.arguments).get("prompt") == brief:
                spawn.handoff.child_id = child_id
                return

    def _add_progress(self, row: ClaudeRow) -> None:
        """Read the subagent's row that a row of progress wraps, if it wraps one."""
        progress = _PROGRESS_DECODER.decode(row.data or b"{}")
        if progress.type != "agent_progress" or not isinstance(progress.message, ClaudeRow):
            return
        child_id = progress.agent_id or row.parent_tool_use_id or "progress"
        spawn = self._spawns.get(row.parent_tool_use_id or "")
        if spawn:
            spawn.handoff.child_id = child_id
        self.add_row(msgspec.structs.replace(progress.message, session_id=row.session_id), child_id)

    def _add_reply(self, thread: _Thread, message: ClaudeMessage, row: ClaudeRow) -> None:
        """Read a part of a model's reply. One reply is split over rows that share its id."""
        if message.model == "<synthetic>":  # the harness wrote it, and no model was called
            return
        reply_id = message.id or row.uuid or f"{self._path} {len(thread.usage_by_reply)}"
        blocks = message.content if isinstance(message.content, list) else [ClaudeBlock(text=message.content)]
        if reply_id in thread.copied:
            for block in blocks:
                if block.type == "tool_use":
                    thread.awaits_result.setdefault(block.id, False)
            return

        if reply_id not in thread.usage_by_reply:
            usage = CallUsage(model=first_name(message.model), time=seconds_of(row.timestamp))
            thread.usage_by_reply[reply_id] = usage
            thread.builder.begin_turn(usage)
            thread.builder.agent.copy_keys.append(reply_id)
        call = thread.usage_by_reply[reply_id]
        if message.usage:
            _update_usage(call, message.usage)
            if message.usage.iterations and len(message.usage.iterations) > 1:
                thread.advice_by_reply[reply_id] = _read_iterations(call, message.usage.iterations)
        for block in blocks:
            if block.type == "tool_use" and block.id not in thread.awaits_result:
                self._add_tool_call(thread, block)
                call.written_characters += len(block.input)
            elif text := block.text or block.thinking:
                thread.builder.add_text(text)
                call.written_characters += len(text)

    def _add_tool_call(self, thread: _Thread, block: ClaudeBlock) -> None:
        thread.awaits_result[block.id] = True
        arguments = bytes(block.input)
        handoff = thread.builder.add_tool_call(block.id, block.name, arguments)
        if handoff:
            self._spawns[block.id] = _Spawn(handoff, thread.builder, arguments)

    def _add_user_message(self, thread: _Thread, message: ClaudeMessage, row: ClaudeRow) -> None:
        """Read a message in the user's role, which is also how tool results and notifications arrive."""
        prose = message.prose()
        if prose:
            thread.builder.add_prompt(prose)
            self._add_notifications(prose)
        if isinstance(message.content, list):
            for block in message.content:
                if block.type == "tool_result" and thread.awaits_result.get(block.tool_use_id):
                    self._add_tool_result(thread, block, row)

    def _add_tool_result(self, thread: _Thread, block: ClaudeBlock, row: ClaudeRow) -> None:
        """Read a tool's result. That of a delegation is the report, unless the subagent runs in the background."""
        thread.awaits_result[block.tool_use_id] = False
        text = text_of(block.content)
        status = None
        spawn = self._spawns.get(block.tool_use_id)
        if spawn:
            details = msgspec.json.decode(row.tool_use_result or b"{}")
            if isinstance(details, dict):
                _describe_child(spawn.handoff, details)
                status = details.get("status")

        failed = bool(block.is_error)
        refused = failed and _REFUSAL.match(text) is not None
        handoff = thread.builder.add_tool_result(block.tool_use_id, text, failed, refused)
        if handoff is None or failed:
            return
        if status in (None, "completed") and not text.startswith("Async agent"):
            thread.builder.add_report(handoff, text)

    def _add_notifications(self, text: str) -> None:
        """Read any reports of subagents that ran in the background, which come in `<task-notification>` tags."""
        for notification in text.split("<task-notification>")[1:]:
            task_id = _TASK_ID.search(notification)
            if task_id is None or "<result>" not in notification:
                continue
            report = notification.partition("<result>")[2].rpartition("</result>")[0]
            last_tool_count = _TOOL_USES.findall(notification)[-1:]  # the report itself may quote an earlier one
            for handoff, parent, _ in self._spawns.values():
                if handoff.child_id == task_id[1]:
                    parent.add_report(handoff, report)
                    handoff.child_tool_calls = first_count(*last_tool_count, handoff.child_tool_calls)

    def _add_compaction(self, thread: _Thread, row: ClaudeRow) -> None:
        if row.uuid in thread.copied:
            return
        thread.builder.add_compaction()
        if row.uuid:
            thread.builder.agent.copy_keys.append(row.uuid)


def _describe_child(handoff: Handoff, details: JsonObject) -> None:
    """Copy to a handoff what the details of its result say of the subagent."""
    child_id = details.get("agentId") or details.get("taskId")
    if child_id:
        handoff.child_id = str(child_id)
    handoff.child_tool_calls = first_count(details.get("totalToolUseCount"))


def _update_usage(call: CallUsage, usage: ClaudeUsage) -> None:
    """Take in the usage on one row of a reply. Each row repeats the usage so far, so the largest counts stand."""
    call.output_tokens = max(call.output_tokens or 0, usage.output_tokens or 0)
    if usage.speed and usage.speed != "standard":
        call.speed = first_name(usage.speed)
    prompt_tokens = usage.prompt_tokens
    if call.input_tokens is None or prompt_tokens > call.input_tokens:
        call.input_tokens = prompt_tokens
        call.cache_read_tokens = usage.cache_read_input_tokens
        call.cache_write_tokens = usage.cache_creation_input_tokens or 0
    if usage.cache_creation:
        call.hour_cache_tokens = max(call.hour_cache_tokens, usage.cache_creation.ephemeral_1h_input_tokens or 0)


def _read_iterations(call: CallUsage, iterations: list[ClaudeUsage]) -> list[CallUsage]:
    """Note the context of a reply that took several iterations, and return what the advisors among them used.

    An advisor's tokens are not in the reply's own counts, and are billed at the advisor's prices.
    """
    advice = []
    for iteration in iterations:
        if iteration.type == "advisor_message":
            advisor_call = CallUsage(model=first_name(iteration.model), time=call.time)
            _update_usage(advisor_call, iteration)
            advice.append(advisor_call)
        elif iteration.type == "message":
            call.context_tokens = iteration.prompt_tokens
    return advice
