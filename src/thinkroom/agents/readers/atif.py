"""Harbor's Agent Trajectory Interchange Format."""

import os
from pathlib import Path

from thinkroom.agents.readers.values import Json, count, encoded, text_of
from thinkroom.agents.record import Call, Log
from thinkroom.agents.recorder import Recorder

FORMAT = "atif"


def detect(value: object) -> bool:
    return isinstance(value, dict) and str(value.get("schema_version")).startswith("ATIF") and "steps" in value


def read(trajectory: Json, log: Log, id_: str, parent: str | None = None) -> None:
    """A file's trajectory has its path as its id, since session ids are not unique."""
    own, side = Recorder(id_, FORMAT, parent), Recorder(f"{id_} sidechain", FORMAT, id_)
    for step in trajectory["steps"]:
        extra = step.get("extra") or {}
        recorder = side if extra.get("is_sidechain") else own
        results = (step.get("observation") or {}).get("results") or []
        if step.get("is_copied_context"):
            recorder.agent.inherited |= step.get("source") == "agent"
        elif step.get("source") == "agent":
            _agent_step(recorder, step, results, log)
        elif step.get("source") == "user":
            recorder.prompt(text_of(step.get("message")))
        elif (extra.get("context_management") or {}).get("type") == "compaction" or any(map(_references, results)):
            recorder.compaction()  # some harnesses summarise through subagents, which is no delegation
            for reference in (reference for result in results for reference in _references(result)):
                _child(reference, log, id_)
    if trajectory.get("continued_trajectory_ref"):
        _child({"trajectory_path": trajectory["continued_trajectory_ref"]}, log, id_)
    # What begins with copied steps carries on another trajectory, and is no run of its own.
    if parent is None and any(step.get("is_copied_context") for step in trajectory["steps"]):
        own.agent.parent = ""
    log.keep([own.finish(), side.finish()])
    for child in trajectory.get("subagent_trajectories") or ():
        read(child, log, f"{id_} {child.get('trajectory_id')}", id_)


def _agent_step(recorder: Recorder, step: Json, results: list[Json], log: Log) -> None:
    metrics, calls = step.get("metrics") or {}, count(step.get("llm_call_count"), 1) or 0
    recorder.turn(Call(count(metrics.get("prompt_tokens")), count(metrics.get("completion_tokens"))) if calls else None)
    recorder.agent.calls += [Call(0, 0) if metrics else Call() for _ in range(min(calls, 1000) - 1)]
    recorder.say(text_of(step.get("message")) + text_of(step.get("reasoning_content")))
    tools = step.get("tool_calls") or [{} for _ in results]  # else the actions are inside the message
    ids = [str(tool.get("tool_call_id") or at) for at, tool in enumerate(tools)]
    answers = [str(result.get("source_call_id") or ids[min(at, len(ids) - 1)]) for at, result in enumerate(results)]
    delegating = {id_ for id_, result in zip(answers, results, strict=True) if _references(result)}
    for id_, tool in zip(ids, tools, strict=True):
        recorder.tool(id_, str(tool.get("function_name", "")), encoded(tool.get("arguments", "")), id_ in delegating)
    for id_, result in zip(answers, results, strict=True):
        error = ((step.get("extra") or {}) | (result.get("extra") or {})).get("tool_result_is_error")
        text = text_of(result.get("content"))
        if handoff := recorder.result(id_, text, None if error is None else bool(error)):
            recorder.report(handoff, text)
        for at, reference in enumerate(_references(result)):
            one = handoff if handoff and not at else recorder.delegation(None)
            one.child = _child(reference, log, recorder.agent.id)


def _references(result: Json) -> list[Json]:
    return list(result.get("subagent_trajectory_ref") or ())


def _child(reference: Json, log: Log, id_: str) -> str:
    """Only files under the log's own folder are followed, and never a URL."""
    if not (name := reference.get("trajectory_path")):
        return f"{id_} {reference.get('trajectory_id')}"
    folder = Path(log.path).parent.absolute()
    path = Path(os.path.normpath(folder / name))
    log.companions += [str(path)] * path.is_relative_to(os.path.normpath(folder))
    return str(path)
