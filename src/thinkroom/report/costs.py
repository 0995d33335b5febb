"""How plots show cost: in dollars per 1,000 where prices are known, and otherwise in tokens or calls for one."""

from collections.abc import Sequence

from thinkroom.report.chart import Axis

_PRICED_TOGETHER = 1000
"""One question's dollars are too few to read, so they are given for this many, as in the headline."""
_WIDE_RANGE = 4
"""Costs that span more than this factor get a logarithmic axis."""


def plotted_cost(cost: float, unit: str) -> float:
    """Return where the mean cost of one question lies on a cost axis. The unit is `usd`, `tokens` or `calls`."""
    return _PRICED_TOGETHER * cost if unit == "usd" else cost


def cost_axis(unit: str, costs: Sequence[float], budget: float | None = None, of: str = "question") -> Axis:
    """Return the axis for these mean costs of one question, or of whatever `of` names."""
    label = f"cost per {_PRICED_TOGETHER:,} {of}s" if unit == "usd" else f"{unit} per {of}"
    rules = {"budget": plotted_cost(budget, unit)} if budget else {}
    cheapest = min(costs, default=0)
    is_wide = cheapest > 0 and max(costs) > _WIDE_RANGE * cheapest  # a free model has no place on a log axis
    if is_wide:
        return Axis(f"{label} (log scale)", "log", rules, in_dollars=unit == "usd")
    return Axis(label, "from zero", rules, in_dollars=unit == "usd")
