"""Read a file's bytes, decompressed and within the limit on size."""

import io
import os

from thinkroom import unpack
from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.table import check_size

_UNSUPPORTED_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password",
    b"ARROW1\x00": "an Arrow file",
    b"%PDF-": "a PDF",
    unpack.GZIP: "compressed twice",
    unpack.XZ: "compressed twice",
    unpack.ZSTANDARD: "compressed twice",
}
"""A file that begins with one of these once it is decompressed cannot be read, and the message says what it is."""


def read_bytes(path: str) -> bytes:
    """Return the file's decompressed content. A file that is unreadable or too large raises `InputError`."""
    data = _decompress(path, _read_stored_bytes(path))
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{path} is {description}. Save it as CSV, JSON Lines, xlsx or Parquet.")
    return data


def _read_stored_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", opener=_open_without_waiting) as file:
            check_size(path, os.fstat(file.fileno()).st_size)
            data = file.read(limits.FILE_BYTES + 1)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from None
    check_size(path, len(data))  # A pipe has no size until it is read.
    return data


def _open_without_waiting(path: str, flags: int) -> int:
    """Open a file without waiting for ever on a named pipe that nothing writes to."""
    if not hasattr(os, "O_NONBLOCK"):
        return os.open(path, flags)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _decompress(path: str, data: bytes) -> bytes:
    file = io.BytesIO(data)
    try:
        stream = unpack.decompressed(file)
        if stream is file:
            return data
        content = stream.read(limits.FILE_BYTES + 1)
    except unpack.DAMAGE:
        raise InputError(f"{path}: the compressed data is damaged or cut short. Copy or compress it again.") from None
    check_size(path, len(content), qualifier="once decompressed")
    return content
