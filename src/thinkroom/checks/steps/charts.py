"""The plots of `check steps`."""

from collections.abc import Iterator
from itertools import groupby

from thinkroom.checks.steps.command import StepsResult
from thinkroom.core.shares import Share, share_of
from thinkroom.report.chart import Axis, Bars, Chart, Series

_POINTS = 10


def charts(result: StepsResult) -> Iterator[Chart | Bars]:
    done = [one for one in result.models or [result] if one.overall]
    if done:
        yield Chart(
            "Accuracy against length",
            "First answers, with 95% intervals. Where many lengths were tried, neighbours are pooled.",
            Axis("steps", "count", {"horizon": result.horizon} if result.horizon else {}),
            Axis("accuracy", "share", {"reliability": result.reliability}),
            [Series.of_shares(one.model or "", _by_length(one)) for one in done],
        )
    for one in done:
        if one.overall and one.overall.first_faults:
            faults: dict[str, float] = {kind.replace("_", " "): n for kind, n in one.overall.first_faults.items()}
            yield Bars(
                "How it first goes wrong", f"The first bad step of each reply of {one.model}.", "replies", faults
            )


def _by_length(one: StepsResult) -> dict[float, Share]:
    rows = [(int(length), m.items, m.shares["first_answer_accuracy"].value) for length, m in one.by["length"].items()]
    pooled = {}
    for _, group in groupby(enumerate(rows), lambda pair: pair[0] * min(_POINTS, len(rows)) // len(rows)):
        own = [row for _, row in group]
        count = sum(items for _, items, _ in own)
        length = sum(length * items for length, items, _ in own) / count
        pooled[length] = share_of(round(sum(items * share for _, items, share in own)), count)
    return pooled
