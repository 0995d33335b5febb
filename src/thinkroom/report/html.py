"""A result as one self-contained HTML page, or as a part of a notebook's."""

from importlib.resources import files

from jinja2 import Environment
from markupsafe import Markup

from thinkroom.core.result import Result
from thinkroom.core.version import VERSION
from thinkroom.core.words import printable
from thinkroom.report import charts_of, page_of
from thinkroom.report.plots import svg


def html(result: Result, whole: bool = True) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, finalize=_printable)
    template = environment.from_string(files("thinkroom.report").joinpath("page.html").read_text("utf-8"))
    stopped = getattr(result, "stopped", None)
    return template.render(
        whole=whole,
        version=VERSION,
        page=page_of(result),
        warnings=[f"{stopped} This result is partial."] * bool(stopped) + result.warnings,
        plots=[(chart, Markup(svg(chart))) for chart in charts_of(result)],  # Matplotlib escapes its own text
    )


def _printable(value: object) -> object:
    return printable(value) if type(value) is str else value
