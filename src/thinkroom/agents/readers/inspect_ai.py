"""Inspect AI's logs. Each sample and epoch is one run."""

from collections.abc import Iterator

from thinkroom.agents.readers.values import Json, count, encoded, text_of
from thinkroom.agents.record import Agent, Call, Handoff
from thinkroom.agents.recorder import Recorder

FORMAT = "inspect"


def detect(value: object) -> bool:
    """One sample."""
    return isinstance(value, dict) and {"epoch", "events"} <= value.keys()


def read(sample: Json, id_: str) -> list[Agent]:
    run = _Run(sample, f"{id_} sample {sample.get('id')} epoch {sample.get('epoch')}")
    run.add(sample["events"], run.recorders[0])
    return [recorder.finish() for recorder in run.recorders]


class _Run:
    def __init__(self, sample: Json, id_: str) -> None:
        self.recorders = [Recorder(id_, FORMAT)]
        self._attachments = sample.get("attachments") or {}
        self._owners: dict[str | None, Recorder | None] = {}
        """By span; None under a scorer."""
        self._in_agent: set[str] = set()
        self._handoffs: dict[str, Handoff] = {}
        """By the span of a tool call, or of its agent."""
        self.recorders[0].prompt(self._text(sample["input"]) if isinstance(sample.get("input"), str) else "")

    def add(self, events: list[Json], default: Recorder) -> None:
        scoring = False
        for event in events:
            kind = event.get("event")
            if kind == "step" and event.get("type") == "scorer":
                scoring = event.get("action") == "begin"
            recorder = None if scoring else self._owners.get(event.get("parent_id") or event.get("span_id"), default)
            if kind == "span_begin":
                self._owners[event["id"]] = self._span(event, recorder)
            elif recorder and kind == "model" and event.get("cache") != "read":
                self._model(event.get("output") or {}, recorder)
            elif recorder and kind == "tool":
                self._tool(event, recorder)
            elif recorder and kind == "compaction":
                recorder.compaction(count(event.get("tokens_before")), count(event.get("tokens_after")))

    def _span(self, span: Json, recorder: Recorder | None) -> Recorder | None:
        """The top solver has an agent span too, so only one below a tool or another agent is a subagent."""
        if recorder is None or span.get("type") in ("scorers", "scorer"):
            return None
        above, kind = span.get("parent_id") or "", span.get("type")
        if kind in ("agent", "tool", "handoff") or above in self._in_agent:
            self._in_agent.add(span["id"])
        started = self._handoffs.get(span["id"]) or self._handoffs.get(above)
        if kind != "agent" or above not in self._in_agent:
            self._handoffs |= {span["id"]: started} if started else {}
            return recorder
        return self._child(recorder, started if started and not started.child else recorder.delegation(None))

    def _child(self, parent: Recorder, handoff: Handoff) -> Recorder:
        handoff.child = f"{self.recorders[0].agent.id} agent {len(self.recorders)}"
        self.recorders.append(Recorder(handoff.child, FORMAT, parent.agent.id))
        return self.recorders[-1]

    def _model(self, output: Json, recorder: Recorder) -> None:
        usage = output.get("usage") or {}
        parts = [count(usage.get(f"input_tokens{kind}")) for kind in ("", "_cache_read", "_cache_write")]
        recorder.turn(Call(None if parts[0] is None else sum(filter(None, parts)), count(usage.get("output_tokens"))))
        for choice in (output.get("choices") or [])[:1]:
            recorder.say(self._text(choice["message"].get("content")))

    def _tool(self, event: Json, recorder: Recorder) -> None:
        nested = event.get("events") or []
        delegates = bool(event.get("agent") or event.get("agent_span_id") or any(e["event"] == "model" for e in nested))
        arguments = {key: self._text(value) for key, value in (event.get("arguments") or {}).items()}
        if handoff := recorder.tool(event["id"], event["function"], encoded(arguments), delegates):
            self._handoffs |= dict.fromkeys(filter(None, (event.get("span_id"), event.get("agent_span_id"))), handoff)
            if nested:
                self.add(nested, self._child(recorder, handoff))
        text = self._text(event.get("result"))
        if handoff := recorder.result(event["id"], text, bool(event.get("error"))):
            recorder.report(handoff, text)

    def _text(self, content: object) -> str:
        return "\n".join(self._resolved(text_of(content)))

    def _resolved(self, text: str) -> Iterator[str]:
        """Long strings are stored once, and referred to."""
        for line in text.split("\n") if "attachment://" in text else [text]:
            yield str(self._attachments.get(line.removeprefix("attachment://"), line))
