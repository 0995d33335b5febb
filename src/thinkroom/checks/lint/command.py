"""`lint`: find the expressions in prompts whose referent can shift between stages."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from thinkroom.checks.lint import files, limits
from thinkroom.checks.lint.options import LintOptions
from thinkroom.checks.lint.result import LintFinding, LintResult
from thinkroom.checks.lint.rules import lint_source
from thinkroom.checks.lint.source import SourceFile
from thinkroom.core.errors import InputError
from thinkroom.questions.text import decode


class _FileToLint(NamedTuple):
    path: Path
    is_named: bool
    """Whether the user named it. A file that was only found in a folder is skipped if it cannot be read."""


def lint(options: LintOptions) -> LintResult:
    """Return the findings in the files that are named, and in the files of prompts under the folders."""
    paths = [options.paths] if isinstance(options.paths, str | os.PathLike) else list(options.paths)
    if not paths or "" in paths:
        raise InputError("Name a file or a folder of prompts.")
    warnings: list[str] = []
    findings: list[LintFinding] = []
    files_read = 0
    for path, is_named in _files_to_lint(map(Path, paths), warnings.append):
        try:
            data = files.read(path)
            is_program = files.is_binary(data) or (files.is_script(data) and not path.suffix)
            if is_named or not is_program:
                findings += lint_source(_decode_source(path, data))
                files_read += 1
        except InputError as error:
            if is_named:
                raise
            warnings.append(f"{error} The file was skipped.")
    if not files_read:
        warnings.append("No file of prompts was read. Name a file to read it whatever its suffix.")
    return LintResult(files=files_read, findings=findings, warnings=[_encodable(warning) for warning in warnings])


def _files_to_lint(paths: Iterable[Path], warn: Callable[[str], None]) -> list[_FileToLint]:
    """Return each file once. One that is both named and found in a folder counts as named."""
    by_absolute_path: dict[str, _FileToLint] = {}
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir may raise
            for found in files.walk(path, warn):
                by_absolute_path.setdefault(str(found.absolute()), _FileToLint(found, is_named=False))
        else:
            by_absolute_path[str(path.absolute())] = _FileToLint(path, is_named=True)
    return list(by_absolute_path.values())


def _decode_source(path: Path, data: bytes) -> SourceFile:
    """Return a file's bytes as text, or raise an `InputError` if they are binary or too many."""
    name = _encodable(str(path))
    if files.is_binary(data):
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise InputError(f"{name}, line {line}: a NUL byte marks binary data, and prompts are text.")
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{name} is over the limit of {limits.FILE_BYTES // limits.MEBIBYTE} MiB, so split it.")
    return SourceFile(name, decode(name, data))


def _encodable(text: str) -> str:
    """Return the text with any lone surrogate escaped. A file's name need not be valid Unicode, but JSON must be."""
    return text.encode(errors="backslashreplace").decode()
