"""Find the expressions in prompts whose referent can shift between stages."""

import os
from collections.abc import Iterable
from pathlib import Path

from thinkroom.checks.lint import files, limits, rules
from thinkroom.checks.lint.options import LintOptions
from thinkroom.checks.lint.rules import Finding
from thinkroom.checks.lint.source import Source
from thinkroom.core.errors import InputError
from thinkroom.core.result import Result
from thinkroom.questions.text import decode

File = str | os.PathLike[str]


class LintResult(Result, kw_only=True):
    files: int
    """The files that were read to the end."""
    findings: list[Finding]


def lint(options: LintOptions) -> LintResult:
    paths = options.paths
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise InputError("Name a file or a folder of prompts.")
    warnings: list[str] = []
    findings: list[Finding] = []
    count = 0
    for path, named in _targets(map(Path, given), warnings):
        try:
            data = files.read(path)
            if named or not files.is_binary(data):
                findings += rules.findings(_source(_encodable(str(path)), data))
                count += 1
        except InputError as error:
            if named:
                raise
            warnings.append(f"{error} The file was skipped.")
    if not count:
        warnings.append("No file of prompts was read. Name a file to read it whatever its suffix.")
    return LintResult(files=count, findings=findings, warnings=[_encodable(warning) for warning in warnings])


def _targets(paths: Iterable[Path], warnings: list[str]) -> Iterable[tuple[Path, bool]]:
    """Each file once, and whether it was named rather than found in a folder."""
    targets: dict[str, tuple[Path, bool]] = {}
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - this one never raises
            for found in files.walk(path, warnings.append):
                targets.setdefault(str(found.absolute()), (found, False))
        else:
            targets[str(path.absolute())] = path, True
    return targets.values()


def _source(name: str, data: bytes) -> Source:
    if files.is_binary(data):
        line = data.count(b"\n", 0, data.index(0)) + 1
        raise InputError(f"{name}, line {line}: a NUL byte marks binary data, and prompts are text.")
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{name} is over the limit of {limits.FILE_BYTES // 2**20} MiB, so split it.")
    return Source(name, decode(name, data))


def _encodable(text: str) -> str:
    """A file's name need not be valid Unicode, and JSON must be."""
    return text.encode(errors="backslashreplace").decode()
