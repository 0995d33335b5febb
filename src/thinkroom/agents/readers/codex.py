"""Codex's rollout files."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from thinkroom.agents.readers.values import MISSHAPEN, Json, count, encoded, rows, text_of
from thinkroom.agents.record import Call, Log
from thinkroom.agents.recorder import Recorder

FORMAT = "codex"
_TOOLS = ("function_call", "custom_tool_call", "local_shell_call")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.M)
_FAILED = re.compile(r"apply_patch verification failed|(?:\w+|collab spawn) failed[: ]|failed to parse function arg")


class _Payload(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    role: str | None = None
    content: Any = None
    summary: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    info: Any = None
    usage: Any = None
    response_id: str | None = None
    turn_id: str | None = None
    source: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None


class _Row(_Payload, gc=False):
    """The oldest logs have no wrapper, so there the row is the payload."""

    payload: _Payload | None = None
    ordinal: int | None = None


_ROW = msgspec.json.Decoder(_Row)


def detect(row: Json) -> bool:
    wrapped = "payload" in row and row.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    return wrapped or row.get("record_type") == "state" or {"id", "timestamp", "instructions"} <= row.keys()


def read(lines: Iterable[bytes], log: Log, skip: Mapping[str, Collection[str]]) -> None:
    """`skip` goes unused: a second copy of a thread is dropped whole."""
    thread = _Thread(log.path)
    for number, row in rows(_ROW, lines, log):
        try:
            thread.add(row)
        except MISSHAPEN:
            log.mark_broken(number)
    agent = thread.recorder.agent
    if not any(call.input for call in agent.calls):  # the records repeat the running total's calls, where both exist
        agent.calls = list(thread.records.values()) or [Call() for _ in agent.loads]
    agent.keys = [agent.id]
    log.keep([thread.recorder.finish()])


class _Thread:
    def __init__(self, path: str) -> None:
        self.recorder = Recorder(path, FORMAT)
        self.records: dict[str, Call] = {}
        self._meta: _Payload | None = None
        self._replaying = self._replying = False
        self._total: object = None

    def add(self, row: _Row) -> None:
        item, recorder = row.payload or row, self.recorder
        if row.type == "session_meta" or (row.type is None and row.id):
            self._identify(item)
        elif item.type == "token_count":
            self._count(item.info or {})
        elif self._replaying and self._still_replaying(row, item):
            return
        elif row.type == "compacted":
            recorder.compaction()
        elif row.type == "token_usage_record":
            self.records[item.response_id or str(len(self.records))] = _call(item.usage)
        elif row.type == "response_item" or row.payload is None:
            self._item(item)

    def _identify(self, meta: _Payload) -> None:
        """Only the first describes this file. A fork opens with a replay of its parent."""
        agent = self.recorder.agent
        if self._meta is None:
            self._meta, agent.id = meta, meta.id or agent.id
            if isinstance(meta.source, dict) and "subagent" in meta.source:
                agent.parent = meta.parent_thread_id or ""
            with suppress(TypeError, KeyError):
                agent.parent = str(meta.source["subagent"]["thread_spawn"]["parent_thread_id"])
            agent.inherited = self._replaying = bool(meta.forked_from_id or meta.subagent_history_start_ordinal)

    def _still_replaying(self, row: _Row, item: _Payload) -> bool:
        """Ids are ordered by time, so a fork's own first turn has one that is not below the thread's."""
        start = self._meta.subagent_history_start_ordinal if self._meta else None
        if start is not None and row.ordinal is not None:
            self._replaying = row.ordinal < start
        elif item.type == "task_started":
            self._replaying = (item.turn_id or "") < self.recorder.agent.id
        return self._replaying

    def _count(self, info: Json) -> None:
        """Only a change in the running total is a call."""
        total, call = info.get("total_token_usage") or info.get("last_token_usage"), _call(info.get("last_token_usage"))
        if total and total != self._total:
            self._total = total
            if call.input and not self._replaying:
                self.recorder.agent.calls.append(call)

    def _item(self, item: _Payload) -> None:
        recorder, kind = self.recorder, item.type or ""
        if kind.endswith("call_output"):
            self._replying, text = False, text_of(item.output)
            failed = _failed(text)
            if (handoff := recorder.result(item.call_id or "", text, failed)) and not failed:
                handoff.child = str(_object(text).get("agent_id") or "") or None
            elif text.startswith('{"status"'):
                self._reports(_object(text).get("status"))
        elif kind == "message" and item.role != "assistant":
            self._replying, text = False, text_of(item.content)
            if text.startswith("<subagent_notification>"):
                notice = _object(text[text.find("{") : text.rfind("}") + 1])
                self._reports({notice.get("agent_path") or notice.get("agent_id"): notice.get("status")})
            elif item.role == "user":
                recorder.prompt(text)
        elif kind in ("message", "reasoning", *_TOOLS):
            if not self._replying:
                recorder.turn()
            self._replying = True
            if kind in _TOOLS:
                arguments = encoded(item.arguments or item.input or item.action)
                recorder.tool(item.call_id or item.id or "", item.name or "shell", arguments)
            else:
                recorder.say(text_of(item.content or item.summary))

    def _reports(self, statuses: object) -> None:
        if not isinstance(statuses, dict):
            return
        for handoff in self.recorder.agent.handoffs:
            if isinstance(status := statuses.get(handoff.child), dict) and isinstance(status.get("completed"), str):
                self.recorder.report(handoff, status["completed"])


def _call(usage: Json | None) -> Call:
    return Call(count(usage.get("input_tokens")), count(usage.get("output_tokens"))) if usage else Call()


def _object(text: str) -> Json:
    try:
        return msgspec.json.decode(text, type=Json)
    except ValueError:
        return {}


def _failed(text: str) -> bool:
    """There is no flag: the header before the output, or the metadata after it, has the exit code."""
    if text.startswith('{"output"'):
        return bool((_object(text).get("metadata") or {}).get("exit_code"))
    header, ends, _ = text.partition("Output:")
    codes = _EXIT.findall(header[-400:] if ends else header[:400])
    return codes[-1] != "0" if codes else bool(_FAILED.match(text))
