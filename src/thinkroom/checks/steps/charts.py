"""The plots of `check steps`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from thinkroom.checks.steps.bands import LengthBand
from thinkroom.checks.steps.measures import ReplyMeasures
from thinkroom.checks.steps.result import StepsResult
from thinkroom.core.shares import Share, share_of
from thinkroom.report.chart import Axis, Bars, Chart, Series

_MAX_POINTS = 10
"""The most points on one model's curve. An adaptive run tries many lengths a few times each, too few for a point."""

_FEWEST_ITEMS_OF_A_POINT = 4
"""With fewer, one lucky answer makes a peak."""

_EARLY = 0.5
"""An answer is early if it begins within this share of its reply."""
_OFTEN_EARLY = 0.1
"""The positions of answers are drawn only if at least this share of them is early."""
_LONGER_OUTPUT = 1.25
"""Output is drawn by a trait only if one of its values takes this many times the tokens of another, for each step."""

_TRAIT_NAMES = {"range": "range of the inputs", "type": "type of number", "operation": "operation"}
_STEPS = Axis("steps in the procedure", "count")


def charts(result: StepsResult) -> Iterator[Chart | Bars]:
    """Yield accuracy against length and the kinds of first fault, and each further plot that shows an effect.

    The plots by range, type and operation are drawn for a single model only. The tables have all the figures.
    """
    measured = [model for model in result.models or [result] if model.overall]
    if not measured:
        return
    yield _accuracy_against_length(measured, result)
    yield from _relative_loss(measured, "length", _STEPS, "on the shortest procedures")
    lookback = Axis("how many steps back a step may reach", "count")
    yield from _relative_loss(measured, "lookback", lookback, "at the shortest look-back, in mixed operations,")
    yield from _answer_positions(measured)
    for trait, groups in result.by_length_and.items():
        yield from _along_the_lengths(_TRAIT_NAMES[trait], groups)
    for model in measured:
        if model.overall and model.overall.first_faults:
            yield Bars(
                "How it first goes wrong",
                f"Each reply of {model.model} that has a bad step is counted once, under the first such step.",
                "replies",
                {kind.replace("_", " "): count for kind, count in model.overall.first_faults.items()},
            )


def _accuracy_against_length(models: list[StepsResult], result: StepsResult) -> Chart:
    caption = "This is how often the first answer was right. The bars are 95% intervals."
    if any(len(model.by["length"]) > _MAX_POINTS for model in models):
        caption += " Neighbouring lengths are pooled."
    if result.horizon:
        caption += " The horizon is the longest procedure that is finished as often as required."
    return Chart(
        "Accuracy against length",
        caption,
        replace(_STEPS, rules={"horizon": result.horizon} if result.horizon else {}),
        Axis("accuracy", "share", {"required": result.reliability}),
        [Series.of_shares(model.model or "", _accuracy_by_length(model.by["length"])) for model in models],
    )


def _relative_loss(models: list[StepsResult], trait: str, axis: Axis, baseline: str) -> Iterator[Chart]:
    """Yield the share of its accuracy that each model loses, if the interval on any loss leaves out zero."""
    series = []
    for model in models:
        groups = [group for group in model.degradation[trait] if group.loss is not None]
        losses = [100 * (group.loss or 0) for group in groups]
        intervals = [(100 * low, 100 * high) for low, high in (group.loss_interval or (0, 0) for group in groups)]
        series.append(Series(model.model or "", [group.mean for group in groups], losses, intervals=intervals))
    if any(low > 0 or high < 0 for each in series for low, high in each.intervals):
        caption = f"This is how much of the accuracy {baseline} is lost. The bars are 95% intervals."
        yield Chart(f"Relative loss by {trait}", caption, axis, Axis("accuracy lost, in %"), series)


def _answer_positions(models: list[StepsResult]) -> Iterator[Chart]:
    series = []
    is_often_early = False
    for model in models:
        answers = sum(part.replies for part in model.by_position)
        if answers:
            middles = [(part.start + part.end) / 2 for part in model.by_position]
            series.append(Series(model.model or "", middles, [part.replies / answers for part in model.by_position]))
            early = sum(part.replies for part in model.by_position if part.end <= _EARLY)
            is_often_early |= early >= _OFTEN_EARLY * answers
    if is_often_early:
        yield Chart(
            "Where the first answer comes",
            "Each reply is divided into tenths. An answer on the left came before the working, or the model went on "
            "writing after it.",
            Axis("position in the reply", "share"),
            Axis("share of answers", "share"),
            series,
        )


def _along_the_lengths(trait: str, groups: dict[str, list[LengthBand]]) -> Iterator[Chart]:
    """Yield accuracy and output against length, with a line for each value of a trait, where those lines differ."""
    accuracy = []
    output = []
    drawn = []
    for value, all_bands in groups.items():
        bands = [band for band in all_bands if band.items >= _FEWEST_ITEMS_OF_A_POINT]
        drawn += bands
        accuracy.append(Series.of_shares(value, {band.mean: band.accuracy for band in bands}))
        tokens = {band.mean: band.output_tokens for band in bands if band.output_tokens is not None}
        output.append(Series(value, list(tokens), list(tokens.values())))
    if all(len(series.x) < 2 for series in accuracy):  # one length makes no line
        return

    rivals = [(one, other) for one, other in permutations(drawn, 2) if one.low == other.low]
    if any(one.accuracy.interval[0] > other.accuracy.interval[1] for one, other in rivals):
        caption = f"The accuracy differs with the {trait}. The bars are 95% intervals."
        yield Chart(f"Accuracy by length and {trait}", caption, _STEPS, Axis("accuracy", "share"), accuracy)
    if any(_writes_far_more(one, other) for one, other in rivals):
        caption = "This is the mean length of a reply. One that was cut off counts at its cap."
        yield Chart(f"Output by length and {trait}", caption, _STEPS, Axis("output tokens"), output)


def _writes_far_more(one: LengthBand, other: LengthBand) -> bool:
    if one.output_tokens is None or other.output_tokens is None:
        return False
    return one.output_tokens / one.mean > _LONGER_OUTPUT * other.output_tokens / other.mean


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
