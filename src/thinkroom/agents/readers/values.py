"""Reading JSON values whose shape differs between the programs that write logs."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from thinkroom.agents.records import LogFile

T = TypeVar("T")
JsonObject = dict[str, Any]
CopiedKeys = Mapping[str, Collection[str]]
"""By the id of an agent, those of its `copy_keys` that count in another file and are to be left out."""

SHAPE_ERRORS = (OverflowError, ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""What a reader raises on JSON of a shape that it does not expect. Its caller marks that line as broken."""
ANY_JSON = msgspec.json.Decoder()
"""The decoder for JSON of any shape."""
MAX_COUNT_DIGITS = 12
"""A count with more digits is taken for damage, since no call has a trillion tokens."""
_LONGEST_NAME = 200
"""A model's name is cut to so many characters. No real one is longer, and it is kept for every call."""


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes) -> T:
    """Decode JSON. If it is not valid, try once more with the faults that are common in logs mended."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:  # valid JSON of the wrong shape
        raise
    except ValueError:
        return decoder.decode(_mended(data))


def _mended(data: bytes) -> bytes:
    """Return JSON without NUL bytes, NaN, bad UTF-8, or the half of a character that is left where a text was cut."""
    text = data.replace(b"\0", b"").decode("utf-8-sig", "replace")
    value = json.loads(text, parse_constant=lambda _name: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def decode_lines(
    decoder: "msgspec.json.Decoder[T]", lines: Iterable[bytes], log: LogFile, first_number: int = 1
) -> Iterator[tuple[int, T]]:
    """Yield the number and the value of each line. One that cannot be decoded is marked as broken, unless blank."""
    for line_number, line in enumerate(lines, first_number):
        try:
            yield line_number, decode(decoder, line)
        except (ValueError, RecursionError):
            if line.strip(b"\0 \t\r\n"):
                log.mark_broken(line_number)


def text_of(content: object) -> str:
    """Return the text of a message's content: a string, or a list of typed blocks. Anything else is given as JSON."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if isinstance(content, list) and all(isinstance(block, dict) and "type" in block for block in content):
        return "\n".join([_text_of_block(block) for block in content])
    return to_bytes(content).decode()


def _text_of_block(block: JsonObject) -> str:
    return str(block.get("text") or block.get("thinking") or block.get("reasoning") or "")


def to_bytes(value: object) -> bytes:
    """Return a string in UTF-8, or any other value as JSON."""
    if isinstance(value, str):
        return value.encode(errors="replace")
    return msgspec.json.encode(value)


def first_count(*values: object) -> int | None:
    """Return the first of the values that is a count, which a log may write as `12`, `12.0` or `"12"`."""
    for value in values:
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            digits = str(value).removesuffix(".0")
            if digits.isascii() and digits.isdigit() and len(digits) <= MAX_COUNT_DIGITS:
                return int(digits)
    return None


def first_name(*values: object) -> str | None:
    """Return the first of the values that is a name, such as a model's. Equal names share one string."""
    for value in values:
        if isinstance(value, str) and value:
            return sys.intern(value[:_LONGEST_NAME])
    return None


def seconds_of(timestamp: object) -> float | None:
    """Return a time such as `2025-01-31T12:00:00Z` in seconds since 1970, or None if it is no such time."""
    if not isinstance(timestamp, str):
        return None
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
