"""A result as one self-contained HTML page, or as a part of a notebook's."""

import re
from collections.abc import Iterator, Sequence

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from thinkroom.core.result import Result
from thinkroom.core.version import VERSION
from thinkroom.core.words import printable
from thinkroom.report import charts_of, page_of
from thinkroom.report.abbreviations import abbreviations_among, short_forms, with_short_forms
from thinkroom.report.chart import Bars, Chart
from thinkroom.report.glossary import words_used
from thinkroom.report.page import Page, failure_heading, failure_rows
from thinkroom.report.plots import svg
from thinkroom.report.table_layout import LONG_TEXT, width_class

_SENTENCE_END = re.compile(r"(?<=\.)(?= [A-Z])")
_FLAG = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*")


def html(result: Result, whole: bool = True) -> str:
    """Return the result's page with its plots: a whole document, or else an element to put in another."""
    page = page_of(result)
    forms = short_forms(page.names)
    page = with_short_forms(page, forms)
    charts = with_short_forms(charts_of(result), forms)
    failures = [(with_short_forms(failure_heading(each), forms), failure_rows(each)) for each in page.failures]
    template = _environment().get_template("page.html")
    return template.render(
        whole=whole,
        version=VERSION,
        page=page,
        headline=_SENTENCE_END.split(page.decision, maxsplit=1),
        warnings=with_short_forms(_warnings(result), forms),
        plots=[(chart, Markup(svg(chart))) for chart in charts],  # Matplotlib escapes its own text
        tables=[table for table in page.tables if table.rows],
        failures=failures,
        how_read=getattr(result, "how_read", ()),
        words=words_used(page.glossary, _own_texts(page, charts)),
        whole_names={form: name for name, form in abbreviations_among(forms).items()},
    )


def _environment() -> Environment:
    loader = PackageLoader("thinkroom", "report")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, finalize=_escape_control_characters)
    environment.filters["with_flags"] = _with_flags
    environment.globals.update(width_class=width_class, long_text=LONG_TEXT)
    return environment


def _warnings(result: Result) -> list[str]:
    """Return the result's warnings, led by the reason why it stopped early if it did."""
    stopped = getattr(result, "stopped", None)
    if stopped:
        return [f"{stopped} This result is partial.", *result.warnings]
    return result.warnings


def _own_texts(page: Page, charts: Sequence[Chart | Bars]) -> Iterator[str]:
    """Return the sentences and headings in which a reader may meet one of our words."""
    yield from (page.decision, *page.lines, *page.notes, *page.method)
    for table in page.tables:
        if table.rows:
            yield from (table.heading, table.caption, *table.header)
    for chart in charts:
        yield from (chart.title, chart.caption)
        if isinstance(chart, Chart):
            yield from (series.label for series in chart.series if series.x)


def _with_flags(text: str) -> Markup:
    """Return the text escaped, with each flag set as code so that no line ends after its dashes."""
    escaped = str(escape(printable(text)))
    return Markup(_FLAG.sub(r"<code>\g<0></code>", escaped))


def _escape_control_characters(value: object) -> object:
    """Make plain strings printable. `Markup` is a subclass of `str` that must pass untouched, hence the exact type."""
    return printable(value) if type(value) is str else value
