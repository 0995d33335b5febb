"""One file -> its agents, in whichever format its content shows.

Claude Code and Codex write an event on each line, and their readers take the lines as a stream. The other formats are
whole JSON documents, which `documents` hands to their readers. Each reader has a `detect` and a `read`.
"""

import codecs
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from thinkroom import unpack
from thinkroom.agents.readers import claude_code, codex
from thinkroom.agents.readers.documents import read_documents
from thinkroom.agents.readers.streams import (
    ARCHIVE_PROBLEM,
    describe_damage,
    lines_of,
    multiline_documents,
    zip_samples,
)
from thinkroom.agents.readers.values import ANY_JSON, CopiedKeys, decode, decode_lines
from thinkroom.agents.records import LogFile

_LINES_TO_DETECT = 50
"""How many lines are tried to tell the format. A log may open with broken lines, or with rows that show no format."""
_BUFFER_BYTES = 2**20
"""The size of each read from the disk. Lines of logs are often longer than Python's default buffer."""
_JSON_OPENERS = (b"{", b"[")
"""How a JSON object or list begins."""
_TAR_MAGIC = b"ustar"
"""What marks a tar archive, at `_TAR_MAGIC_OFFSET` bytes from its start."""
_TAR_MAGIC_OFFSET = 257


def read_log(path: str, copied: CopiedKeys | None = None) -> LogFile:
    """Return what a file holds, without the `copied` calls. What cannot be read is noted in the log, and not raised."""
    log = LogFile(path)
    try:
        with Path(path).open("rb", buffering=_BUFFER_BYTES) as file:
            is_zip = file.read(len(unpack.ZIP)) == unpack.ZIP
            file.seek(0)
            if is_zip:
                read_documents(zip_samples(file, log), log)
            else:
                _read_text(lines_of(unpack.decompressed(file), log), log, copied or {})
    except unpack.DAMAGE as error:
        log.problem = describe_damage(error)
    return log


def _read_text(lines: Iterator[bytes], log: LogFile, copied: CopiedKeys) -> None:
    """Tell the format from the first lines, and read all the lines in it."""
    head: list[bytes] = []
    has_json_line = False
    for line in islice(lines, _LINES_TO_DETECT):
        head.append(line)
        if head[0].startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
            log.problem = ARCHIVE_PROBLEM
            return
        row = _json_on_line(line)
        if row is not None:
            has_json_line = True
        if not isinstance(row, dict):
            continue
        if claude_code.detect(row):
            claude_code.read(chain(head, lines), log, copied)
            return
        if codex.detect(row):
            codex.read(chain(head, lines), log)
            return

    all_lines = chain(head, lines)
    if has_json_line:
        read_documents(decode_lines(ANY_JSON, all_lines, log), log)
        return
    start = b"".join(head).lstrip(codecs.BOM_UTF8 + b" \t\r\n")
    if start.startswith(_JSON_OPENERS):
        read_documents(multiline_documents(all_lines, log), log)
    elif start and not log.problem:
        log.problem = "not JSON"


def _json_on_line(line: bytes) -> object:
    """Return the object or list that fills a line, or None if it holds anything else."""
    if not line.lstrip(codecs.BOM_UTF8 + b"\0").startswith(_JSON_OPENERS):
        return None
    try:
        return decode(ANY_JSON, line)
    except (ValueError, RecursionError):
        return None
