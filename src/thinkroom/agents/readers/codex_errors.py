"""Which of a Codex thread's tool calls failed.

One failure can show in the call's result, in an event beside it, and in the result of a later call that polls for it.
Each of these is traced to the call that began the work, so that it counts once.
"""

import re
from typing import Literal

import msgspec
from msgspec import Struct

from thinkroom.agents.readers.codex_rows import CodexEvent, json_object
from thinkroom.agents.records import AgentRecord

_Failure = Literal["error", "refusal"]

_COMMAND_EVENTS = ("CommandExecution", "exec_command_end")
"""The events that end a command, in a paginated history and in a legacy one."""
_MCP_EVENTS = ("McpToolCall", "mcp_tool_call_end")
"""The same, for a call to an MCP server."""
TOOL_EVENTS = frozenset(
    {
        *_COMMAND_EVENTS,
        *_MCP_EVENTS,
        "FileChange",
        "patch_apply_end",
        "DynamicToolCall",
        "dynamic_tool_call_response",
        "CollabAgentToolCall",
        "Extension",
        "image_generation_end",
    }
)
"""The types of event that say whether a tool failed."""

_SCRIPT_TOOLS = ("exec", "wait")
"""The tools that start and resume a script, which calls other tools under ids that the conversation never shows."""
_POLLED_KIND = {"write_stdin": "session", "wait": "cell"}
"""The tools that poll, and what each polls: a command's session or a script's cell. The argument adds `_id`."""
_STILL_RUNNING = re.compile(r"running with (session|cell) ID (\S+)")
"""The header of a result that comes before the work has ended, such as `Process running with session ID 7`."""
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.M)
"""A command's exit code in the header of its result, such as `Process exited with code 1`."""
_PRINTED_FAILURE = re.compile(r'\{"chunk_id":"\w{1,40}",(?:"wall_time_seconds":[\d.e-]{1,40},)?"exit_code":-?[1-9]')
"""The whole result of a command that failed, as a script prints it."""
_HEADER_CHARACTERS = 400
"""The most text that is taken as a header. It is a few short lines, and the output may quote another header."""
_ERROR = re.compile(
    r"apply_patch verification failed|(?:\w+|collab \w+) failed[: ]|failed to parse function arg"
    r"|unsupported (?:custom tool )?call: |live agent path `"
)
"""The start of an error that has no exit code, such as `write_stdin failed: stdin is closed`."""
_REFUSAL = re.compile(
    r"(?:exec command|patch) rejected by user|user (?:rejected|cancelled) MCP tool call"
    r"|(?:Wall time: [\d.]+ seconds\n)?aborted by user|exec_command failed.{0,2000}rejected by user"
)
"""The start of an error that is no fault of the tool, such as `aborted by user after 2.0s`."""


class _McpResult(Struct, rename={"answer": "Ok", "message": "Err", "is_error": "isError"}):
    """An MCP server's answer, without its content. A legacy event wraps it, or has a message in its place."""

    answer: "_McpResult | None" = None
    message: str | None = None
    is_error: bool | None = None


_MCP_DECODER = msgspec.json.Decoder(_McpResult)


class _Call(Struct, gc=False):
    """One tool call that the model made."""

    polled: tuple[str, str] | None = None
    """What it polls, such as `("session", "7")`."""
    is_script: bool = False
    has_result: bool = False
    failure: _Failure | None = None


