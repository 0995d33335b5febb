"""Spans in the encodings of OTLP, Tempo, Jaeger and the SDKs, with GenAI or OpenInference attributes."""

from datetime import datetime

from thinkroom.agents.readers.values import Json, count, encoded, text_of
from thinkroom.agents.record import Call, Kind, Span

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "call_llm", "LLM"), "model"),
    **dict.fromkeys(("execute_tool", "TOOL", "RETRIEVER"), "tool"),
    **dict.fromkeys(("invoke_agent", "AGENT"), "agent"),
}
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_CACHED = tuple(
    (*(f"gen_ai.usage.cache_{ours}{dot}input_tokens" for dot in "._"), f"llm.token_count.prompt_details.cache_{theirs}")
    for ours, theirs in (("read", "read"), ("creation", "write"))
)
_ASKED = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "input.value")
_SAID = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "gen_ai.output.messages", "gen_ai.output"),
    *("gen_ai.completion.0.content", "llm.output_messages.0.message.content", "output.value"),
)


def detect(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    context = value.get("context")
    return any(key in value for key in ("spanId", "spanID", "span_id")) or (
        isinstance(context, dict) and "span_id" in context
    )


def read(span: Json) -> Span:
    about = _attributes(span.get("attributes") or span.get("tags") or {})
    ids = (span.get("context") or {}) | span

    def first(*keys: str) -> object:
        return next((about[key] for key in keys if about.get(key) is not None), None)

    above = span.get("parent") if isinstance(span.get("parent"), dict) else (span.get("references") or [{}])[0]
    read, cached = count(first(*_INPUT)), sum(count(first(*keys)) or 0 for keys in _CACHED)
    operation = first("gen_ai.operation.name", "openinference.span.kind")
    kind = _KINDS.get(str(operation), "other")
    if "embed" in str(operation).lower() or about.get("llm.request.type") == "embedding":
        read = None
    status = span.get("status") or {}
    code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
    return Span(
        trace=_id(ids, "traceId", "traceID", "trace_id"),
        id=_id(ids, "spanId", "spanID", "span_id"),
        parent=_id(span, "parentSpanId", "parent_span_id", "parent_id") or _id(above or {}, "spanID", "span_id"),
        start=_time(span.get("startTimeUnixNano") or span.get("startTime") or span.get("start_time") or 0),
        kind=kind,
        name=str(first("gen_ai.tool.name", "tool.name") or span.get("name") or span.get("operationName")),
        session=str(session) if (session := first("gen_ai.conversation.id", "session.id")) else None,
        # Some emitters leave the cache out of the input, which shows only where it is the larger.
        call=Call() if read is None else Call(read + cached * (cached > read), count(first(*_OUTPUT))),
        asked=encoded(first(*_ASKED) or "") if kind in ("tool", "agent") else b"",
        said=text_of(first(*_SAID)) if kind != "other" or read else "",
        failed="error" in str(code or about.get("otel.status_code")).lower() or code == 2 or about.get("error") is True,
    )


def _attributes(given: Json | list[Json]) -> Json:
    if isinstance(given, dict):
        return given
    values = {pair["key"]: pair.get("value") for pair in given}
    return {
        key: next(iter(value.values()), None) if isinstance(value, dict) else value for key, value in values.items()
    }


def _id(holder: Json, *keys: str) -> str:
    return next((str(holder[key]) for key in keys if holder.get(key)), "")


def _time(value: str | float) -> float:
    return datetime.fromisoformat(value).timestamp() if isinstance(value, str) and "T" in value else float(value)
