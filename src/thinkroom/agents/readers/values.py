"""Reading values whose shape differs between the programs that write logs."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from thinkroom.agents.record import Log

T = TypeVar("T")
Json = dict[str, Any]
MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""What a reader raises on JSON of a shape that it does not expect."""
ANY = msgspec.json.Decoder()


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes) -> T:
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except ValueError:  # NUL bytes, NaN, bad UTF-8, or half of a character where a text was cut
        value = json.loads(data.replace(b"\0", b"").decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
        return decoder.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def rows(
    decoder: "msgspec.json.Decoder[T]", lines: Iterable[bytes], log: Log, start: int = 1
) -> Iterator[tuple[int, T]]:
    for number, line in enumerate(lines, start):
        try:
            yield number, decode(decoder, line)
        except (ValueError, RecursionError):
            if line.strip(b"\0 \t\r\n"):
                log.mark_broken(number)


def text_of(content: object) -> str:
    """A string, or the text in a list of blocks."""
    if isinstance(content, str) or content is None:
        return content or ""
    if isinstance(content, list) and all(isinstance(block, dict) and "type" in block for block in content):
        return "\n".join(
            str(block.get("text") or block.get("thinking") or block.get("reasoning") or "") for block in content
        )
    return encoded(content).decode()


def encoded(arguments: object) -> bytes:
    return arguments.encode(errors="replace") if isinstance(arguments, str) else msgspec.json.encode(arguments)


def count(*values: object) -> int | None:
    """The first that is a count of tokens."""
    for value in values:
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            digits = str(value).removesuffix(".0")
            if digits.isascii() and digits.isdigit() and len(digits) < 13:
                return int(digits)
    return None
