"""Bytes -> text, in the encodings that editors and spreadsheets save."""

import codecs
import re

from thinkroom.core.errors import InputError
from thinkroom.questions import limits

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Western text has accented letters here and there. Long runs of them are another script read wrongly.
_OTHER_SCRIPT = re.compile(rb"[\xa1-\xff][\x80-\xff]{3}")


def decode(name: str, data: bytes) -> str:
    """The file's text, with every kind of line end turned into a line feed."""
    encoding = _declared(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        guess = None if encoding else _western(data)
        if guess is None:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{name}, line {line}: the text is not valid {(encoding or 'utf-8').upper()}, "
                "and its encoding cannot be told. Save the file as UTF-8."
            ) from None
        text = guess
    text = text.lstrip("\ufeff").rstrip("\x1a")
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


def _declared(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
    if max(even, odd) > 2 + 8 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _western(data: bytes) -> str | None:
    """The text as Windows-1252, unless it seems to be in another script, or is UTF-8 in part."""
    if _OTHER_SCRIPT.search(data) or not data.decode("utf-8", "ignore").isascii():
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None
