"""Reading a request's JSON, within the limits on its size and on the time that it takes."""

import asyncio
import json
from typing import Any

import msgspec
from starlette.requests import Request

from thinkroom.core.words import well_formed
from thinkroom.server.errors import ApiError, bad_request

LARGEST_BODY = 10_000_000
"""In bytes. It holds a full context of text, or a few images."""
READING_SECONDS = 60
"""A caller that sends its body more slowly than this would hold a place in the queue for nothing."""
DEEPEST = 64
"""The most that lists and objects may be nested, which keeps them well within Python's limit on recursion."""


async def read_body(request: Request) -> dict[str, Any]:
    """Return the request's JSON object, or raise ApiError."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        # A page can post a form or plain text to any address without asking first, but not JSON.
        raise ApiError(415, "unsupported_media_type", "Send JSON, with the header Content-Type: application/json.")
    try:
        async with asyncio.timeout(READING_SECONDS):
            data = await _bytes_of(request)
    except TimeoutError:
        raise ApiError(408, "request_timeout", f"The body did not arrive within {READING_SECONDS} seconds.") from None
    try:
        body = _parsed(data)
    except (ValueError, RecursionError) as error:
        raise bad_request(f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise bad_request("The body must be a JSON object.")
    if data.count(b"[") + data.count(b"{") > DEEPEST and _is_too_deep(body):
        raise bad_request(f"The body is nested more than {DEEPEST} deep.")
    return body


async def _bytes_of(request: Request) -> bytes:
    too_large = ApiError(413, "request_too_large", f"The body is over {LARGEST_BODY:,} bytes.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > LARGEST_BODY:
            raise too_large
    return bytes(data)


def _parsed(data: bytes) -> object:
    """Parse JSON. Half a surrogate pair, which JavaScript leaves where it cuts a text, is replaced."""
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        return msgspec.json.decode(well_formed(json.dumps(json.loads(data), ensure_ascii=False)))


def _is_too_deep(body: object) -> bool:
    level = [body]
    for _ in range(DEEPEST):
        inside = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [value for values in inside for value in values if isinstance(value, dict | list)]
    return bool(level)
