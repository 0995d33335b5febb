"""A result as one self-contained HTML page, or as a part of a notebook's."""

from importlib.resources import files

from jinja2 import Environment
from markupsafe import Markup

from thinkroom.core.result import Result
from thinkroom.core.version import VERSION
from thinkroom.core.words import printable
from thinkroom.report import charts_of, page_of
from thinkroom.report.page import failure_heading, failure_rows
from thinkroom.report.plots import svg


def html(result: Result, whole: bool = True) -> str:
    """Return the result's page with its plots: a whole document, or else an element to put in another."""
    environment = Environment(autoescape=True, trim_blocks=True, finalize=_escape_control_characters)
    source = files("thinkroom.report").joinpath("page.html").read_text("utf-8")
    page = page_of(result)
    return environment.from_string(source).render(
        whole=whole,
        version=VERSION,
        page=page,
        failures=[(failure_heading(example), failure_rows(example)) for example in page.failures],
        warnings=_warnings(result),
        plots=[(chart, Markup(svg(chart))) for chart in charts_of(result)],  # Matplotlib escapes its own text
    )


def _warnings(result: Result) -> list[str]:
    """Return the result's warnings, led by the reason why it stopped early if it did."""
    stopped = getattr(result, "stopped", None)
    if stopped:
        return [f"{stopped} This result is partial.", *result.warnings]
    return result.warnings


def _escape_control_characters(value: object) -> object:
    """Make plain strings printable. `Markup` is a subclass of `str` that must pass untouched, hence the exact type."""
    return printable(value) if type(value) is str else value
