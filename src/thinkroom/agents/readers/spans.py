"""Spans in the encodings of OTLP, Tempo, Jaeger and the SDKs, with GenAI or OpenInference attributes.

Each tuple of names here lists what the conventions and their versions call one thing. The first that is present counts.
"""

from datetime import datetime

from thinkroom.agents.readers.values import JsonObject, first_count, first_name, text_of, to_bytes
from thinkroom.agents.records import CallUsage, Span, SpanKind

_SPAN_ID = ("spanId", "spanID", "span_id")
_TRACE_ID = ("traceId", "traceID", "trace_id")
_PARENT_ID = ("parentSpanId", "parent_span_id", "parent_id")
_OPERATION = ("gen_ai.operation.name", "openinference.span.kind")
_TOOL_NAME = ("gen_ai.tool.name", "tool.name")
_SESSION_ID = ("gen_ai.conversation.id", "session.id")
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_CACHE_READ_TOKENS = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
)
_CACHE_WRITE_TOKENS = (
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "llm.token_count.prompt_details.cache_write",
)
_COMPACTED = ("gen_ai.conversation.compacted",)
_INPUT = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "input.value")
_OUTPUT = (
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "gen_ai.output.messages",
    "gen_ai.output",
    "gen_ai.completion.0.content",
    "llm.output_messages.0.message.content",
    "output.value",
)

_KIND_OF_OPERATION: dict[str, SpanKind] = {
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
    "call_llm": "model",
    "LLM": "model",
    "execute_tool": "tool",
    "TOOL": "tool",
    "RETRIEVER": "tool",
    "invoke_agent": "agent",
    "AGENT": "agent",
}
"""GenAI's operations are in lower case, and OpenInference's in upper case."""
_OTLP_ERROR = 2
"""The number that OTLP gives the status `STATUS_CODE_ERROR`."""


def detect(value: object) -> bool:
    """Return whether a JSON value is a span: an object with a span's id, at its top or in its `context`."""
    if not isinstance(value, dict):
        return False
    if any(key in value for key in _SPAN_ID):
        return True
    context = value.get("context")
    return isinstance(context, dict) and "span_id" in context


def read(span: JsonObject) -> Span:
    """Return what is needed of a span, in one form for all encodings."""
    attributes = _attributes_of(span)
    ids = (span.get("context") or {}) | span
    operation = str(_first_attribute(attributes, _OPERATION))
    kind = _KIND_OF_OPERATION.get(operation, "other")
    usage = _usage(attributes, operation)
    session_id = _first_attribute(attributes, _SESSION_ID)

    # All spans stay in memory until the last file is read, so only the texts that will be used are kept.
    given = b""
    if kind in ("tool", "agent"):
        given = to_bytes(_first_attribute(attributes, _INPUT) or "")
    output = ""
    if kind != "other" or _reports_input_tokens(attributes, usage):
        output = text_of(_first_attribute(attributes, _OUTPUT))

    return Span(
        trace_id=_first_id(ids, _TRACE_ID),
        id=_first_id(ids, _SPAN_ID),
        parent_id=_parent_id(span),
        start=_start_time(span),
        kind=kind,
        name=str(_first_attribute(attributes, _TOOL_NAME) or span.get("name") or span.get("operationName")),
        session_id=str(session_id) if session_id else None,
        usage=usage,
        input=given,
        output=output,
        failed=_failed(span, attributes),
        compacted=_compacted(attributes),
    )


def _attributes_of(span: JsonObject) -> JsonObject:
    """Return a span's attributes by name. OTLP and Jaeger list them as pairs of `key` and `value`."""
    given = span.get("attributes") or span.get("tags") or {}
    if isinstance(given, dict):
        return given
    attributes = {}
    for pair in given:
        value = pair.get("value")
        if isinstance(value, dict):  # OTLP wraps a value in its type, as in {"intValue": 3}
            value = next(iter(value.values()), None)
        attributes[pair["key"]] = value
    return attributes


def _first_attribute(attributes: JsonObject, names: tuple[str, ...]) -> object:
    for name in names:
        value = attributes.get(name)
        if value is not None:
            return value
    return None


def _first_id(holder: JsonObject, names: tuple[str, ...]) -> str:
    for name in names:
        if holder.get(name):
            return str(holder[name])
    return ""


def _parent_id(span: JsonObject) -> str:
    """Return the id of a span's parent: a field of the span, of its `parent`, or of Jaeger's first reference."""
    parent = span.get("parent")
    if not isinstance(parent, dict):
        references = span.get("references") or [{}]
        parent = references[0] or {}
    return _first_id(span, _PARENT_ID) or _first_id(parent, ("spanID", "span_id"))


def _start_time(span: JsonObject) -> float:
    """Return when a span began, from a number or from a date such as `2025-01-31T12:00:00Z`."""
    start = span.get("startTimeUnixNano") or span.get("startTime") or span.get("start_time") or 0
    if isinstance(start, str) and "T" in start:
        return datetime.fromisoformat(start).timestamp()
    return float(start)


def _usage(attributes: JsonObject, operation: str) -> CallUsage:
    """Return a span's tokens. Those of an embedding are left out, since it is no turn of an agent."""
    input_tokens = first_count(_first_attribute(attributes, _INPUT_TOKENS))
    is_embedding = "embed" in operation.lower() or attributes.get("llm.request.type") == "embedding"
    if input_tokens is None or is_embedding:
        return CallUsage()
    cache_read = first_count(_first_attribute(attributes, _CACHE_READ_TOKENS))
    cache_write = first_count(_first_attribute(attributes, _CACHE_WRITE_TOKENS)) or 0
    # Some emitters leave the cache out of the input, which shows only where the cache is the larger.
    cached = (cache_read or 0) + cache_write
    if cached > input_tokens:
        input_tokens += cached
    return CallUsage(
        input_tokens,
        first_count(_first_attribute(attributes, _OUTPUT_TOKENS)),
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
        model=first_name(_first_attribute(attributes, _MODEL)),
    )


def _reports_input_tokens(attributes: JsonObject, usage: CallUsage) -> bool:
    """Return whether a span that is no embedding says that it read tokens, apart from any in the cache."""
    return usage.input_tokens is not None and bool(first_count(_first_attribute(attributes, _INPUT_TOKENS)))


def _compacted(attributes: JsonObject) -> bool | None:
    """Return whether a span's context was compacted, or None if it does not say. The flag may be written as text."""
    flag = _first_attribute(attributes, _COMPACTED)
    return None if flag is None else str(flag).lower() == "true"


def _failed(span: JsonObject, attributes: JsonObject) -> bool:
    """Return whether a span ended in an error, by its status or by Jaeger's tags."""
    status = span.get("status") or {}
    code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
    if code == _OTLP_ERROR or attributes.get("error") is True:
        return True
    return "error" in str(code or attributes.get("otel.status_code")).lower()
