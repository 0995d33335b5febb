"""The plots of `check steps`."""

from collections.abc import Iterator

from thinkroom.checks.steps.measures import ReplyMeasures
from thinkroom.checks.steps.result import StepsResult
from thinkroom.core.shares import Share, share_of
from thinkroom.report.chart import Axis, Bars, Chart, Series

_MAX_POINTS = 10
"""The most points on one model's curve. An adaptive run tries many lengths a few times each, too few for a point."""


def charts(result: StepsResult) -> Iterator[Chart | Bars]:
    """Yield accuracy against length for all the models, and then each model's kinds of first fault."""
    measured = [model for model in result.models or [result] if model.overall]
    if not measured:
        return
    yield Chart(
        "Accuracy against length",
        "First answers, with 95% intervals. Where many lengths were tried, neighbours are pooled.",
        Axis("steps", "count", {"horizon": result.horizon} if result.horizon else {}),
        Axis("accuracy", "share", {"reliability": result.reliability}),
        [Series.of_shares(model.model or "", _accuracy_by_length(model.by["length"])) for model in measured],
    )
    for model in measured:
        if model.overall and model.overall.first_faults:
            yield Bars(
                "How it first goes wrong",
                f"The first bad step of each reply of {model.model}.",
                "replies",
                {kind.replace("_", " "): count for kind, count in model.overall.first_faults.items()},
            )


def _accuracy_by_length(by_length: dict[str, ReplyMeasures]) -> dict[float, Share]:
    """Return the accuracy in each pool of neighbouring lengths, by the mean length of the pool's items."""
    pool_count = min(_MAX_POINTS, len(by_length))
    pools: list[dict[int, ReplyMeasures]] = [{} for _ in range(pool_count)]
    for index, (length, measures) in enumerate(by_length.items()):
        pools[index * pool_count // len(by_length)][int(length)] = measures
    accuracy = {}
    for pool in pools:
        items = sum(measures.items for measures in pool.values())
        steps = sum(length * measures.items for length, measures in pool.items())
        right = sum(measures.items * measures.shares["first_answer_accuracy"].value for measures in pool.values())
        accuracy[steps / items] = share_of(round(right), items)
    return accuracy
