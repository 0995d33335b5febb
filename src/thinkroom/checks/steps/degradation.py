"""Relative degradation: the share of its accuracy on the easiest procedures that a model loses on harder ones."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from thinkroom.checks.steps.bands import Band, BandAccuracy, count_without_answer, in_bands
from thinkroom.checks.steps.judge import JudgedReply
from thinkroom.core.result import Interval
from thinkroom.core.shares import share_of
from thinkroom.evidence.rates import ratio_interval


class Degradation(BandAccuracy, frozen=True, kw_only=True):
    """A band's accuracy against that of the first in its list, which is the baseline."""

    loss: float | None
    """It is 1 - accuracy / baseline, so a gain is negative. It is None where nothing in the baseline was right."""
    loss_interval: Interval | None
    """A 95% interval, which allows for the noise in the baseline. The baseline itself has none."""


def degradation(replies: Sequence[JudgedReply]) -> dict[str, list[Degradation]]:
    """Return the losses by length and by look-back. A list is empty where there are no two groups to compare.

    Look-backs are compared within mixed operations. The single operations all have a look-back of 1, and would pass
    their own ease or difficulty off as its effect.
    """
    by_lookback: dict[Band, list[JudgedReply]] = {}
    for reply in sorted(replies, key=lambda reply: reply.lookback):
        if reply.operation == "mixed":
            by_lookback.setdefault((reply.lookback, reply.lookback), []).append(reply)
    return {"length": _losses("length", in_bands(replies)), "lookback": _losses("lookback", by_lookback)}


def _losses(trait: str, groups: Mapping[Band, Sequence[JudgedReply]]) -> list[Degradation]:
    if len(groups) < 2:
        return []
    baseline = next(iter(groups.values()))
    baseline_right = _count_right(baseline)
    losses = []
    for (low, high), replies in groups.items():
        right = _count_right(replies)
        loss = None
        loss_interval = None
        if baseline_right:
            loss = 1 - (right / len(replies)) / (baseline_right / len(baseline))
        if baseline_right and replies is not baseline:
            least_kept, most_kept = ratio_interval(right, len(replies), baseline_right, len(baseline))
            loss_interval = (1 - most_kept, 1 - least_kept)
        losses.append(
            Degradation(
                low=low,
                high=high,
                mean=fmean(getattr(reply, trait) for reply in replies),
                items=len(replies),
                accuracy=share_of(right, len(replies)),
                no_answer=count_without_answer(replies),
                loss=loss,
                loss_interval=loss_interval,
            )
        )
    return losses


def _count_right(replies: Sequence[JudgedReply]) -> int:
    return sum(reply.outcome == "right" for reply in replies)
