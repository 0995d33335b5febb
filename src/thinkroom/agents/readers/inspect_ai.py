"""Inspect AI's logs. Each sample and epoch is one run.

A sample is a list of events. Newer logs put each event in a span, and spans nest; older ones nest a subagent's events
inside the tool call that started it.
"""

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.values import JsonObject, first_count, first_name, seconds_of, text_of, to_bytes
from thinkroom.agents.records import AgentRecord, CallUsage, Handoff

FORMAT = "inspect"
_ATTACHMENT = "attachment://"
"""Inspect stores a long string once, and writes this prefix and the string's hash wherever it occurs."""


def detect(value: object) -> bool:
    """Return whether a JSON value is one sample."""
    return isinstance(value, dict) and {"epoch", "events"} <= value.keys()


def read(sample: JsonObject, path: str) -> list[AgentRecord]:
    """Return the main agent of a sample, and then its subagents."""
    main = AgentBuilder(f"{path} sample {sample.get('id')} epoch {sample.get('epoch')}", FORMAT)
    reader = _SampleReader(main, sample.get("attachments") or {})
    if isinstance(sample.get("input"), str):
        main.add_prompt(reader.full_text(sample["input"]))
    reader.add_events(sample["events"], main)
    return [builder.finish() for builder in reader.builders]


class _SampleReader:
    """Sorts the events of one sample among its agents, and leaves out those of scorers."""

    def __init__(self, main: AgentBuilder, attachments: JsonObject) -> None:
        self.builders = [main]
        self._main = main
        self._attachments = attachments
        self._builder_of_span: dict[str | None, AgentBuilder | None] = {}
        """Whose events each span holds. It is None for a span within a scorer."""
        self._spans_within_agents: set[str] = set()
        """The spans of agents, tools and handoffs, and all the spans below them."""
        self._handoff_of_span: dict[str, Handoff] = {}
        """The delegation that a span is part of."""

    def add_events(self, events: list[JsonObject], default_builder: AgentBuilder) -> None:
        """Read a list of events. Those that are in no known span belong to `default_builder`."""
        in_scorer_step = False  # older logs mark a scorer with a pair of steps, and not with a span
        for event in events:
            kind = event.get("event")
            if kind == "step" and event.get("type") == "scorer":
                in_scorer_step = event.get("action") == "begin"
            enclosing_span = event.get("parent_id") or event.get("span_id")
            builder = None if in_scorer_step else self._builder_of_span.get(enclosing_span, default_builder)
            if kind == "span_begin":
                self._builder_of_span[event["id"]] = self._begin_span(event, builder)
            elif builder is None:
                continue
            elif kind == "model" and event.get("cache") != "read":
                self._add_model_call(event, builder)
            elif kind == "tool":
                self._add_tool_call(event, builder)
            elif kind == "compaction":
                builder.add_compaction(first_count(event.get("tokens_before")), first_count(event.get("tokens_after")))

    def full_text(self, content: object) -> str:
        """Return the text of some content, with each reference to an attachment replaced by the attachment."""
        text = text_of(content)
        lines = text.split("\n") if _ATTACHMENT in text else [text]
        return "\n".join([str(self._attachments.get(line.removeprefix(_ATTACHMENT), line)) for line in lines])

    def _begin_span(self, span: JsonObject, enclosing: AgentBuilder | None) -> AgentBuilder | None:
        """Return whose events a new span holds: the enclosing agent's, a new subagent's, or None for a scorer's."""
        span_type = span.get("type")
        if enclosing is None or span_type in ("scorers", "scorer"):
            return None
        parent_span = span.get("parent_id") or ""
        if span_type in ("agent", "tool", "handoff") or parent_span in self._spans_within_agents:
            self._spans_within_agents.add(span["id"])
        handoff = self._handoff_of_span.get(span["id"]) or self._handoff_of_span.get(parent_span)

        # The top solver has an agent span too, so only one below a tool or another agent is a subagent.
        if span_type == "agent" and parent_span in self._spans_within_agents:
            if handoff is None or handoff.child_id:
                handoff = enclosing.add_handoff(brief_size=None)
            return self._start_subagent(enclosing, handoff)
        if handoff:
            self._handoff_of_span[span["id"]] = handoff
        return enclosing

    def _start_subagent(self, parent: AgentBuilder, handoff: Handoff) -> AgentBuilder:
        handoff.child_id = f"{self._main.agent.id} agent {len(self.builders)}"
        child = AgentBuilder(handoff.child_id, FORMAT, parent.agent.id)
        self.builders.append(child)
        return child

    def _add_model_call(self, event: JsonObject, builder: AgentBuilder) -> None:
        """Read a model's event: its tokens and its text."""
        output = event.get("output") or {}
        usage = output.get("usage") or {}
        call = CallUsage(
            _prompt_tokens(usage),
            first_count(usage.get("output_tokens")),
            cache_read_tokens=first_count(usage.get("input_tokens_cache_read")),
            cache_write_tokens=first_count(usage.get("input_tokens_cache_write")) or 0,
            model=first_name(event.get("model"), output.get("model")),
            time=seconds_of(event.get("timestamp")),
        )
        builder.begin_turn(call)
        choices = output.get("choices")
        if choices:
            builder.add_text(self.full_text(choices[0]["message"].get("content")))

    def _add_tool_call(self, event: JsonObject, builder: AgentBuilder) -> None:
        """Read a tool's event, which holds both the call and its result."""
        nested_events = event.get("events") or []
        names_an_agent = bool(event.get("agent") or event.get("agent_span_id"))
        delegates = names_an_agent or any(nested["event"] == "model" for nested in nested_events)
        given = event.get("arguments") or {}
        arguments = {name: self.full_text(value) for name, value in given.items()}
        handoff = builder.add_tool_call(event["id"], event["function"], to_bytes(arguments), delegates)
        if handoff:
            for span_id in (event.get("span_id"), event.get("agent_span_id")):
                if span_id:
                    self._handoff_of_span[span_id] = handoff
            if nested_events:
                self.add_events(nested_events, self._start_subagent(builder, handoff))

        text = self.full_text(event.get("result"))
        answered = builder.add_tool_result(event["id"], text, failed=bool(event.get("error")))
        if answered:
            builder.add_report(answered, text)


def _prompt_tokens(usage: JsonObject) -> int | None:
    """Return the tokens of a whole prompt, with its cached parts counted once.

    Inspect counts those apart from `input_tokens`, but older versions included them for some providers, such as
    OpenAI. The total tells which: it has room for the cached tokens only where they are apart.
    """
    input_tokens = first_count(usage.get("input_tokens"))
    if input_tokens is None:
        return None
    cached = first_count(usage.get("input_tokens_cache_read")) or 0
    cached += first_count(usage.get("input_tokens_cache_write")) or 0
    total = first_count(usage.get("total_tokens"))
    if not total or cached > input_tokens:
        return input_tokens + cached

    room = total - input_tokens - (first_count(usage.get("output_tokens")) or 0)
    # Some providers count reasoning in the total and not in the output, and then it is what takes up the room.
    is_reasoning = room != cached and room == first_count(usage.get("reasoning_tokens"))
    is_included = room < cached or is_reasoning
    return input_tokens if is_included else input_tokens + cached
