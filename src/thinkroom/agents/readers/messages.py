"""Plain lists of messages: OpenAI's, Anthropic's, and those with tool calls inside the text."""

import re

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.readers.values import JsonObject, first_count, first_name, text_of, to_bytes
from thinkroom.agents.records import AgentRecord, CallUsage

FORMAT = "messages"
CONVERSATION_KEYS = ("messages", "traj", "trajectory", "history", "conversation")
"""The keys under which data sets and harnesses keep a run's list of messages."""
_TOOL_NAME = re.compile(r"[\"']name[\"']: ?[\"']([\w.-]+)")
"""The tool's name in a call that is written in the text, such as `<tool_call>{"name": "search", ...}`."""
_ERROR = re.compile(r"\s*Error\b")
"""The start of a result that is an error, such as `Error: no such flight`. OpenAI's format has no flag for one."""
_RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>")
"""The start of a shell command's result that comes as the user's message, such as `<returncode>1</returncode>`."""


def detect(value: object) -> bool:
    """Return whether a JSON value is a list of messages in which a model speaks."""
    return (
        isinstance(value, list)
        and all(isinstance(message, dict) and "role" in message for message in value)
        and any(message["role"] == "assistant" for message in value)
    )


def read(messages: list[JsonObject], agent_id: str) -> AgentRecord:
    """Return the agent whose conversation this is."""
    builder = AgentBuilder(agent_id, FORMAT)
    inline_results = 0  # calls that are written in the text have no ids, so results answer them in order
    for message in messages:
        text = text_of(message.get("content"))
        if message["role"] == "assistant":
            _add_reply(builder, message, text)
            inline_results = 0
        elif message["role"] in ("tool", "function"):
            _add_result(builder, str(message.get("tool_call_id")), text, failed=_ERROR.match(text) is not None)
        elif results := _blocks_of_type("tool_result", message):
            for block in results:
                result = text_of(block.get("content"))
                _add_result(builder, str(block.get("tool_use_id")), result, failed=bool(block.get("is_error")))
        elif builder.agent.calls and text.lstrip().startswith("<tool_response>"):
            responses = text.split("<tool_response>")[1:]
            for index, response in enumerate(responses, inline_results):
                result = response.partition("</tool_response>")[0]
                _add_result(builder, _inline_id(index), result, failed=None)
            inline_results += len(responses)
        elif return_code := _RETURN_CODE.match(text):  # the command was a code block in the reply
            builder.add_tool_call("shell", "shell", b"")
            _add_result(builder, "shell", text, failed=return_code[1] != "0")
        elif message["role"] == "user":
            builder.add_prompt(text)
    return builder.finish()


def _add_reply(builder: AgentBuilder, message: JsonObject, text: str) -> None:
    """Read a model's message, with its tool calls in OpenAI's form, in Anthropic's, or written in the text."""
    builder.begin_turn(_usage_of(message))
    prose, *inline_calls = text.split("<tool_call>")
    builder.add_text(prose + text_of(message.get("reasoning_content")))
    for call in message.get("tool_calls") or ():
        function = call.get("function") or call
        builder.add_tool_call(str(call.get("id")), str(function.get("name")), to_bytes(function.get("arguments")))
    for block in _blocks_of_type("tool_use", message):
        builder.add_tool_call(str(block.get("id")), str(block.get("name")), to_bytes(block.get("input")))
    for index, inline_call in enumerate(inline_calls):
        name = _TOOL_NAME.search(inline_call)
        builder.add_tool_call(_inline_id(index), name[1] if name else "", to_bytes(inline_call))


def _add_result(builder: AgentBuilder, call_id: str, text: str, failed: bool | None) -> None:
    """Read a tool's result. That of a delegation is the subagent's report."""
    handoff = builder.add_tool_result(call_id, text, failed)
    if handoff:
        builder.add_report(handoff, text)


def _inline_id(index: int) -> str:
    """Return the id that stands for a call written in a reply's text, from its place among them."""
    return f"inline {index}"


def _blocks_of_type(block_type: str, message: JsonObject) -> list[JsonObject]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == block_type]


def _usage_of(message: JsonObject) -> CallUsage:
    """Return a reply's tokens, which are unknown unless the provider's usage, or its whole response, was saved."""
    response = message
    if not message.get("usage"):
        extra = message.get("extra") or {}
        response = extra.get("response") or {}
    usage = response.get("usage") or {}
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {}
    read_apart = first_count(usage.get("cache_read_input_tokens"))
    cache_write = first_count(usage.get("cache_creation_input_tokens")) or 0
    input_tokens = first_count(usage.get("prompt_tokens"), usage.get("input_tokens"))
    # OpenAI's `prompt_tokens` includes the cache, and Anthropic's `input_tokens` does not.
    if input_tokens is not None and "prompt_tokens" not in usage:
        input_tokens += (read_apart or 0) + cache_write
    return CallUsage(
        input_tokens,
        first_count(usage.get("completion_tokens"), usage.get("output_tokens")),
        cache_read_tokens=first_count(read_apart, details.get("cached_tokens")),
        cache_write_tokens=cache_write,
        model=first_name(response.get("model")),
    )
