"""Writing results, so that a failure costs neither money nor an existing file."""

import codecs
import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Self

import msgspec

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.questions.address import split_part
from thinkroom.runtime.declare import File

_FORMULA = re.compile(r"(?!-[0-9.]+\Z)\s*[=+@-]")
"""Text that a spreadsheet would run, such as `=1+1` or `-cmd`. A negative number is not that."""


def check_target(path: Path, inputs: Iterable[File | None] = ()) -> None:
    """Refuse an output path that cannot be written, or is one of the inputs, before anything is paid for."""
    is_writable = os.access(path if path.exists() else path.parent, os.W_OK)
    if path.is_dir() or not path.parent.is_dir() or not is_writable:
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")
    input_files = [Path(split_part(os.fspath(other))[0]) for other in inputs if other]
    if any(path.resolve() == other.resolve() for other in input_files):
        raise InputError(f"{path} is also read or written by this command, and would be lost. Name another file.")


def write(path: File, chunks: Iterable[bytes]) -> None:
    """Write a file whole or not at all."""
    with _explained(path), _replacing(path) as file:
        file.writelines(chunks)


def write_rows(path: File, rows: Iterable[object]) -> None:
    """Write JSON Lines, whole or not at all."""
    write(path, map(_json_line, rows))


def write_table(path: File, columns: Sequence[str], rows: Iterable[object]) -> None:
    """Write CSV where the name says so, and else JSON Lines, whole or not at all."""
    table = _TableFormat(path, columns)
    with _explained(path), _replacing(path) as file:
        file.write(table.header())
        file.writelines(map(table.line, rows))


class RowWriter:
    """Writes a table's rows as they come, in the format of `write_table`. No file is made until the first row.

    A new file grows in place, so that it can be followed and keeps its rows if the command is killed. One that exists
    is replaced only once every row has come. With no path, the rows are dropped.
    """

    def __init__(self, path: File | None, columns: Sequence[str]) -> None:
        self._path = path or ""
        self._table = _TableFormat(self._path, columns)
        self._file: BinaryIO | None = None
        self._open_files = ExitStack()

    def write(self, row: object) -> None:
        """Add one row."""
        if not self._path:
            return
        with _explained(self._path):
            if self._file is None:
                target = Path(self._path)
                self._file = self._open_files.enter_context(
                    _replacing(target) if target.exists() else target.open("wb")
                )
                self._file.write(self._table.header())
            self._file.write(self._table.line(row))
            self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        with _explained(self._path):
            self._open_files.__exit__(*error)


class _TableFormat:
    """Turns rows into lines of CSV or of JSON, by the file's name."""

    def __init__(self, path: File, columns: Sequence[str]) -> None:
        self._is_csv = Path(path).suffix.lower() == ".csv"
        self._columns = columns

    def header(self) -> bytes:
        if not self._is_csv:
            return b""
        return codecs.BOM_UTF8 + _csv_line(self._columns)  # the mark tells Excel that the file is UTF-8

    def line(self, row: object) -> bytes:
        if not self._is_csv:
            return _json_line(row)
        cells = msgspec.to_builtins(row)
        return _csv_line(cells.get(column) for column in self._columns)


@contextmanager
def _replacing(path: File) -> Iterator[BinaryIO]:
    """Open a draft that takes the file's place if the block ends well. A device or pipe is written to directly."""
    target = Path(path)
    if target.exists() and not target.is_file():
        with target.open("wb") as file:
            yield file
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: File) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ThinkroomError(f"Cannot write {path}: {error.strerror}.") from None


def _json_line(row: object) -> bytes:
    return msgspec.json.encode(row) + b"\n"


def _csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_csv_cell, cells))
    return line.getvalue().encode(errors="replace")


def _csv_cell(cell: object) -> object:
    """Return lists and dicts as JSON, and put an apostrophe before text that a spreadsheet would take for a formula."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell
