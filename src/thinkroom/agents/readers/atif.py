"""Harbor's Agent Trajectory Interchange Format (ATIF)."""

import os
from pathlib import Path

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.values import JsonObject, first_count, first_name, seconds_of, text_of, to_bytes
from thinkroom.agents.records import CallUsage, LogFile

FORMAT = "atif"
_MAX_CALLS_PER_STEP = 1000
"""A step is believed to have made at most so many model calls, so that a damaged count cannot fill the memory."""


def detect(value: object) -> bool:
    """Return whether a JSON value is a trajectory."""
    return isinstance(value, dict) and str(value.get("schema_version")).startswith("ATIF") and "steps" in value


def read(trajectory: JsonObject, log: LogFile, agent_id: str, parent_id: str | None = None) -> None:
    """Add a trajectory and those embedded in it to the log. Other files that it refers to become companions.

    The `agent_id` of a file's trajectory is the file's path, since session ids are not unique.
    """
    main = AgentBuilder(agent_id, FORMAT, parent_id)
    sidechain = AgentBuilder(f"{agent_id} sidechain", FORMAT, agent_id)
    agent = trajectory.get("agent")
    default_model = agent.get("model_name") if isinstance(agent, dict) else None
    for step in trajectory["steps"]:
        extra = step.get("extra") or {}
        builder = sidechain if extra.get("is_sidechain") else main
        observation = step.get("observation") or {}
        results = observation.get("results") or []
        if step.get("is_copied_context"):
            if step.get("source") == "agent":
                builder.agent.inherited = True
        elif step.get("source") == "agent":
            _add_turn(builder, step, first_name(step.get("model_name"), default_model))
            _add_tools(builder, step, results, log)
        elif step.get("source") == "user":
            builder.add_prompt(text_of(step.get("message")))
        elif _is_compaction(extra, results):
            builder.add_compaction()
            for result in results:
                for reference in _subagent_references(result):
                    _follow(reference, log, agent_id)

    continuation = trajectory.get("continued_trajectory_ref")
    if continuation:
        _follow_path(continuation, log)
    # What begins with copied steps carries on another trajectory, and is no run of its own.
    if parent_id is None and any(step.get("is_copied_context") for step in trajectory["steps"]):
        main.agent.parent_id = ""
    log.add_agents([main.finish(), sidechain.finish()])
    for child in trajectory.get("subagent_trajectories") or ():
        read(child, log, _embedded_id(child, agent_id), agent_id)


def _is_compaction(extra: JsonObject, results: list[JsonObject]) -> bool:
    """Return whether a step of the harness is a compaction. Some summarise through subagents: that is no delegation."""
    management = extra.get("context_management") or {}
    return management.get("type") == "compaction" or any(_subagent_references(result) for result in results)


def _add_turn(builder: AgentBuilder, step: JsonObject, model: str | None) -> None:
    """Read the model calls and the text of an agent's step. If it made several calls, the first gets all the tokens."""
    metrics = step.get("metrics") or {}
    call_count = first_count(step.get("llm_call_count"))
    if call_count is None:
        call_count = 1
    if call_count == 0:
        builder.begin_turn()
    else:
        builder.begin_turn(_call_usage(metrics, model, seconds_of(step.get("timestamp"))))
    for _ in range(min(call_count, _MAX_CALLS_PER_STEP) - 1):
        builder.agent.calls.append(CallUsage(0, 0) if metrics else CallUsage())
    builder.add_text(text_of(step.get("message")) + text_of(step.get("reasoning_content")))


def _call_usage(metrics: JsonObject, model: str | None, time: float | None) -> CallUsage:
    """Return a step's tokens. The format has no field for writes to the cache, but some converters add one."""
    extra = metrics.get("extra") or {}
    return CallUsage(
        first_count(metrics.get("prompt_tokens")),
        first_count(metrics.get("completion_tokens")),
        cache_read_tokens=first_count(metrics.get("cached_tokens")),
        cache_write_tokens=first_count(extra.get("cache_creation_input_tokens")) or 0,
        model=model,
        time=time,
    )


def _add_tools(builder: AgentBuilder, step: JsonObject, results: list[JsonObject], log: LogFile) -> None:
    """Read the tool calls of an agent's step, and their results."""
    # Where a step lists no tool calls, its actions are inside its message: one is assumed for each result.
    calls = step.get("tool_calls") or [{} for _ in results]
    call_ids = [str(call.get("tool_call_id") or index) for index, call in enumerate(calls)]
    answers = []
    for index, result in enumerate(results):
        # A result that names no call answers the call in the same place, or else the last.
        call_id = result.get("source_call_id") or call_ids[min(index, len(call_ids) - 1)]
        answers.append((str(call_id), result))
    delegating_ids = {call_id for call_id, result in answers if _subagent_references(result)}

    for call_id, call in zip(call_ids, calls, strict=True):
        tool = str(call.get("function_name", ""))
        builder.add_tool_call(call_id, tool, to_bytes(call.get("arguments", "")), call_id in delegating_ids)
    for call_id, result in answers:
        text = text_of(result.get("content"))
        handoff = builder.add_tool_result(call_id, text, _failed(step, result))
        if handoff:
            builder.add_report(handoff, text)
        for index, reference in enumerate(_subagent_references(result)):
            if handoff is None or index > 0:  # each further subagent of one call is a delegation of its own
                handoff = builder.add_handoff(brief_size=None)
            handoff.child_id = _follow(reference, log, builder.agent.id)


def _failed(step: JsonObject, result: JsonObject) -> bool | None:
    """Return whether a result is an error. The format has no field for that, but some converters add one."""
    extra = (step.get("extra") or {}) | (result.get("extra") or {})
    is_error = extra.get("tool_result_is_error")
    return None if is_error is None else bool(is_error)


def _subagent_references(result: JsonObject) -> list[JsonObject]:
    return list(result.get("subagent_trajectory_ref") or ())


def _follow(reference: JsonObject, log: LogFile, parent_id: str) -> str:
    """Return the id of the agent that a reference points to, in another file or embedded in this one."""
    path = reference.get("trajectory_path")
    return _follow_path(path, log) if path else _embedded_id(reference, parent_id)


def _follow_path(relative_path: str, log: LogFile) -> str:
    """Return the full path of another trajectory. It becomes a companion only if it is under the log's own folder."""
    folder = Path(log.path).parent.absolute()
    path = Path(os.path.normpath(folder / relative_path))
    if path.is_relative_to(os.path.normpath(folder)):
        log.companions.append(str(path))
    return str(path)


def _embedded_id(trajectory_or_reference: JsonObject, parent_id: str) -> str:
    return f"{parent_id} {trajectory_or_reference.get('trajectory_id')}"
