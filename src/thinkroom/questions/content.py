"""A path -> its bytes, decompressed and within the limit on size."""

import io
import os

import zstandard

from thinkroom import unpack
from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.table import check_size

_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password",
    b"ARROW1\x00": "an Arrow file",
    b"%PDF-": "a PDF",
    **dict.fromkeys((b"\x1f\x8b", b"\xfd7zXZ", _ZSTANDARD), "compressed twice"),
}


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", opener=_open_at_once) as file:
            check_size(path, os.fstat(file.fileno()).st_size)
            data = file.read(limits.FILE_BYTES + 1)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from None
    check_size(path, len(data))
    data = _decompress(path, data)
    for signature, kind in _UNREAD.items():
        if data.startswith(signature):
            raise InputError(f"{path} is {kind}. Save it as CSV, JSON Lines, xlsx or Parquet.")
    return data


def _open_at_once(path: str, flags: int) -> int:
    """Open without waiting for ever on a named pipe that nothing writes to."""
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
        check_size(path, len(content), " once decompressed")
        if data.startswith(_ZSTANDARD):  # Its stream ends quietly where the data is cut short.
            frame = zstandard.ZstdDecompressor().decompressobj()
            frame.decompress(data)
            if not frame.eof:
                raise EOFError
    except unpack.DAMAGE:
        raise InputError(f"{path}: the compressed data is damaged or cut short. Copy or compress it again.") from None
    return content
