"""Results as pages, for the terminal and for HTML. Each module loads only for its own kind of result."""

from importlib import import_module
from importlib.util import find_spec

from thinkroom.core.plan import PlanData
from thinkroom.core.result import Result
from thinkroom.report.charts import Bars, Chart
from thinkroom.report.names import shortened
from thinkroom.report.page import Page


def page_of(result: Result) -> Page:
    page: Page = getattr(import_module(f"{__name__}.{_kind(result)}"), f"{_kind(result)}_page")(result)
    return shortened(page)


def charts_of(result: Result) -> list[Chart | Bars]:
    name = f"{__name__}.charts.{_kind(result)}"
    return shortened(list(import_module(name).charts(result))) if find_spec(name) else []


def _kind(result: Result) -> str:
    """`RunResult` is shown by `run`, and so on."""
    return "plan" if isinstance(result, PlanData) else type(result).__name__.removesuffix("Result").lower()