class ToolErrors:
    """Follows the tool calls of one thread. A script is one call, which fails if it or any tool that it calls does."""

    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}
        self._starters: dict[tuple[str, str], _Call] = {}
        """The call that started each session and each cell."""
        self._latest_calls: list[_Call] = []
        """The calls of the last turn that made any."""
        self._latest_scripts: list[_Call] = []
        """The scripts of the last turn that started or resumed any."""
        self._turn_has_script = False
        self._failed_calls: list[_Call] = []
        self._failed_event_ids: set[str] = set()
        self._has_command_events = False

    def add_call(self, call_id: str, tool: str, arguments: bytes) -> None:
        """Note a tool call."""
        if self._latest_calls and self._latest_calls[-1].has_result:
            self._latest_calls = []
            self._turn_has_script = False
        call = _Call(_polled(tool, arguments), is_script=tool in _SCRIPT_TOOLS)
        if call_id:
            self._calls[call_id] = call
        self._latest_calls.append(call)
        if call.is_script:
            if not self._turn_has_script:
                self._latest_scripts = []
            self._turn_has_script = True
            self._latest_scripts.append(self._starter_of(call))

    def add_result(self, call_id: str, text: str, known_to_fail: bool) -> bool:
        """Note a tool's result, and return whether the call has failed."""
        call = self._calls.get(call_id) or _Call()
        call.has_result = True
        header = _header(text)
        running = _STILL_RUNNING.search(header)
        if running and call.polled is None:
            self._starters[running[1], running[2]] = call

        exit_code = _exit_code(text, header)
        if exit_code or (call.is_script and self._script_failed(text)):
            self._mark(self._starter_of(call), "error")
        elif _REFUSAL.match(text):
            self._mark(call, "refusal")
        elif known_to_fail or (exit_code is None and _ERROR.match(text)):
            self._mark(call, "error")
        return call.failure is not None

    def add_event(self, event: CodexEvent) -> None:
        """Note an event of one of the types in `TOOL_EVENTS`."""
        if event.source == "user_shell":  # the user typed this command
            return
        if event.type in _COMMAND_EVENTS:
            self._has_command_events = True
        failure = _failure_in(event)
        if failure is None:
            return
        event_id = event.tool_call_id
        if event_id in self._failed_event_ids:
            return
        call = self._calls.get(event_id)
        if call and event.type == "exec_command_end" and failure == "error":  # such a log has it in the results
            return
        if event_id:
            self._failed_event_ids.add(event_id)
        call = call or self._likely_caller()
        if call is None:
            return
        if event.process_id is not None:
            call = self._starters.setdefault(("session", str(event.process_id)), call)
        self._mark(call, failure)

    def write_counts(self, agent: AgentRecord) -> None:
        """Set the agent's counts of errors. They are final only at the end, as a command can fail after its result."""
        agent.errors = len(self._failed_calls)
        agent.refusals = sum(call.failure == "refusal" for call in self._failed_calls)
        agent.results_with_status += sum(not call.has_result for call in self._failed_calls)

    def _starter_of(self, call: _Call) -> _Call:
        """Return the call that began what this one polls, or else this one."""
        if call.polled is None:
            return call
        return self._starters.setdefault(call.polled, call)

    def _likely_caller(self) -> _Call | None:
        """Return the call behind an event whose id names none. The log does not link them, so their order decides."""
        candidates = self._latest_scripts or [call for call in self._latest_calls if not call.has_result]
        for call in candidates:
            if call.failure is None:
                return call
        return candidates[-1] if candidates else None

    def _script_failed(self, text: str) -> bool:
        """Return whether a script threw, or printed the failure of a command in a log that has no events for those."""
        if text.startswith("Script failed"):
            return True
        return not self._has_command_events and _PRINTED_FAILURE.search(text) is not None

    def _mark(self, call: _Call, failure: _Failure) -> None:
        """Note that a call failed. A refusal prevails, since it also shows as an error in the call's other records."""
        if call.failure is None:
            self._failed_calls.append(call)
        if call.failure != "refusal":
            call.failure = failure


def _polled(tool: str, arguments: bytes) -> tuple[str, str] | None:
    """Return the kind and the id of what a call polls, or None if it polls nothing."""
    kind = _POLLED_KIND.get(tool)
    if kind is None:
        return None
    polled_id = json_object(arguments).get(f"{kind}_id")
    return None if polled_id is None else (kind, str(polled_id))


def _header(result: str) -> str:
    """Return the lines that Codex puts before a tool's output."""
    output_start = result.find("Output:")
    if output_start < 0:
        return result[:_HEADER_CHARACTERS]
    return result[max(output_start - _HEADER_CHARACTERS, 0) : output_start]


def _exit_code(result: str, header: str) -> object:
    """Return the exit code in a result's metadata or header, or None if it has none."""
    if result.startswith('{"output"'):
        metadata = json_object(result).get("metadata")
        return metadata.get("exit_code") if isinstance(metadata, dict) else None
    if " code" not in header:  # this is much faster than the pattern
        return None
    exit_codes = _EXIT_CODE.findall(header)
    return int(exit_codes[-1]) if exit_codes else None


def _failure_in(event: CodexEvent) -> _Failure | None:
    """Return how the tool of an event failed, or None if it did not."""
    if event.status == "declined":
        return "refusal"
    error = event.error
    if not error and event.type in _MCP_EVENTS:
        error = _mcp_error(event.result)
    message = error.get("message") if isinstance(error, dict) else error
    if isinstance(message, str) and _REFUSAL.match(message):
        return "refusal"
    if error or event.status == "failed" or event.success is False or event.exit_code not in (None, 0, "0"):
        return "error"
    return None


def _mcp_error(result: msgspec.Raw) -> str | bool | None:
    """Return the message of an MCP call that got no answer, or else whether the server's answer is an error."""
    try:
        outcome = _MCP_DECODER.decode(result)
    except ValueError:  # there is no result, or none of a known shape
        return None
    answer = outcome.answer or outcome
    return outcome.message or answer.is_error
