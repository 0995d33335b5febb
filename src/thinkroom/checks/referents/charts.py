"""The plots of `check referents`."""

from collections import Counter
from collections.abc import Iterator

from thinkroom.checks.referents.result import ReferentsResult
from thinkroom.core.shares import Share
from thinkroom.report.chart import Axis, Bars, Chart, Series


def charts(result: ReferentsResult) -> Iterator[Chart | Bars]:
    """Yield accuracy against cost, each model's reasoning by effort, and how the repeats of items came out."""
    judges = [judge for judge in result.models or [result] if judge.cases]
    yield from _accuracy_against_cost(judges, result.required)
    yield from _reasoning_by_effort(judges)
    yield from _items_by_accuracy([judge for judge in judges if judge.cells])


def _accuracy_against_cost(judges: list[ReferentsResult], required: float) -> Iterator[Chart]:
    """Yield the plot in dollars if all judges have a price, otherwise in tokens, and not at all without those."""
    is_priced = all(judge.usd for judge in judges)
    series = []
    for judge in judges:
        cost = judge.usd if is_priced else judge.tokens
        if cost:
            accuracy = Share(judge.balanced_accuracy or 0, judge.intervals["balanced_accuracy"])
            series.append(Series.of_shares(judge.model or "", {cost: accuracy}, "points"))
    if series:
        has_a_range = len({points.x[0] for points in series}) > 1  # a log axis cannot be drawn around one value
        yield Chart(
            "Accuracy against cost",
            "Each judge, with its confidence sequence. Agreeing with every grader scores 50%.",
            Axis("dollars a trial" if is_priced else "tokens a trial", "log" if has_a_range else "linear"),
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
            yield Bars("Reasoning by effort", f"As reported for {model}.", "mean reasoning tokens a trial", tokens)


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
        "A vote among repeats can mend only the items that are right more often than wrong.",
        Axis(f"right replies of {samples}", "count", {"half": samples / 2}),
        Axis("share of items", "share"),
        series,
    )
