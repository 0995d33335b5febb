"""From a request to the Responses API to the chat request that asks the same."""

from typing import Any

from thinkroom.core.message import tool_call
from thinkroom.models.remote import given
from thinkroom.server.asking import COLUMNS, Body
from thinkroom.server.errors import bad_request, unsupported

_NEED_STATE = ("previous_response_id", "conversation", "prompt", "background")
_SAME_IN_CHAT = (
    "model",
    "stream",
    "temperature",
    "top_p",
    "parallel_tool_calls",
    "user",
    "safety_identifier",
    "service_tier",
    "prompt_cache_key",
    "prompt_cache_retention",
)


def as_chat(body: Body) -> Body:
    """Return the chat request. Raises ApiError for one that is malformed, or needs state or a provider's own tools."""
    for name in _NEED_STATE:
        if body.get(name):
            raise unsupported(name, "It keeps no responses, so send the whole conversation as input.")
    try:
        text = body.get("text") or {}
        return given(
            **{name: body.get(name) for name in _SAME_IN_CHAT},
            **{COLUMNS: body.get("metadata") or {}},  # OpenAI takes it in a chat only if the chat is to be stored
            messages=_messages(body),
            max_completion_tokens=body.get("max_output_tokens"),
            tools=[_tool(tool) for tool in body.get("tools") or ()] or None,
            tool_choice=_tool_choice(body.get("tool_choice")) if body.get("tools") else None,
            response_format=_response_format(text.get("format") or {}),
            verbosity=text.get("verbosity"),
            reasoning_effort=(body.get("reasoning") or {}).get("effort"),
        )
    except KeyError as missing:
        raise bad_request(f"An item, a tool or the format lacks its {missing}.") from None
    except (TypeError, AttributeError):
        raise bad_request("The input, the tools or the format are not as the Responses API takes them.") from None


def _messages(body: Body) -> list[dict[str, Any]]:
    items = body.get("input")
    if not items:
        raise bad_request("'input' must be a text, or a list of at least one item.", "input")
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        _add_item(messages, item)
    return messages


def _add_item(messages: list[dict[str, Any]], item: dict[str, Any]) -> None:
    match item.get("type", "message"):
        case "message":
            messages.append({"role": item["role"], "content": _content(item["content"])})
        case "function_call":  # the calls of one turn are items of their own, and parts of one message in a chat
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = tool_call(item["name"], item["arguments"], item["call_id"])
            messages[-1].setdefault("tool_calls", []).append(call)
        case "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": _content(item["output"])})
        case "reasoning":
            pass  # a chat has no place for it
        case other:
            raise unsupported("input", f"It takes messages and function calls, and no item of type {other!r}.")


def _content(content: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
    """Return a message's content as a chat has it. A lone text becomes a string, which every server takes."""
    if isinstance(content, str):
        return content
    parts = list(map(_part, content))
    return parts[0]["text"] if len(parts) == 1 and parts[0]["type"] == "text" else parts


def _part(part: dict[str, Any]) -> dict[str, Any]:
    match part["type"]:
        case "input_text" | "output_text" | "text":
            return {"type": "text", "text": part["text"]}
        case "refusal":
            return {"type": "text", "text": part["refusal"]}
        case "input_image":
            return {"type": "image_url", "image_url": given(url=part["image_url"], detail=part.get("detail"))}
        case other:
            raise unsupported("input", f"It takes text and images, and no content of type {other!r}.")


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    if tool["type"] != "function":
        raise unsupported("tools", f"It takes functions, and no tool of type {tool['type']!r}.")
    optional = {name: tool.get(name) for name in ("description", "parameters", "strict")}
    return {"type": "function", "function": given(name=tool["name"], **optional)}


def _tool_choice(choice: str | dict[str, Any] | None) -> object:
    if not isinstance(choice, dict):
        return choice
    if choice["type"] != "function":
        raise unsupported("tool_choice", 'Give "auto", "none", "required" or one function.')
    return {"type": "function", "function": {"name": choice["name"]}}


def _response_format(wanted: dict[str, Any]) -> dict[str, Any] | None:
    if wanted.get("type") == "json_schema":
        return {"type": "json_schema", "json_schema": {key: value for key, value in wanted.items() if key != "type"}}
    return {"type": "json_object"} if wanted.get("type") == "json_object" else None
