"""Folders -> the files that may hold prompts, and a file -> its bytes."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from thinkroom.checks.lint import limits
from thinkroom.checks.lint.formats import READERS
from thinkroom.core.errors import InputError

_SKIPPED = {"node_modules", "venv", "site-packages", "__pycache__"}
_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


def walk(top: Path, warn: Callable[[str], None]) -> Iterator[Path]:
    """Links to folders are not followed, so there are no loops."""
    todo = [top]
    while todo:
        folder = todo.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if folder == top:
                raise unreadable(folder, error) from None
            warn(str(unreadable(folder, error)))
            continue
        if folder != top and any(entry.name in _ENVIRONMENT for entry in entries):
            continue
        entries = [entry for entry in entries if not entry.name.startswith(".") and entry.name not in _SKIPPED]
        todo += [Path(entry) for entry in reversed(entries) if entry.is_dir(follow_symlinks=False)]
        for path in map(Path, entries):
            if path.suffix.lower() in READERS and os.path.isfile(path):  # noqa: PTH113 - this one never raises
                yield path


def read(path: Path) -> bytes:
    """The content, up to one byte past the limit."""
    try:
        with open(path, "rb", opener=_open_at_once) as file:
            return file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def is_binary(data: bytes) -> bool:
    """NUL bytes mark binary data, unless they fall as in UTF-16 or UTF-32."""
    head = data[:8000]
    even, odd = head[::2].count(0), head[1::2].count(0)
    wide = (
        head.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff"))
        or max(even, odd) > len(head) / 4 > min(even, odd) * 8
    )
    return even + odd > 0 and not wide


def unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.")


def _open_at_once(path: str, flags: int) -> int:
    """Open without waiting for ever on a named pipe that nothing writes to."""
    descriptor = os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
    if hasattr(os, "O_NONBLOCK"):
        os.set_blocking(descriptor, True)
    return descriptor
