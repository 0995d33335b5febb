"""The plots of `check steps`."""

from collections.abc import Iterator

from thinkroom.checks.steps.bands import LengthBand
from thinkroom.checks.steps.measures import ReplyMeasures
from thinkroom.checks.steps.result import StepsResult
from thinkroom.core.shares import Share, share_of
from thinkroom.report.chart import Axis, Bars, Chart, Series

_MAX_POINTS = 10
"""The most points on one model's curve. An adaptive run tries many lengths a few times each, too few for a point."""

_FEWEST_ITEMS_OF_A_POINT = 4
"""With fewer, one lucky answer makes a peak."""


def charts(result: StepsResult) -> Iterator[Chart | Bars]:
    """Yield accuracy, its loss and the answer's position for all the models, and each one's kinds of first fault.

    The plots by range, type and operation are drawn for a single model only. For several, the tables have them.
    """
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
    yield from _relative_loss(measured, "length", "steps", "Against the shortest procedures")
    yield from _relative_loss(measured, "lookback", "look-back", "In mixed operations, against the shortest look-back")
    yield from _answer_positions(measured)
    for trait, groups in result.by_length_and.items():
        yield from _along_the_lengths(trait, groups)
    for model in measured:
        if model.overall and model.overall.first_faults:
            yield Bars(
                "How it first goes wrong",
                f"The first bad step of each reply of {model.model}.",
                "replies",
                {kind.replace("_", " "): count for kind, count in model.overall.first_faults.items()},
            )


def _relative_loss(models: list[StepsResult], trait: str, axis: str, against: str) -> Iterator[Chart]:
    """Yield the share of its accuracy that each model loses, unless no model had any to lose."""
    series = []
    for model in models:
        groups = [group for group in model.degradation[trait] if group.loss is not None]
        if groups:
            losses = [100 * (group.loss or 0) for group in groups]
            intervals = [(100 * low, 100 * high) for low, high in (group.loss_interval or (0, 0) for group in groups)]
            series.append(Series(model.model or "", [group.mean for group in groups], losses, intervals=intervals))
    if series:
        caption = f"{against}, with 95% intervals. Below zero is a gain."
        yield Chart(f"Relative loss by {trait}", caption, Axis(axis, "count"), Axis("accuracy lost, in %"), series)


def _answer_positions(models: list[StepsResult]) -> Iterator[Chart]:
    series = []
    for model in models:
        answers = sum(part.replies for part in model.by_position)
        if answers:
            middles = [(part.start + part.end) / 2 for part in model.by_position]
            series.append(Series(model.model or "", middles, [part.replies / answers for part in model.by_position]))
    if series:
        yield Chart(
            "Where the first answer comes",
            "By tenths of the reply. An early answer comes before the working, or the model goes on after it.",
            Axis("position in the reply", "share"),
            Axis("share of answers", "share"),
            series,
        )


def _along_the_lengths(trait: str, groups: dict[str, list[LengthBand]]) -> Iterator[Chart]:
    """Yield accuracy and output against length, with a line for each value of a trait. One length makes no line."""
    accuracy = []
    output = []
    for value, all_bands in groups.items():
        bands = [band for band in all_bands if band.items >= _FEWEST_ITEMS_OF_A_POINT]
        accuracy.append(Series.of_shares(value, {band.mean: band.accuracy for band in bands}))
        tokens = {band.mean: band.output_tokens for band in bands if band.output_tokens is not None}
        if tokens:
            output.append(Series(value, list(tokens), list(tokens.values())))
    if all(len(series.x) < 2 for series in accuracy):
        return
    caption = f"With 95% intervals. Points of under {_FEWEST_ITEMS_OF_A_POINT} items are only in the table."
    steps = Axis("steps", "count")
    yield Chart(f"Accuracy by length and {trait}", caption, steps, Axis("accuracy", "share"), accuracy)
    if output:
        caption = "The mean length of a reply. One that was cut off counts at its cap."
        yield Chart(f"Output by length and {trait}", caption, steps, Axis("output tokens"), output)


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
