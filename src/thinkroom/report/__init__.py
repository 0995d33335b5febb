"""Results as pages, for the terminal and for HTML.

This package knows no feature. A feature keeps `page.py`, and `charts.py` if it has plots, in the folder that defines
its result. They are found there, and are imported only when such a result is shown.
"""

from importlib import import_module
from importlib.util import find_spec

from thinkroom.core.result import Result
from thinkroom.report.chart import Bars, Chart
from thinkroom.report.names import with_short_names
from thinkroom.report.page import Page
from thinkroom.report.worth import says_something


def page_of(result: Result) -> Page:
    """Return what the result has to say, from the function `page` in its feature's `page.py`."""
    page: Page = import_module(f"{_feature_of(result)}.page").page(result)
    return with_short_names(page)


def charts_of(result: Result) -> list[Chart | Bars]:
    """Return the result's plots that say something, from the function `charts` in its feature's `charts.py`."""
    module = f"{_feature_of(result)}.charts"
    if find_spec(module) is None:
        return []
    charts = import_module(module).charts(result)
    return with_short_names([chart for chart in charts if says_something(chart)])


def _feature_of(result: Result) -> str:
    """Return the package that defines the result's class, passing over any subclass of the user's own."""
    modules = [base.__module__ for base in type(result).__mro__]
    ours = [module for module in modules if module.startswith("thinkroom.")]
    return ours[0].rpartition(".")[0]
