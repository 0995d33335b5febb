"""The plots of `check referents`."""

from collections import Counter
from collections.abc import Iterator

from thinkroom.checks.referents.result import ReferentsResult
from thinkroom.core.shares import Share
from thinkroom.core.words import times
from thinkroom.report.chart import Axis, Bars, Chart, Series
from thinkroom.report.costs import cost_axis, plotted_cost


def charts(result: ReferentsResult) -> Iterator[Chart | Bars]:
    """Yield accuracy against cost, each model's reasoning by effort, and how the repeats of items came out."""
    judges = [judge for judge in result.models or [result] if judge.cases]
    yield from _accuracy_against_cost(judges, result.required)
    yield from _reasoning_by_effort(judges)
    yield from _items_by_accuracy([judge for judge in judges if judge.cells])


def _accuracy_against_cost(judges: list[ReferentsResult], required: float) -> Iterator[Chart]:
    """Yield the plot in dollars if all judges have a price, otherwise in tokens, and not at all without those."""
    is_priced = all(judge.usd is not None for judge in judges) and any(judge.usd for judge in judges)
    unit = "usd" if is_priced else "tokens"
    series = []
    costs = []
    for judge in judges:
        cost = judge.usd if is_priced else judge.tokens
        if cost is not None:
            accuracy = Share(judge.balanced_accuracy or 0, judge.intervals["balanced_accuracy"])
            series.append(Series.of_shares(judge.model or "", {plotted_cost(cost, unit): accuracy}, "points"))
            costs.append(cost)
    yield Chart(
        "Accuracy against cost",
        "Each marker is a judge, and its bar is the range in which its true accuracy is likely to lie. A judge that "
        "agrees with every objection scores 50%, which is no better than chance.",
        cost_axis(unit, costs, of="verdict"),
        Axis("balanced accuracy", "share", {"required": required, "chance": 0.5}),
        series,
    )


def _reasoning_by_effort(judges: list[ReferentsResult]) -> Iterator[Bars]:
    """Yield a plot for each model whose reasoning tokens are known at two or more levels of effort."""
    tokens_by_model: dict[str, dict[str, float]] = {}
    for judge in judges:
        if judge.model and judge.effort and judge.reasoning_tokens is not None:
            model = judge.model.replace(f",effort={judge.effort}", "")
            tokens_by_model.setdefault(model, {})[judge.effort] = round(judge.reasoning_tokens)
    for model, tokens in tokens_by_model.items():
        if len(tokens) > 1:
            caption = f"This is how much {model} reasons at each level of effort, by its provider's own count."
            yield Bars("Reasoning by effort", caption, "reasoning tokens per verdict", tokens)


def _items_by_accuracy(judges: list[ReferentsResult]) -> Iterator[Chart]:
    """Yield how many items had each number of right replies, which tells steady errors from chance ones."""
    if not judges:
        return
    samples = judges[0].samples
    series = []
    for judge in judges:
        items_by_right = Counter(cell.right for cell in judge.cells)
        shares = [items_by_right[right] / len(judge.cells) for right in range(samples + 1)]
        series.append(Series(judge.model or "", range(samples + 1), shares))
    yield Chart(
        "Repeats of each item",
        f"Each item was asked {times(samples)}. A vote among those replies would get an item right only if it lies to "
        "the right of the dotted line.",
        Axis(f"right replies out of {samples}", "count", {"half": samples / 2}),
        Axis("share of items", "share"),
        series,
    )
