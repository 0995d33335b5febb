"""Writing results, so that a failure costs neither money nor an existing file."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import msgspec

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.questions.address import split_part

_FORMULA = re.compile(r"(?!-[0-9.]+\Z)\s*[=+@-]")


def check_target(path: Path, inputs: Iterable[str | os.PathLike[str] | None] = ()) -> None:
    """Refuse a bad output path before anything is paid for."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")
    if any(other and path.resolve() == Path(split_part(os.fspath(other))[0]).resolve() for other in inputs):
        raise InputError(f"{path} is also read or written by this command, and would be lost. Name another file.")


def write(path: str | os.PathLike[str], chunks: Iterable[bytes]) -> None:
    """The file is replaced whole or not at all; a device or pipe is written to directly."""
    direct = Path(path).exists() and not Path(path).is_file()
    target = Path(path) if direct else Path(path).resolve()
    draft = target if direct else target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
        if not direct:
            draft.replace(target)
    except OSError as error:
        raise ThinkroomError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not direct:
            draft.unlink(missing_ok=True)


def write_rows(path: str | os.PathLike[str], rows: Iterable[object]) -> None:
    write(path, (msgspec.json.encode(row) + b"\n" for row in rows))


def write_table(path: str | os.PathLike[str], columns: Sequence[str], rows: Iterable[object]) -> None:
    """CSV where the name says so, and else JSON Lines."""
    if Path(path).suffix.lower() != ".csv":
        return write_rows(path, rows)
    lines = (_csv_line(map(msgspec.to_builtins(row).get, columns)) for row in rows)
    return write(path, chain([b"\xef\xbb\xbf" + _csv_line(columns)], lines))


def _csv_line(cells: Iterable[object]) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front. A negative number is none."""
    line = io.StringIO()
    texts = (json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell for cell in cells)
    csv.writer(line).writerow(f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text for text in texts)
    return line.getvalue().encode(errors="replace")
