"""Zip archives: a workbook, or an Inspect log."""

import io
import zipfile
import zlib
from collections.abc import Iterator

from thinkroom import unpack
from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.columns import Header
from thinkroom.questions.evals import inspect
from thinkroom.questions.formats import workbook
from thinkroom.questions.table import Row, Table, check_size, collect, quote

_DAMAGE = (*unpack.DAMAGE, NotImplementedError, UnicodeError, OverflowError)


def read(name: str, data: bytes, names: Header, part: str) -> Table:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, ValueError):
        raise _damaged(name) from None
    inside = set(archive.namelist())
    if "xl/workbook.xml" in inside:
        contents = (content for _, content in _members(name, archive, archive.infolist(), limits.FILE_BYTES))
        return workbook.read(name, data, contents, names, part)
    if inside & {"header.json", "_journal/start.json"}:
        return Table(name, inspect.ordered([row for _, row in collect(name, _samples(name, archive)).rows]), part=part)
    raise InputError(f"{name} is a zip archive, but no xlsx workbook or Inspect log. Unpack it, or save it as xlsx.")


def _samples(name: str, archive: zipfile.ZipFile) -> Iterator[tuple[int, Row]]:
    samples = [info for info in archive.infolist() if info.filename.startswith("samples/") and not info.is_dir()]
    if not samples:
        raise InputError(f"{name} is an Inspect log with no samples. Run the task again without --no-log-samples.")
    kept = 0
    for number, (member, content) in enumerate(_members(name, archive, samples, limits.LOG_BYTES), 1):
        row = inspect.sample_row(f"{name}, {quote(member)}", content)
        kept += sum(len(str(cell)) for cell in row.values())
        check_size(name, kept, " in its questions and replies")
        yield number, row


def _members(
    name: str, archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], most: int
) -> Iterator[tuple[str, bytes]]:
    """Sizes are checked as declared, before any work, and then each member is held to its own."""
    check_size(name, sum(info.file_size for info in members), " once decompressed", most)
    check_size(name, max(info.file_size for info in members), " in one of its parts, once decompressed")
    for info in members:
        try:
            content = unpack.member(archive, info, max(info.file_size, info.compress_size) + 1)
        except _DAMAGE:
            raise _damaged(name) from None
        if len(content) != info.file_size or zlib.crc32(content) != info.CRC:
            raise _damaged(name)
        yield info.filename, content


def _damaged(name: str) -> InputError:
    return InputError(f"{name}: the workbook or log is damaged or cut short. Copy or save it again.")
