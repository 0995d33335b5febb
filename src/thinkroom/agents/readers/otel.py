"""From a tree of spans to agents."""

from collections.abc import Iterator, Sequence

from thinkroom.agents.record import Agent, Handoff, Log, Span
from thinkroom.agents.recorder import Recorder

FORMAT = "otel"
_DEEPEST = 200
_FALL = 0.5
_LARGE = 20_000
"""No attribute marks a compaction. It is taken to be where a context this large falls to a share this small."""
Key = tuple[str, str]


def join(logs: Sequence[Log]) -> None:
    """Turn the logs' spans into agents. A run is a conversation where spans name one, and else a trace."""
    sessions = {span.trace: span.session for log in logs for span in log.spans if span.session}
    runs: dict[str, tuple[Log, dict[Key, Span]]] = {}
    for log in logs:
        for span in log.spans:
            name = sessions.get(span.trace) or span.trace or log.path
            runs.setdefault(name, (log, {}))[1][span.trace, span.id] = span
        log.spans = []
    for name, (log, spans) in runs.items():
        log.keep(_Run(dict(sorted(spans.items(), key=lambda item: item[1].start)), name).agents())


class _Run:
    def __init__(self, spans: dict[Key, Span], id_: str) -> None:
        self._spans, self._id = spans, id_
        self._billed = self._above([key for key, span in spans.items() if span.call.input is not None])
        self._modelled = self._above([key for key, span in spans.items() if span.kind == "model"])
        self._busy = self._billed | self._above([k for k, span in spans.items() if span.kind in ("model", "tool")])
        working = [key for key in spans if self._is_call(key) or spans[key].kind == "tool"]
        self._worked = {next((k for k in self._up(key) if spans[k].kind == "agent"), None) for key in working}
        self._subagents = dict.fromkeys(key for key in spans if self._is_subagent(key))
        self._started_by = {
            next((k for k in self._up(key) if spans[k].kind in ("tool", "agent")), None) for key in self._subagents
        }

    def _up(self, key: Key) -> Iterator[Key]:
        for _ in range(_DEEPEST):
            if (key := (key[0], self._spans[key].parent)) not in self._spans:
                return
            yield key

    def _above(self, keys: list[Key]) -> set[Key]:
        return {above for key in keys for above in self._up(key)}

    def _is_call(self, key: Key) -> bool:
        """Wrappers repeat the usage of what they hold, so only the innermost span counts."""
        span = self._spans[key]
        if span.call.input is not None:
            return key not in self._billed
        inside = any(self._spans[k].call.input is not None and k not in self._billed for k in self._up(key))
        return span.kind == "model" and not inside and key not in self._modelled and key not in self._billed

    def _is_subagent(self, key: Key) -> bool:
        """Frameworks mark wrappers and parsers as agents too: one must be below a tool, or work below one that does."""
        if self._spans[key].kind != "agent":
            return False
        above = next((k for k in self._up(key) if self._spans[k].kind in ("tool", "agent")), None)
        return above is not None and (
            self._spans[above].kind == "tool" or (key in self._busy and above in self._worked)
        )

    def agents(self) -> list[Agent]:
        recorders: dict[Key | None, Recorder] = {None: Recorder(self._id, FORMAT)}
        handoffs: dict[Key, Handoff] = {}
        for key, span in self._spans.items():
            recorder = recorders[next((above for above in self._up(key) if above in recorders), None)]
            if key in self._subagents:
                handoff = next((handoffs.pop(above) for above in self._up(key) if above in handoffs), None)
                if handoff is None:
                    recorder.report(handoff := recorder.delegation(len(span.asked) or None), span.said)
                handoff.child = f"{self._id} {span.id}"
                recorder = recorders[key] = Recorder(handoff.child, FORMAT, recorder.agent.id)
            if self._is_call(key):
                before = recorder.agent.calls[-1].input or 0 if recorder.agent.calls else 0
                if before >= _LARGE and span.call.input and span.call.input < _FALL * before:
                    recorder.compaction()
                recorder.turn(span.call)
                recorder.say(span.said)
            elif span.kind == "tool" and span.name != "(merged tools)":  # a wrapper that repeats parallel calls
                if handoff := recorder.tool(span.id, span.name, span.asked, key in self._started_by):
                    handoffs[key], handoff.child = handoff, "started" if key in self._started_by else None
                    recorder.report(handoff, span.said)
                recorder.result(span.id, span.said, span.failed)
        return [recorder.finish() for recorder in recorders.values()]
