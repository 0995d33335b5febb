"""Putting a streamed message of Anthropic's together again."""

from collections import defaultdict
from typing import Any

from thinkroom.models.streams import event_in


def whole_message(stream: bytes) -> dict[str, Any]:
    """Return the message that a stream's events add up to, or the error that ended it.

    A stream that broke off gives a message with no stop reason.
    """
    message: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = {}
    pieces: dict[int, list[str]] = defaultdict(list)
    for line in stream.splitlines():
        event = event_in(line)
        match event.get("type"):
            case "error":
                return dict(event)
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                delta = event["delta"]
                pieces[event["index"]].append(delta.get("text") or delta.get("partial_json") or "")
            case "message_delta":
                totals = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                message |= event["delta"] | {"usage": (message.get("usage") or {}) | totals}

    for index, block in blocks.items():
        written = "".join(pieces[index])
        if block["type"] == "text":
            block["text"] = (block.get("text") or "") + written
        elif written:
            block["input"] = written
    return message | {"content": list(blocks.values())}
