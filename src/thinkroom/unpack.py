"""Compressed files and zip archives, as streams."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
import zlib
from typing import IO, Any, cast

import zstandard

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, struct.error)
"""What reading a damaged stream can raise."""
ZIP = b"PK\x03\x04"
_ZSTANDARD_METHOD = 93


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """The content of a seekable file that is plain, or compressed with gzip, bzip2, xz or Zstandard."""
    head = file.read(6)
    file.seek(0)
    if head.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if head.startswith(b"BZh") and head[4:] in (b"1A", b"\x17r"):
        return bz2.BZ2File(file)
    if head.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(file)
    return _zstandard(file) if head.startswith(b"\x28\xb5\x2f\xfd") else file


def member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, most: int) -> bytes:
    """Up to `most` bytes of a member. Before Python 3.14, `zipfile` cannot read those in Zstandard."""
    if info.compress_type != _ZSTANDARD_METHOD:
        try:
            with archive.open(info) as file:
                return file.read(most)
        except (RuntimeError, ValueError) as error:  # a password, an unknown method or a wild offset
            raise zipfile.BadZipFile(error) from None
    assert archive.fp is not None
    archive.fp.seek(max(0, info.header_offset) + 26)
    archive.fp.seek(sum(struct.unpack("<HH", archive.fp.read(4))), io.SEEK_CUR)
    return _zstandard(io.BytesIO(archive.fp.read(min(most, info.compress_size)))).read(most)


def _zstandard(file: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Frames(file), 2**20)


class _Frames(io.RawIOBase):
    """The library's own reader takes a file that is cut short for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._decompressor = file, zstandard.ZstdDecompressor()
        self._frame, self._open = self._decompressor.decompressobj(), False
        self._unread, self._ready = b"", io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            data, self._unread = self._unread or self._file.read(1024), b""  # so few bytes cannot grow past 32 MiB
            if not data and self._open:
                raise EOFError
            if not data:
                break
            self._ready, self._open = io.BytesIO(self._frame.decompress(data)), not self._frame.eof
            if self._frame.eof:
                self._unread, self._frame = self._frame.unused_data, self._decompressor.decompressobj()
        return count
