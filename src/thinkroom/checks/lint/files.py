"""Find the files in a folder that may hold prompts, and read their bytes."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from thinkroom.checks.lint import limits
from thinkroom.checks.lint.formats import READERS
from thinkroom.core.errors import InputError

_SKIPPED_NAMES = {"node_modules", "venv", "site-packages", "__pycache__"}
"""Folders of installed or generated code, whose prompts are not the user's to mend."""

_ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
"""Entries that mark a folder as a virtual environment, whatever its name."""

_FOLDER_FOR_PEOPLE = re.compile(r"docs?|documentation|locales?|i18n|l10n|.*\.(?:dist|egg)-info", re.IGNORECASE)
"""Folders of manuals, of an interface's texts, and of a package's metadata."""

_FILE_FOR_PEOPLE = re.compile(
    r"(?i:readme|changelog|contributing|licen[sc]e|makefile|dockerfile|release[_-]?notes|code_of_conduct)\b"
    r"|(?:CHANGES|HISTORY|NEWS|NOTICE|COPYING|AUTHORS|SECURITY|TODO|PKG-INFO)\b"
)
"""How the names of a project's usual papers begin. Those that could also name a prompt count in capitals only."""

_SNIFFED_BYTES = 8000
"""How much of a file's start is looked at to tell text from binary data."""

_WIDE_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
"""The starts of UTF-16 and UTF-32 files. The mark of little-endian UTF-32 begins with the first."""


def walk(top: Path, warn: Callable[[str], None]) -> Iterator[Path]:
    """Yield the files under `top` that may hold prompts: a folder's own by name, then those of its folders.

    A folder below `top` that cannot be read is reported to `warn`. Links to folders are not followed, so there are no
    loops.
    """
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if folder == top:
                raise _unreadable(folder, error) from None
            warn(str(_unreadable(folder, error)))
            continue
        if folder != top and any(entry.name in _ENVIRONMENT_MARKERS for entry in entries):
            continue
        entries = [entry for entry in entries if not entry.name.startswith(".") and entry.name not in _SKIPPED_NAMES]
        folders += [Path(entry) for entry in reversed(entries) if entry.is_dir(follow_symlinks=False)]
        for path in map(Path, entries):
            is_wanted = path.suffix.lower() in READERS and not _is_for_people(path.relative_to(top))
            if is_wanted and os.path.isfile(path):  # noqa: PTH113 - Path.is_file may raise
                yield path


def _is_for_people(path: Path) -> bool:
    """Return whether a file is documentation or the like. Code is not, as its prompts are told apart as it is read."""
    if path.suffix.lower() == ".py":
        return False
    if _FILE_FOR_PEOPLE.match(path.name):
        return True
    folders = path.parent.parts
    return any(map(_FOLDER_FOR_PEOPLE.fullmatch, folders)) and "prompts" not in folders


def is_script(data: bytes) -> bool:
    """Return whether the data begins as a shell script does. One with no suffix would else pass for a prompt."""
    return data.startswith(b"#!")


def read(path: Path) -> bytes:
    """Return a file's content up to one byte past the limit, which is enough to tell that it is too large."""
    try:
        with open(path, "rb", opener=_open_without_waiting) as file:
            return file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def is_binary(data: bytes) -> bool:
    """Return whether the data begins with NUL bytes that a wide encoding of text does not explain."""
    head = data[:_SNIFFED_BYTES]
    return 0 in head and not _is_wide_text(head)


def _is_wide_text(head: bytes) -> bool:
    """Return whether the bytes have the mark of UTF-16 or UTF-32, or look like UTF-16 without one.

    Latin text in UTF-16 has a NUL at nearly every even position and hardly any odd one, or the reverse.
    """
    if head.startswith(_WIDE_BYTE_ORDER_MARKS):
        return True
    fewer, more = sorted([head[0::2].count(0), head[1::2].count(0)])
    positions = len(head) / 2
    return more > positions / 2 and fewer < positions / 16


def _unreadable(path: Path, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or error
    return InputError(f"Cannot read {path}: {cause}.")


def _open_without_waiting(path: str, flags: int) -> int:
    """Return a file descriptor, without waiting for ever on a named pipe that nothing writes to."""
    if not hasattr(os, "O_NONBLOCK"):  # as on Windows
        return os.open(path, flags)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor
