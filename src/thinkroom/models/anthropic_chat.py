"""A request in OpenAI's format, as the fields of Anthropic's Messages API."""

from typing import Any

from thinkroom.core.call import Request
from thinkroom.core.message import Message, arguments_of
from thinkroom.models import chat_parts
from thinkroom.models.remote import given
from thinkroom.models.schemas import Schema, has_free_keys

_CHOICE_FOR_MODE = {"auto": "auto", "none": "none", "required": "any"}


def messages(request: Request) -> list[dict[str, Any]]:
    """Return the dialogue. The results of calls that were made together share one user message, as the API asks."""
    turns: list[dict[str, Any]] = []
    follows_result = False
    for message in request.dialogue:
        if message.role != "tool":
            turns.append({"role": message.role, "content": _content(message)})
        else:
            if not follows_result:
                turns.append({"role": "user", "content": []})
            call_id = message.as_dict().get("tool_call_id")
            turns[-1]["content"].append({"type": "tool_result", "tool_use_id": call_id, "content": message.content})
        follows_result = message.role == "tool"
    return turns


def _content(message: Message) -> str | list[dict[str, Any]]:
    if message.original is None:
        return message.content
    blocks = [_block(part) for part in message.parts]
    for call in message.tool_calls:
        name = call["function"]["name"]
        blocks.append({"type": "tool_use", "id": call.get("id"), "name": name, "input": arguments_of(call)})
    return blocks


def _block(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] == "text":
        return part
    media_type, data = chat_parts.attachment(part, "Anthropic")
    source = {"type": "base64", "media_type": media_type, "data": data} if media_type else {"type": "url", "url": data}
    return {"type": "image" if part["type"] == "image_url" else "document", "source": source}


def tools(request: Request) -> list[dict[str, Any]] | None:
    """Return the `tools` field."""
    return [
        given(
            name=function["name"],
            description=function.get("description"),
            input_schema=function.get("parameters") or {"type": "object", "properties": {}},
        )
        for function in chat_parts.functions(request)
    ] or None


def tool_choice(request: Request) -> dict[str, Any] | None:
    """Return the `tool_choice` field, which also says whether calls may be made together."""
    mode, name = chat_parts.tool_choice(request)
    one_at_a_time = request.field("parallel_tool_calls") is False and mode != "none"
    if not request.field("tools") or (mode is None and not one_at_a_time):
        return None
    kind = "tool" if name else _CHOICE_FOR_MODE.get(mode or "auto", mode)
    return given(type=kind, name=name, disable_parallel_tool_use=one_at_a_time or None)


def enforceable(schema: Schema) -> Schema | None:
    """Return the schema within the limits of the API, or None where those would rule out a right reply."""
    from anthropic import transform_schema

    if has_free_keys(schema):
        return None
    try:
        return dict(transform_schema(schema))
    except (ValueError, TypeError):
        return None
