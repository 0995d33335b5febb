"""The page of `lint`."""

from thinkroom.checks.lint.result import LintFinding, LintResult
from thinkroom.core.words import counted, printable
from thinkroom.report.page import Page


def page(result: LintResult) -> Page:
    """Return a line for each finding, and a count of them all."""
    return Page("Lint", _summary(result), [_line(finding) for finding in result.findings])


def _summary(result: LintResult) -> str:
    files = counted(result.files, "file")
    if not result.findings:
        return f"Found nothing to pin in {files}."
    severities = [finding.severity for finding in result.findings]
    errors = counted(severities.count("error"), "error")
    warnings = counted(severities.count("warning"), "warning")
    return f'Found {errors} and {warnings} in {files}. To keep a line as it is, add "thinkroom: ignore" to it.'


def _line(finding: LintFinding) -> str:
    """Return a finding in the form that editors parse. It is one line even if the file's name holds a line end."""
    place = f"{finding.path}:{finding.line}:{finding.column}"
    line = f"{place}: {finding.severity}: {finding.message} {finding.suggestion}"
    return printable(line).replace("\n", r"\n")
