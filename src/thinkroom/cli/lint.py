"""thinkroom lint"""

import sys
from typing import Annotated

from typer import Argument, Option

import thinkroom
from thinkroom.cli.output import Output, say


def command(
    paths: Annotated[list[str], Argument(metavar="PATH", help="Prompts, or folders of them.", show_default=False)],
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find words in prompts whose meaning can shift between stages."""
    from thinkroom.checks.lint.page import page as lint_page

    result = thinkroom.lint(paths)
    if json:
        Output(as_json=True).finish(result)
    else:  # editors and hooks parse these lines, so they are never wrapped
        for warning in result.warnings:
            say(f"Warning: {warning}")
        page, encoding = lint_page(result), sys.stdout.encoding or "utf-8"
        print("\n".join([*page.lines, page.decision]).encode(encoding, "backslashreplace").decode(encoding))
    if result.findings:
        raise SystemExit(1)
