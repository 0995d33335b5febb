"""The subagents that a Codex thread starts, and the reports that they send back.

The first version of Codex's tools for this names a subagent by its thread's id, and gives its report in a status. The
second names it by a path, such as `/root/survey`, and gives its report in a message.
"""

import re

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.codex_rows import CodexEvent, json_object
from thinkroom.agents.readers.values import text_of
from thinkroom.agents.records import Handoff

SUBAGENT_EVENTS = frozenset({"SubAgentActivity", "sub_agent_activity", "CollabAgentToolCall"})
"""The types of event that say which thread a call started."""
NOTIFICATION_TAG = "<subagent_notification>"
"""The start of a message that holds a subagent's status."""

_FINAL_ANSWER = re.compile(r"Message Type: FINAL_ANSWER\n(?:(?:.*\n){0,5}?Payload:\n?)?")
"""The header of the message with which a subagent ends a task. Notes and new tasks have other types."""
_NO_ANSWER = ("Agent errored: ", "Agent shut down.", "Agent was not found.")
"""How that message goes on if Codex wrote it for a subagent that did not finish."""
_SPAWN_RESULT_STARTS = ("{", "Wall time: ")
"""How the result of a spawn that worked begins: as JSON, or with a header if an MCP server's tool has that name."""
_CIPHERTEXT_START = "gAAAAA"
"""How a brief begins if the provider encrypted it. Its length is then not that of the brief."""


class Subagents:
    """Links the handoffs of one thread to the threads that they started, and to their reports."""

    def __init__(self, builder: AgentBuilder) -> None:
        self._builder = builder
        self._by_call: dict[str, Handoff] = {}
        self._by_name: dict[str, Handoff] = {}
        """The handoffs by the id and by the path of their subagent. A path that is used again means the newest."""
        self._awaiting_result: dict[str, Handoff] = {}

    def add_spawn(self, call_id: str, handoff: Handoff, arguments: bytes) -> None:
        """Note a call that starts a subagent."""
        self._by_call[call_id] = handoff
        self._awaiting_result[call_id] = handoff
        brief = json_object(arguments).get("message")
        if isinstance(brief, str):
            handoff.brief_size = _brief_size(brief)

    def is_failed_spawn(self, call_id: str, result: str) -> bool:
        """Return whether a result says that no subagent was started. Such errors have no fixed words."""
        handoff = self._awaiting_result.get(call_id)
        if handoff is None or handoff.child_id:
            return False
        return bool(result) and not result.startswith(_SPAWN_RESULT_STARTS)

    def add_result(self, call_id: str, result: str) -> None:
        """Read a tool's result. Starting a subagent returns its name, and waiting for it may return its report."""
        handoff = self._awaiting_result.pop(call_id, None)
        if handoff:
            names = json_object(result)
            self._name(handoff, names.get("agent_id"), names.get("task_name"))
        elif result.startswith('{"status"'):
            self._add_statuses(json_object(result).get("status"))

    def add_event(self, event: CodexEvent) -> None:
        """Read an event of one of the types in `SUBAGENT_EVENTS`."""
        if event.kind == "started":
            self._add_start(event, event.agent_thread_id)
        elif event.tool == "spawn_agent" and event.receiver_thread_ids:
            self._add_start(event, event.receiver_thread_ids[0])
        self._add_statuses(event.agents_states)

    def add_message(self, author: str, content: object) -> None:
        """Read a message from another agent, which is a report if it is a subagent's final answer."""
        text = text_of(content)
        if text.startswith(NOTIFICATION_TAG):
            self.add_notification(text)
            return
        header = _FINAL_ANSWER.match(text)
        if header is None or author not in self._by_name:
            return
        report = text[header.end() :]
        if _is_encrypted(content):
            del self._by_name[author]  # its size stays unknown, and the answer to a later task is not taken for it
        elif report and not report.startswith(_NO_ANSWER):
            self._builder.add_report(self._by_name[author], report)

    def add_notification(self, text: str) -> None:
        """Read a message that begins with `NOTIFICATION_TAG`."""
        notification = json_object(text[text.find("{") : text.rfind("}") + 1])
        name = notification.get("agent_path") or notification.get("agent_id")
        self._add_statuses({str(name): notification.get("status")})

    def _add_start(self, event: CodexEvent, thread_id: object) -> None:
        """Note the thread that a call started. If a script made the call, this is all that the log has of it."""
        if not isinstance(thread_id, str):
            return
        handoff = self._by_call.get(event.tool_call_id) or self._by_name.get(thread_id)
        if handoff is None:
            handoff = self._builder.add_handoff(_brief_size(event.prompt))
        self._name(handoff, thread_id, event.agent_path)

    def _name(self, handoff: Handoff, thread_id: object, path: object) -> None:
        """Note the id and the path of a handoff's subagent, where they are given."""
        if thread_id:
            handoff.child_id = str(thread_id)
            self._by_name[handoff.child_id] = handoff
        if path:
            self._by_name[str(path)] = handoff

    def _add_statuses(self, statuses: object) -> None:
        """Read the reports among subagents' statuses, which have the shape `{NAME: {"completed": REPORT}}`."""
        if not isinstance(statuses, dict):
            return
        for name, status in statuses.items():
            handoff = self._by_name.get(name)
            if handoff and isinstance(status, dict) and isinstance(status.get("completed"), str):
                self._builder.add_report(handoff, status["completed"])


def _brief_size(brief: object) -> int | None:
    """Return the characters in a brief, or None if it is missing or encrypted."""
    if not isinstance(brief, str) or brief.startswith(_CIPHERTEXT_START):
        return None
    return len(brief)


def _is_encrypted(content: object) -> bool:
    """Return whether any block of a message's content is encrypted."""
    if not isinstance(content, list):
        return False
    return any(isinstance(block, dict) and block.get("type") == "encrypted_content" for block in content)
