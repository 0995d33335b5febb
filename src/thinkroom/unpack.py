"""Read compressed files and the members of zip archives."""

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
"""These are the errors that reading a damaged stream can raise."""

# A file of each format begins with its signature.
ZIP = b"PK\x03\x04"
GZIP = b"\x1f\x8b"
XZ = b"\xfd7zXZ"
ZSTANDARD = b"\x28\xb5\x2f\xfd"
_BZIP2 = b"BZh"

_BZIP2_BLOCK_STARTS = (b"1A", b"\x17r")
"""Text can begin with "BZh" too. In bzip2, one digit follows, and then the start of a block or of the end marker."""
_SIGNATURE_BYTES = 6
"""This many bytes tell the formats apart. bzip2 needs the most."""

_ZIP_METHOD_ZSTANDARD = 93
"""The zip specification gives Zstandard this number among its methods of compression."""
_ZIP_LENGTHS_OFFSET = 26
"""The lengths of a member's name and of its extra field lie this far into its local header."""
_ZIP_LENGTHS = struct.Struct("<HH")
"""Each of those lengths is a little-endian number of 16 bits."""

_ZSTANDARD_INPUT_BYTES = 1024
"""The decompressor has no limit on its output, so it gets little input at a time. This cannot grow past 32 MiB."""
_BUFFER_BYTES = 2**20
"""A larger buffer would cost more memory, and a smaller one more calls into Python."""


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """Return a stream of the content of a seekable file that is compressed with gzip, bzip2, xz or Zstandard.

    Any other file is returned itself, rewound to its start.
    """
    head = file.read(_SIGNATURE_BYTES)
    file.seek(0)
    if head.startswith(GZIP):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if head.startswith(_BZIP2) and head[len(_BZIP2) + 1 :] in _BZIP2_BLOCK_STARTS:
        return bz2.BZ2File(file)
    if head.startswith(XZ):
        return lzma.LZMAFile(file)
    if head.startswith(ZSTANDARD):
        return _open_zstandard(file)
    return file


def member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, most: int) -> bytes:
    """Return up to `most` decompressed bytes of one member of a zip archive, or raise one of `DAMAGE`."""
    if info.compress_type == _ZIP_METHOD_ZSTANDARD:
        return _zstandard_member(archive, info, most)
    try:
        with archive.open(info) as file:
            return file.read(most)
    except (RuntimeError, ValueError) as error:  # The member has a password, an unknown method or a bad offset.
        raise zipfile.BadZipFile(error) from None


def _zstandard_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, most: int) -> bytes:
    """Find and decompress the member's data ourselves, since `zipfile` cannot read Zstandard before Python 3.14."""
    file = archive.fp
    assert file is not None
    file.seek(max(0, info.header_offset) + _ZIP_LENGTHS_OFFSET)
    name_length, extra_length = _ZIP_LENGTHS.unpack(file.read(_ZIP_LENGTHS.size))
    file.seek(name_length + extra_length, io.SEEK_CUR)
    compressed = file.read(min(most, info.compress_size))
    return _open_zstandard(io.BytesIO(compressed)).read(most)


def _open_zstandard(file: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_ZstandardReader(file), _BUFFER_BYTES)


class _ZstandardReader(io.RawIOBase):
    """A stream of all the frames of a Zstandard file, which raises `EOFError` if the last is cut short.

    The library's own reader takes such a file for a whole one.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decompressor = zstandard.ZstdDecompressor()
        self._frame = self._decompressor.decompressobj()
        self._inside_frame = False
        self._leftover_input = b""
        self._output = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            count = self._output.readinto(buffer)
            if count:
                return count
            compressed = self._next_input()
            if not compressed:
                break
            self._decompress(compressed)
        if self._inside_frame:
            raise EOFError
        return 0

    def _next_input(self) -> bytes:
        """Return the bytes that followed the last frame's end, or else the next bytes of the file."""
        compressed = self._leftover_input or self._file.read(_ZSTANDARD_INPUT_BYTES)
        self._leftover_input = b""
        return compressed

    def _decompress(self, compressed: bytes) -> None:
        """Refill the output, and begin a new frame if this input ends the current one."""
        self._output = io.BytesIO(self._frame.decompress(compressed))
        self._inside_frame = not self._frame.eof
        if self._frame.eof:
            self._leftover_input = self._frame.unused_data
            self._frame = self._decompressor.decompressobj()
