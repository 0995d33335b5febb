"""The constants of an agent, and its crossover, as `tree`, `check retention` and `audit` show them."""

from collections.abc import Mapping

from thinkroom.agents.estimators.resampling import Estimate
from thinkroom.core.words import figure
from thinkroom.delegation.constants import Constant
from thinkroom.report.page import Table

_MEANINGS = {
    "keep": "a lone finding survives",
    "crowding": "loss as findings grow",
    "plateau": "findings before any crowding",
    "alignment": "a brief is understood",
    "cost_exponent": "bill against rounds",
    "result_size": "characters",
    "delegation_size": "characters out and back",
}
_SOURCES = {"paper": "the paper's", "measured": "measured", "given": "given"}


def estimate(constant: Constant | Estimate) -> str:
    if constant.value is None:
        return "none"
    ends = f" ({figure(constant.interval[0])} to {figure(constant.interval[1])})" if constant.interval else ""
    return figure(constant.value) + ends


def constants_table(constants: Mapping[str, Constant], title: str = "", detail: bool = False) -> Table:
    rows = [
        [
            f"{name.replace('_', ' ')} ({_MEANINGS[name]})",
            ": ".join(filter(None, (_SOURCES[constant.source], constant.basis))),
            estimate(constant),
        ]
        for name, constant in constants.items()
    ]
    return Table(["constant", "source", "value"], rows, title, text_columns=2, detail=detail)


def crossover_in_words(crossover: float | None, interval: tuple[float | None, float | None]) -> str:
    low, high = ("never" if end is None else figure(end) for end in interval)
    if crossover is None:
        doubt = f", though the constants' intervals allow it from {low} findings" * (interval[0] is not None)
        return f"At equal spend, two tiers never overtake one agent{doubt}."
    return f"At equal spend, two tiers overtake one agent at {figure(crossover)} findings ({low} to {high})."
