"""The parts of a request in OpenAI's format, as the providers with other formats need them."""

import re
from typing import Any, NamedTuple

from thinkroom.core.call import Request
from thinkroom.models.base import CallError

_DATA_URL = re.compile(r"data:(?P<type>[\w.+/-]+)(?:;[\w=.-]+)*;base64,")
"""The start of an address that holds its file: `data:image/png;base64,`."""


class Attachment(NamedTuple):
    """An image or a file in a message."""

    media_type: str | None
    """None where it is only linked to."""
    data: str
    """Its content in base 64, or else its address."""


def attachment(part: dict[str, Any], provider: str) -> Attachment:
    """Return the image or file in a part of a message. Any other kind of part fails the call."""
    address = None
    if part["type"] == "image_url":
        image = part.get("image_url")
        address = image.get("url") if isinstance(image, dict) else image
    elif part["type"] == "file" and isinstance(part.get("file"), dict):
        address = part["file"].get("file_data")
    if not isinstance(address, str):
        raise CallError("rejected", f"a message's part of type {part['type']!r:.40} cannot be sent to {provider}")
    inline = _DATA_URL.match(address)
    return Attachment(inline["type"], address[inline.end() :]) if inline else Attachment(None, address)


def functions(request: Request) -> list[dict[str, Any]]:
    """Return each tool's `name`, `description` and `parameters`. A tool that is no function fails the call."""
    tools = request.field("tools") or []
    if not all("function" in tool for tool in tools):
        raise CallError("rejected", "a tool that is no function can be sent to an openai/ model only")
    return [tool["function"] for tool in tools]


def tool_choice(request: Request) -> tuple[str | None, str | None]:
    """Return the request's mode (`auto`, `none` or `required`), and the tool that it insists on."""
    choice = request.field("tool_choice")
    if isinstance(choice, dict):
        return "required", choice.get("function", {}).get("name")
    return choice, None


def tool_names(request: Request) -> dict[str, str]:
    """Return the tool that each earlier call in the chat went to, by the call's id."""
    calls = (call for message in request.messages for call in message.tool_calls)
    return {call.get("id", ""): call["function"]["name"] for call in calls}


def stop_sequences(request: Request) -> list[str] | None:
    """Return the texts at which the request asks a reply to end."""
    stop = request.field("stop")
    return [stop] if isinstance(stop, str) else stop or None
