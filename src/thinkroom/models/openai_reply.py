"""Reading a completion in OpenAI's format, as OpenAI and the servers that imitate it send one."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from thinkroom.core.call import Finish, Reply, Usage
from thinkroom.core.message import tool_call
from thinkroom.models.base import CallError
from thinkroom.models.log_probabilities import score_of
from thinkroom.models.remote import Remote, read_usage

_PASSING_FAULTS = ("error", "abort", "aborted", "insufficient_system_resource")
"""The reasons for a reply's end that are the server's doing, and say nothing of the model."""


# The parts of a response that are read, under the API's own names.


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Function(Struct):
    name: str
    arguments: Any = None


class _ToolCall(Struct):
    function: _Function | None = None
    id: str | None = None


class _Message(Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: Any = None
    """It is left unchecked, since a strange shape here is no reason to lose the reply."""
    error: Any = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: Any = None
    error: Any = None


def reply_in(model: Remote, body: bytes) -> Reply:
    """Return the reply in a completion's JSON."""
    completion = model.decode(body, _Completion)
    choice = completion.choices[0] if completion.choices else None
    if error := completion.error or (choice and choice.error):
        raise _error_in_reply(model, error)
    if choice is None:
        raise CallError("lost", f"the response has no reply: {model.scrub(body.decode(errors='replace'))}")
    message = choice.message or _Message()
    finish = _finish_of(choice.finish_reason, message)
    calls = [
        tool_call(call.function.name, call.function.arguments, call.id)
        for call in message.tool_calls or ()
        if call.function
    ]
    usage = _standard_usage(read_usage(completion.usage, _Usage))
    score = score_of(choice.logprobs.get("content")) if isinstance(choice.logprobs, dict) else None
    text = text_in(message.content) or message.refusal or ""
    return Reply(text, finish, usage, raw_usage=completion.usage, tool_calls=calls or None, score=score)


def _error_in_reply(model: Remote, error: object) -> CallError:
    """Return the meaning of an error that came with status 200, since the server had begun to send."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else 500
    return model.error_in_reply(status, msgspec.json.encode(error).decode())


def text_in(content: str | list[dict[str, Any]] | None) -> str:
    """Return the text of a message's content, which some servers send as a list of parts."""
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if part.get("type") == "text")
    return content or ""


def _finish_of(reason: str | None, message: _Message) -> Finish:
    """Return how a reply ended. Servers have many words for a normal end, so any unknown reason counts as one."""
    if reason in ("length", "model_length"):
        return "length"
    if message.refusal or reason == "content_filter":
        return "refused"
    if reason in _PASSING_FAULTS:
        raise CallError("lost", f"the server gave up on the reply ({reason})")
    return "stop"


def _standard_usage(reported: _Usage) -> Usage:
    """Return the tokens in our convention, where the output includes the reasoning."""
    input_tokens = reported.prompt_tokens
    output_tokens = reported.completion_tokens
    if not input_tokens and not output_tokens:
        return Usage()  # Some servers fill the counts that they lack with zeros.
    input_details = reported.prompt_tokens_details or _Details()
    output_details = reported.completion_tokens_details or _Details()
    if input_tokens and output_tokens is not None:
        # Reasoning is inside completion_tokens, except on servers whose total shows that they left it out.
        with_reasoning = output_tokens + (output_details.reasoning_tokens or 0)
        if reported.total_tokens == input_tokens + with_reasoning:
            output_tokens = with_reasoning
    return Usage(
        input=input_tokens or None,
        output=output_tokens,
        cache_read=input_details.cached_tokens or 0,
        cache_write=input_details.cache_write_tokens or 0,
        reasoning=output_details.reasoning_tokens,
    )
