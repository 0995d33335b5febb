"""One file -> its agents, in whichever format its content shows."""

import codecs
import hashlib
import io
import os
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from thinkroom import unpack
from thinkroom.agents.readers import atif, claude_code, codex, inspect_ai, messages, spans
from thinkroom.agents.readers.values import ANY, MISSHAPEN, decode, encoded, rows
from thinkroom.agents.record import Log

LARGEST = 256 * 2**20
"""Bytes in one line or JSON document, once decompressed. A file of lines may be of any size."""
_ARCHIVE = "an archive: unpack it first"
_HEAD_LINES = 50
_DEEPEST = 8


class _TooLarge(OSError):
    def __init__(self) -> None:
        super().__init__(f"a line or document is over the limit of {LARGEST // 2**20} MiB")


def read_log(path: str, skip: Mapping[str, Collection[str]] | None = None) -> Log:
    """Never fails: what could not be read is noted in the log."""
    log = Log(path)
    try:
        with Path(path).open("rb", buffering=2**20) as file:
            zipped = file.read(4) == unpack.ZIP
            file.seek(0)
            if zipped:
                _documents(_members(file, log), log)
            else:
                _text(_lines(unpack.decompressed(file), log), log, skip or {})
    except unpack.DAMAGE as error:
        log.problem = _cause(error)
    return log


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, _TooLarge) else getattr(error, "strerror", None) or "damaged or cut short"


def _lines(file: IO[bytes], log: Log) -> Iterator[bytes]:
    """What comes before any damage is kept."""
    try:
        line = file.readline(LARGEST + 1)
        if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            if len(data := line + file.read(LARGEST + 1)) > LARGEST:
                raise _TooLarge
            file = io.BytesIO(data.decode("utf-16", "replace").encode())
            line = file.readline()
        while line:
            if len(line) > LARGEST:
                raise _TooLarge
            yield line
            line = file.readline(LARGEST + 1)
    except unpack.DAMAGE as error:
        log.problem = _cause(error)


def _text(lines: Iterator[bytes], log: Log, skip: Mapping[str, Collection[str]]) -> None:
    head, whole = [], False
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        if head[0][257:262] == b"ustar":
            log.problem = _ARCHIVE
            return
        row = None
        with suppress(ValueError, RecursionError):
            row = decode(ANY, line) if line.lstrip(b"\xef\xbb\xbf\0")[:1] in (b"{", b"[") else None
        for reader in (claude_code, codex):
            if isinstance(row, dict) and reader.detect(row):
                reader.read(chain(head, lines), log, skip)
                return
        whole = whole or row is not None
    if whole:
        _documents(rows(ANY, chain(head, lines), log), log)
    elif (start := b"".join(head).lstrip(b"\xef\xbb\xbf \t\r\n")).startswith((b"{", b"[")):
        _documents(_spread(chain(head, lines), log), log)
    elif start:
        log.problem = log.problem or "not JSON"


def _spread(lines: Iterator[bytes], log: Log) -> Iterator[tuple[int, object]]:
    """Documents over many lines: one, or several that each open alone on a line where the last one closed."""
    data, start, closed = bytearray(), 1, False
    for number, line in enumerate(chain(lines, [b""]), 1):
        if not line or (closed and line.rstrip() == b"{"):
            yield from rows(ANY, [bytes(data)], log, start)
            data, start = bytearray(), number
        data += line
        closed = line.rstrip() == b"}"
        if len(data) > LARGEST:
            raise _TooLarge


def _members(file: IO[bytes], log: Log) -> Iterator[tuple[int, object]]:
    """The samples of an Inspect log. One that was run again is in the archive twice, and the last counts."""
    with zipfile.ZipFile(file) as archive:
        samples = {info.filename: info for info in archive.infolist() if info.filename.startswith("samples/")}
        log.problem = None if samples else _ARCHIVE
        for number, info in enumerate(samples.values(), 1):
            if len(data := unpack.member(archive, info, LARGEST + 1)) > LARGEST:
                raise _TooLarge
            yield from rows(ANY, [data], log, number)


def _documents(documents: Iterator[tuple[int, object]], log: Log) -> None:
    name, count = os.path.abspath(log.path), 0  # noqa: PTH100 (links are not followed, as in references to it)
    digest = hashlib.sha256()
    for number, document in documents:
        digest.update(encoded(document))
        for value in _records(document, _DEEPEST):
            id_ = f"{name} #{count + 1}" if count else name
            count += 1
            try:
                if messages.detect(value):
                    log.keep([messages.read(value, id_)])
                elif atif.detect(value):
                    atif.read(value, log, id_)
                elif inspect_ai.detect(value):
                    log.keep(inspect_ai.read(value, name))
                else:
                    log.spans.append(spans.read(value))
            except MISSHAPEN:
                log.mark_broken(number)
    for at, agent in enumerate(log.agents):  # these formats have no ids, so only a whole file can be known as a copy
        agent.keys = [f"{digest.hexdigest()} {at}"]
    if not count and not log.broken_count:
        log.problem = log.problem or "not a known format"


def _records(value: Any, depth: int) -> Iterator[Any]:
    """Whatever in a document is a run or a span. Of several lists of messages in one object, the longest is the run."""
    if any(reader.detect(value) for reader in (messages, atif, inspect_ai, spans)):
        yield value
    elif depth and isinstance(value, dict | list):
        inner = list(value.values()) if isinstance(value, dict) else value
        named = isinstance(value, dict) and [value[key] for key in messages.KEYS if messages.detect(value.get(key))]
        for item in [max(named, key=len)] if named else inner:
            if isinstance(item, dict | list):
                yield from _records(item, depth - 1)
