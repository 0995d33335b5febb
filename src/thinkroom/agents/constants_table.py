"""The constants of an agent, and its crossover, as `tree`, `check retention` and `audit` show them."""

from collections.abc import Mapping

from thinkroom.agents.estimators.bootstrap import Estimate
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
"""The few words that explain each constant beside its name."""
_SENTENCES = {
    "keep": "Keep is the chance that a lone finding survives a summary.",
    "crowding": "Crowding says how fast that chance falls as an agent is given more findings.",
    "plateau": "The plateau is how many findings an agent can take before crowding sets in.",
    "alignment": "Alignment is the chance that a subagent understands its brief.",
    "cost_exponent": "An agent's bill grows as its rounds to the power of the cost exponent.",
    "result_size": "The result size is the length of a tool result.",
    "delegation_size": "The delegation size is the length of a brief and its report together.",
}
"""The sentence that explains each constant on the HTML page."""
_SOURCES = {"paper": "the paper's", "measured": "measured", "given": "given"}
"""The words for each source of a constant."""


def value_with_interval(estimate: Constant | Estimate) -> str:
    """Return a value as a table shows it, such as `0.571 (0.527 to 0.615)`, or `none` if there is no value."""
    if estimate.value is None:
        return "none"
    if estimate.interval is None:
        return figure(estimate.value)
    low, high = estimate.interval
    return f"{figure(estimate.value)} ({figure(low)} to {figure(high)})"


def constants_table(constants: Mapping[str, Constant], title: str = "", detail: bool = False) -> Table:
    """Return a table of each constant's meaning, source and value."""
    rows = []
    for name, constant in constants.items():
        label = f"{name.replace('_', ' ')} ({_MEANINGS[name]})"
        source = _SOURCES[constant.source]
        if constant.basis:
            source += f": {constant.basis}"
        rows.append([label, source, value_with_interval(constant)])
    return Table(
        header=["constant", "source", "value"],
        rows=rows,
        title=title,
        text_columns=2,
        detail=detail,
        heading=title or "The constants behind these forecasts",
        remarks=[_SENTENCES[name] for name in constants],
    )


def crossover_in_words(
    crossover: float | None, interval: tuple[float | None, float | None], basis: str = "At equal spend"
) -> str:
    """Return a sentence on the size of task from which two tiers beat one agent. None stands for never."""
    low, high = ("never" if end is None else _size(end) for end in interval)
    if crossover is not None:
        return f"{basis}, two tiers overtake one agent at {_size(crossover)} findings ({low} to {high})."
    never = f"{basis}, two tiers never overtake one agent"
    if interval[0] is None:
        return f"{never}."
    return f"{never}, though the constants' intervals allow it from {low} findings."


def _size(findings: float) -> str:
    return figure(findings) if findings < 1e9 else "over a billion"
