"""A request in OpenAI's format, as the fields of the Gemini API."""

import base64
import mimetypes
from typing import Any

from thinkroom.core.call import Request
from thinkroom.core.message import Message, arguments_of
from thinkroom.models import chat_parts
from thinkroom.models.base import CallError
from thinkroom.models.remote import given

_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
_NO_SIGNATURE = base64.urlsafe_b64decode("skip_thought_signature_validator")
"""Gemini 3 refuses an earlier call with no signature of its own. This value stands in for another model's call."""


def contents(request: Request) -> list[dict[str, Any]]:
    """Return the dialogue. The results of calls that were made together share one turn, as the API asks."""
    names = chat_parts.tool_names(request)
    turns: list[dict[str, Any]] = []
    follows_result = False
    for message in request.dialogue:
        if message.role != "tool":
            turns.append({"role": "model" if message.role == "assistant" else "user", "parts": _parts(message)})
        else:
            if not follows_result:
                turns.append({"role": "user", "parts": []})
            result = message.as_dict()
            name = names.get(result.get("tool_call_id", ""), result.get("name"))
            turns[-1]["parts"].append({"function_response": {"name": name, "response": {"output": message.content}}})
        follows_result = message.role == "tool"
    return turns


def _parts(message: Message) -> list[dict[str, Any]]:
    if message.original is None:
        return [{"text": message.content}]
    parts = [_part(part) for part in message.parts]
    for call in message.tool_calls:
        function_call = {"name": call["function"]["name"], "args": arguments_of(call)}
        parts.append({"function_call": function_call, "thought_signature": _NO_SIGNATURE})
    return parts


def _part(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] == "text":
        return {"text": part["text"]}
    media_type, data = chat_parts.attachment(part, "Gemini")
    if media_type is None:
        return {"file_data": given(file_uri=data, mime_type=mimetypes.guess_type(data)[0])}
    try:
        return {"inline_data": {"mime_type": media_type, "data": base64.b64decode(data)}}
    except ValueError:
        raise CallError("rejected", "an attachment is not valid base 64") from None


def tools(request: Request) -> list[dict[str, Any]] | None:
    """Return the `tools` of the config."""
    declarations = [
        given(name=each["name"], description=each.get("description"), parameters_json_schema=each.get("parameters"))
        for each in chat_parts.functions(request)
    ]
    return [{"function_declarations": declarations}] if declarations else None


def tool_config(request: Request) -> dict[str, Any] | None:
    """Return the `tool_config` of the config."""
    mode, name = chat_parts.tool_choice(request)
    if mode is None:
        return None
    config = given(mode=_MODES.get(mode, mode), allowed_function_names=[name] if name else None)
    return {"function_calling_config": config}
