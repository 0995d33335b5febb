"""Read a zip archive, which may be an xlsx workbook or an Inspect log."""

import io
import zipfile
import zlib
from collections.abc import Iterator

from thinkroom import unpack
from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.columns import ColumnMatcher
from thinkroom.questions.evals import inspect
from thinkroom.questions.formats import workbook
from thinkroom.questions.table import InputTable, NumberedRow, check_size, collect_rows, quote

_DAMAGE = (*unpack.DAMAGE, NotImplementedError, UnicodeError, OverflowError)
"""`zipfile` raises the last three for a damaged version number, name or offset."""
_WORKBOOK_MEMBER = "xl/workbook.xml"
"""Every xlsx workbook has this member."""
_INSPECT_LOG_MEMBERS = {"header.json", "_journal/start.json"}
"""An Inspect log has at least one of these members. It has no header until its run has ended."""


def read(name: str, data: bytes, matcher: ColumnMatcher, part: str) -> InputTable:
    """Return the rows of the workbook or the log in `data`. `part` is what followed `#` in the file's name."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, ValueError):
        raise _damaged_error(name) from None
    member_names = set(archive.namelist())
    if _WORKBOOK_MEMBER in member_names:
        members = _read_members(name, archive, archive.infolist(), limits.FILE_BYTES)
        contents = (content for _, content in members)
        return workbook.read(name, data, contents, matcher, part)
    if member_names & _INSPECT_LOG_MEMBERS:
        rows = [row for _, row in collect_rows(name, _inspect_rows(name, archive))]
        return InputTable(name, inspect.in_id_order(rows), part=part)
    raise InputError(f"{name} is a zip archive, but no xlsx workbook or Inspect log. Unpack it, or save it as xlsx.")


def _inspect_rows(name: str, archive: zipfile.ZipFile) -> Iterator[NumberedRow]:
    """Yield a row for each sample of an Inspect log, in the archive's order."""
    samples = [info for info in archive.infolist() if info.filename.startswith("samples/") and not info.is_dir()]
    if not samples:
        raise InputError(f"{name} is an Inspect log with no samples. Run the task again without --no-log-samples.")
    kept_characters = 0
    members = _read_members(name, archive, samples, limits.LOG_BYTES)
    for number, (member_name, content) in enumerate(members, 1):
        row = inspect.sample_row(f"{name}, {quote(member_name)}", content)
        kept_characters += sum(len(str(cell)) for cell in row.values())
        check_size(name, kept_characters, qualifier="in its questions and replies")
        yield number, row


def _read_members(
    name: str, archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], total_limit: int
) -> Iterator[tuple[str, bytes]]:
    """Yield each member's name and content.

    The sizes that the archive declares are checked before any work is done, and each member is then held to its own.
    """
    sizes = [info.file_size for info in members]
    check_size(name, sum(sizes), qualifier="once decompressed", limit=total_limit)
    check_size(name, max(sizes), qualifier="in one of its parts, once decompressed")
    for info in members:
        # One more byte than is declared is enough to show that the declaration is false.
        read_limit = max(info.file_size, info.compress_size) + 1
        try:
            content = unpack.member(archive, info, read_limit)
        except _DAMAGE:
            raise _damaged_error(name) from None
        if len(content) != info.file_size or zlib.crc32(content) != info.CRC:
            raise _damaged_error(name)
        yield info.filename, content


def _damaged_error(name: str) -> InputError:
    return InputError(f"{name}: the workbook or log is damaged or cut short. Copy or save it again.")
