"""The page of a lint."""

from thinkroom.checks.lint.command import LintResult
from thinkroom.core.words import counted, printable
from thinkroom.report.page import Page


def page(result: LintResult) -> Page:
    lines = [f"{f.path}:{f.line}:{f.column}: {f.severity}: {f.message} {f.suggestion}" for f in result.findings]
    errors, files = sum(f.severity == "error" for f in result.findings), counted(result.files, "file")
    if lines:
        found = f"{counted(errors, 'error')} and {counted(len(lines) - errors, 'warning')}"
        decision = f'Found {found} in {files}. To keep a line as it is, add "thinkroom: ignore" to it.'
    else:
        decision = f"Found nothing to pin in {files}."
    return Page("Lint", decision, [printable(line).replace("\n", r"\n") for line in lines])
