"""Results in a notebook, which looks up `_repr_html_` and `_repr_pretty_` on whatever it is given."""

from typing import Any

from thinkroom.core.result import Result
from thinkroom.core.words import printable
from thinkroom.report import page_of


def show_results_in_notebooks() -> None:
    """Give every result the two methods. They are set from here because the results' own layer knows no pages."""
    setattr(Result, "_repr_html_", _as_html)  # noqa: B010
    setattr(Result, "_repr_pretty_", _as_text)  # noqa: B010


def _as_html(result: Result) -> str:
    from thinkroom.report.html import html  # it loads Matplotlib

    return html(result, whole=False)


def _as_text(result: Result, printer: Any, _cycle: bool) -> None:
    printer.text(printable(page_of(result).decision))
