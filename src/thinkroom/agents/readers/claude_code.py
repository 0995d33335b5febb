"""Claude Code's session files."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from thinkroom.agents.readers.values import MISSHAPEN, Json, count, rows, text_of
from thinkroom.agents.record import Call, Handoff, Log
from thinkroom.agents.recorder import Recorder

FORMAT = "claude-code"
_Count = Annotated[int, Meta(ge=0, lt=10**12)] | None
_REFUSED = re.compile(r"The user doesn't want|\[Request interrupted|(?:<tool_use_error>)?(?:Cancelled|Sibling tool)")
_TOOL_USES = re.compile(r"<tool_uses>(\d+)")
_NOTICE = re.compile(r"<task-id>([^<]*)</task-id>")


class _Usage(Struct, gc=False):
    input_tokens: _Count = None
    cache_creation_input_tokens: _Count = None
    cache_read_input_tokens: _Count = None
    output_tokens: _Count = None
    type: str | None = None
    iterations: "list[_Usage] | None" = None

    @property
    def read(self) -> int:
        return (self.input_tokens or 0) + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    content: object = None
    is_error: bool | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[_Block] | None = None
    usage: _Usage | None = None


class _Attachment(Struct, gc=False):
    prompt: object = None


class _Row(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    message: _Message | str | None = None
    tool_use_result: Raw = Raw()
    attachment: _Attachment | None = None
    data: Raw = Raw()
    parent_tool_use: str | None = msgspec.field(default=None, name="parentToolUseID")


class _Progress(Struct, rename="camel"):
    type: str = ""
    agent_id: str | None = None
    message: _Row | str | None = None


_ROW, _PROGRESS = msgspec.json.Decoder(_Row), msgspec.json.Decoder(_Progress)


def detect(row: Json) -> bool:
    return "type" in row and any(key in row for key in ("sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate"))


def read(lines: Iterable[bytes], log: Log, skip: Mapping[str, Collection[str]]) -> None:
    """`skip` holds, by agent, the replies that were counted in another file."""
    session = _Session(Path(log.path), skip)
    for number, row in rows(_ROW, lines, log):
        try:
            session.add(row)
        except MISSHAPEN:
            log.mark_broken(number)
    log.keep([thread.recorder.finish() for thread in session.threads.values()])
    if "" in session.threads:
        folder, children = session.path.parent, [h.child or "" for agent in log.agents for h in agent.handoffs]
        found = list((folder / session.path.name.partition(".")[0] / "subagents").glob("**/agent-*.jsonl*"))
        names = (f"agent-{child}.jsonl{end}" for child in children if child.isalnum() for end in ("", ".gz", ".zst"))
        log.companions = [str(path) for path in (*found, *(folder / name for name in names))]


class _Thread:
    def __init__(self, id_: str, parent: str | None, skip: Collection[str]) -> None:
        self.recorder, self.skip = Recorder(id_, FORMAT, parent), skip
        self.recorder.agent.inherited = bool(skip)
        self.calls: dict[str, Call] = {}
        self.tools: dict[str, bool] = {}
        """By id, whether a result is still due."""


class _Session:
    def __init__(self, path: Path, skip: Mapping[str, Collection[str]]) -> None:
        self.path, self._skip = path, skip
        self.threads: dict[str, _Thread] = {}
        self._chains: dict[str | None, str] = {}
        self._handoffs: dict[str, tuple[Handoff, Recorder, bytes]] = {}

    def add(self, row: _Row, name: str | None = None) -> None:
        if row.type == "progress":
            progress = _PROGRESS.decode(row.data or b"{}")
            if progress.type == "agent_progress" and isinstance(progress.message, _Row):
                name = progress.agent_id or row.parent_tool_use or "progress"
                if started := self._handoffs.get(row.parent_tool_use or ""):
                    started[0].child = name
                self.add(msgspec.structs.replace(progress.message, session_id=row.session_id), name)
            return
        name = name or (self._sidechain(row) if row.is_sidechain else "")
        if isinstance(row.message, _Message) and row.type == "assistant":
            self._assistant(self._thread(name, row), row.message, row.uuid)
        elif isinstance(row.message, _Message) and row.type == "user":
            self._user(self._thread(name, row), row.message, row)
        elif row.attachment and row.attachment.prompt:
            self._notice(text_of(row.attachment.prompt))
        elif row.subtype == "compact_boundary" and row.uuid not in (thread := self._thread(name, row)).skip:
            thread.recorder.compaction()
            thread.recorder.agent.keys += filter(None, [row.uuid])

    def _sidechain(self, row: _Row) -> str:
        """Old logs do not name their subagents: there a chain of rows is one, and its first message is its brief."""
        if row.agent_id:
            return row.agent_id
        if row.parent_uuid not in self._chains and isinstance(row.message, _Message):
            brief = _prose(row.message)
            for handoff, _, arguments in self._handoffs.values():
                if not handoff.child and msgspec.json.decode(arguments).get("prompt") == brief:
                    handoff.child = row.uuid
                    break
        name = self._chains.get(row.parent_uuid) or row.uuid or "sidechain"
        return self._chains.setdefault(row.uuid or "", name)

    def _thread(self, name: str, row: _Row) -> _Thread:
        if name not in self.threads:
            id_, parent = (name, row.session_id or "") if name else (row.session_id or str(self.path), None)
            self.threads[name] = _Thread(id_, parent, self._skip.get(id_, ()))
        return self.threads[name]

    def _assistant(self, thread: _Thread, message: _Message, uuid: str | None) -> None:
        if message.model == "<synthetic>":
            return
        recorder, key = thread.recorder, message.id or uuid or f"{self.path} {len(thread.calls)}"
        copying = key in thread.skip
        if not copying:
            if key not in thread.calls:
                recorder.turn(thread.calls.setdefault(key, Call()))
                recorder.agent.keys.append(key)
            if message.usage:
                _merge(thread.calls[key], message.usage)
        for block in message.content if isinstance(message.content, list) else [_Block(text=message.content)]:
            if block.type == "tool_use" and block.id not in thread.tools:
                thread.tools[block.id] = not copying
                if not copying and (handoff := recorder.tool(block.id, block.name, bytes(block.input))):
                    self._handoffs[block.id] = (handoff, recorder, bytes(block.input))
            elif (text := block.text or block.thinking) and not copying:
                recorder.say(text)

    def _user(self, thread: _Thread, message: _Message, row: _Row) -> None:
        if prose := _prose(message):
            thread.recorder.prompt(prose)
            self._notice(prose)
        for block in message.content if isinstance(message.content, list) else ():
            if block.type != "tool_result" or not thread.tools.get(block.tool_use_id):
                continue
            thread.tools[block.tool_use_id], text, status = False, text_of(block.content), None
            if started := self._handoffs.get(block.tool_use_id):
                about = msgspec.json.decode(row.tool_use_result or b"{}")
                if isinstance(about, dict):
                    child, status = about.get("agentId") or about.get("taskId"), about.get("status")
                    started[0].child = str(child) if child else started[0].child
                    started[0].tool_calls = count(about.get("totalToolUseCount"))
            failed = bool(block.is_error)
            handoff = thread.recorder.result(block.tool_use_id, text, failed, failed and bool(_REFUSED.match(text)))
            if handoff and not failed and status in (None, "completed") and not text.startswith("Async agent"):
                thread.recorder.report(handoff, text)

    def _notice(self, text: str) -> None:
        """The report of a subagent that ran in the background."""
        for notice in text.split("<task-notification>")[1:]:
            if (task := _NOTICE.search(notice)) and "<result>" in notice:
                for handoff, recorder, _ in self._handoffs.values():
                    if handoff.child == task[1]:
                        recorder.report(handoff, notice.partition("<result>")[2].rpartition("</result>")[0])
                        handoff.tool_calls = count(*_TOOL_USES.findall(notice)[-1:], handoff.tool_calls)


def _prose(message: _Message) -> str:
    content = message.content or ""
    return content if isinstance(content, str) else "\n".join([block.text for block in content if block.text])


def _merge(call: Call, usage: _Usage) -> None:
    """A reply is split over rows that each repeat its usage so far. An advisor's is only among the iterations."""
    read, written = usage.read, usage.output_tokens or 0
    if usage.iterations and len(usage.iterations) > 1:
        advisors = [one for one in usage.iterations if one.type == "advisor_message"]
        read += sum(one.read for one in advisors)
        written += sum(one.output_tokens or 0 for one in advisors)
        call.context = next((one.read for one in reversed(usage.iterations) if one.type == "message"), None)
    call.input, call.output = max(call.input or 0, read), max(call.output or 0, written)
