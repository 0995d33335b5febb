"""A file as a stream of lines or of JSON documents, none of which may be large enough to exhaust the memory."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from typing import IO

from thinkroom import unpack
from thinkroom.agents.readers.values import ANY_JSON, decode_lines
from thinkroom.agents.records import LogFile

MAX_DOCUMENT_BYTES = 256 * 2**20
"""The limit on one line or JSON document once decompressed, since each is held whole. A file of lines has none."""
ARCHIVE_PROBLEM = "an archive: unpack it first"
"""What the user is told of a tar or zip file that is no log itself."""


class _TooLarge(OSError):
    """A line or a document is over the limit. As an `OSError`, it is handled like any other damage to a file."""

    def __init__(self) -> None:
        super().__init__(f"a line or document is over the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB")


def describe_damage(error: Exception) -> str:
    """Return a few words for the user on why a file could not be read."""
    if isinstance(error, _TooLarge):
        return str(error)
    return getattr(error, "strerror", None) or "damaged or cut short"


def lines_of(file: IO[bytes], log: LogFile) -> Iterator[bytes]:
    """Yield a file's lines in UTF-8. Damage ends them and is noted in the log, so that what came before it counts."""
    try:
        line = file.readline(MAX_DOCUMENT_BYTES + 1)
        if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            content = line + file.read(MAX_DOCUMENT_BYTES + 1)
            if len(content) > MAX_DOCUMENT_BYTES:
                raise _TooLarge
            file = io.BytesIO(content.decode("utf-16", "replace").encode())
            line = file.readline()
        while line:
            if len(line) > MAX_DOCUMENT_BYTES:
                raise _TooLarge
            yield line
            line = file.readline(MAX_DOCUMENT_BYTES + 1)
    except unpack.DAMAGE as error:
        log.problem = describe_damage(error)


def multiline_documents(lines: Iterator[bytes], log: LogFile) -> Iterator[tuple[int, object]]:
    """Yield the indented JSON documents of a file, each after the number of its first line.

    Most such files hold one. A new one begins where a line that is only `{` follows a line that is only `}`.
    """
    document = bytearray()
    first_line = 1
    just_closed = False
    for line_number, line in enumerate(lines, 1):
        stripped = line.rstrip()
        if just_closed and stripped == b"{":
            yield from decode_lines(ANY_JSON, [bytes(document)], log, first_line)
            document = bytearray()
            first_line = line_number
        document += line
        just_closed = stripped == b"}"
        if len(document) > MAX_DOCUMENT_BYTES:
            raise _TooLarge
    yield from decode_lines(ANY_JSON, [bytes(document)], log, first_line)


def zip_samples(file: IO[bytes], log: LogFile) -> Iterator[tuple[int, object]]:
    """Yield the samples of an Inspect log, which is a zip archive, each after its number."""
    with zipfile.ZipFile(file) as archive:
        # A sample that was run again is in the archive twice under one name, and the last counts.
        samples = {info.filename: info for info in archive.infolist() if info.filename.startswith("samples/")}
        if not samples:
            log.problem = ARCHIVE_PROBLEM
        for number, info in enumerate(samples.values(), 1):
            content = unpack.member(archive, info, MAX_DOCUMENT_BYTES + 1)
            if len(content) > MAX_DOCUMENT_BYTES:
                raise _TooLarge
            yield from decode_lines(ANY_JSON, [content], log, number)
