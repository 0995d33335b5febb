"""A path -> its bytes, decompressed and within the limit on size."""

import gzip
import io
import os
import zlib

from thinkroom.core.errors import InputError
from thinkroom.questions import limits

_UNREAD = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\x00": "an Arrow file",
    b"%PDF-": "a PDF",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"\x1f\x8b": "gzipped twice",
}


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", opener=_open_at_once) as file:
            _check_size(path, os.fstat(file.fileno()).st_size, "")
            data = file.read(limits.FILE_BYTES + 1)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from None
    _check_size(path, len(data), "")
    if data.startswith(b"\x1f\x8b"):
        data = _decompress(path, data)
    for signature, kind in _UNREAD.items():
        if data.startswith(signature):
            raise InputError(f"{path} is {kind}. Save it as CSV or JSON Lines, plain or gzipped.")
    return data


def _open_at_once(path: str, flags: int) -> int:
    """Open without waiting for ever on a named pipe that nothing writes to."""
    if not hasattr(os, "O_NONBLOCK"):
        return os.open(path, flags)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _decompress(path: str, data: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is damaged or cut short. Copy or compress the file again.") from None
    _check_size(path, len(data), " once decompressed")
    return data


def _check_size(path: str, size: int, when: str) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {limits.FILE_BYTES // 2**20} MiB{when}. Use a sample of its rows."
        )
