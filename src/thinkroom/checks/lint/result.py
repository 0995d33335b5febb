"""What `lint` finds."""

from typing import Literal

from msgspec import Struct

from thinkroom.core.result import Result

Severity = Literal["error", "warning"]


class LintFinding(Struct, frozen=True):
    """A phrase whose referent can shift. Its line and column count characters of the file, from 1."""

    path: str
    line: int
    column: int
    expression: str
    severity: Severity
    """It is an error where a field's label competes for the phrase, and otherwise a warning."""
    message: str
    suggestion: str


class LintResult(Result, kw_only=True):
    """The phrases in some files of prompts whose referent can shift between stages."""

    files: int
    """How many files were read to the end."""
    findings: list[LintFinding]
