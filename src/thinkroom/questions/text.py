"""Decode bytes into text, in the encodings that editors and spreadsheets save."""

import codecs
import re

from thinkroom.core.errors import InputError
from thinkroom.questions import limits

BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"

_ENCODING_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
"""These are tried in order. UTF-32 comes first, because its little-endian mark begins with that of UTF-16."""

_UTF16_SNIFF_BYTES = 200
"""UTF-16 with no mark is recognised from this many bytes. They cover the header, which is mostly ASCII."""
_UTF16_STRAY_ZEROS = 2
"""This many zero bytes are not enough to suggest UTF-16."""
_UTF16_ZERO_RATIO = 8
"""In UTF-16, zeros on one side of the pairs outnumber those on the other by this much. Binary data has both."""

_OTHER_SCRIPT = re.compile(rb"[\xa1-\xff][\x80-\xff]{3}")
"""Matches four bytes in a row beyond ASCII, such as a Russian word in Windows-1251. Western accents are sparser."""


def decode(name: str, data: bytes) -> str:
    """Return the text of the file `name`, with every kind of line end turned into a line feed.

    Binary data, an unknown encoding and too many lines each raise `InputError`.
    """
    text = _decode_bytes(name, data).lstrip(BYTE_ORDER_MARK).rstrip(_DOS_END_OF_FILE)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name}, line {line}: a NUL byte marks binary data. Save the file as CSV or JSON Lines in UTF-8."
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > limits.LINES:
        raise InputError(f"{name} is over the limit of {limits.LINES:,} lines. Use a sample of its rows.")
    return text


def _decode_bytes(name: str, data: bytes) -> str:
    """Decode in the encoding that the data shows. If it shows none, try UTF-8 and then Windows-1252."""
    detected = _detect_encoding(data)
    encoding = detected or "utf-8"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        bad_offset = error.start
    if detected is None:
        text = _decode_windows_1252(data)
        if text is not None:
            return text
    line = data.count(b"\n", 0, bad_offset) + 1
    raise InputError(
        f"{name}, line {line}: the text is not valid {encoding.upper()}, "
        "and its encoding cannot be told. Save the file as UTF-8."
    )


def _detect_encoding(data: bytes) -> str | None:
    """Return the encoding that a byte order mark or the zero bytes of UTF-16 show, or None."""
    for mark, encoding in _ENCODING_BY_MARK.items():
        if data.startswith(mark):
            return encoding
    # In UTF-16, each ASCII character has a zero byte: the first if it is big-endian, and otherwise the second.
    head = data[:_UTF16_SNIFF_BYTES]
    first_zeros = head[0::2].count(0)
    second_zeros = head[1::2].count(0)
    if first_zeros > _UTF16_STRAY_ZEROS + _UTF16_ZERO_RATIO * second_zeros:
        return "utf-16-be"
    if second_zeros > _UTF16_STRAY_ZEROS + _UTF16_ZERO_RATIO * first_zeros:
        return "utf-16-le"
    return None


def _decode_windows_1252(data: bytes) -> str | None:
    """Return the text as Windows-1252, or None if it seems to be in another script or is UTF-8 in part."""
    if _OTHER_SCRIPT.search(data):
        return None
    is_partly_utf8 = not data.decode("utf-8", "ignore").isascii()
    if is_partly_utf8:
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None
