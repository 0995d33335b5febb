"""Writing results, so that a failure costs neither money nor an existing file."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.questions.address import split_part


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
