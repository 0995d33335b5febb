"""Accuracy and output along the lengths, for each range, type and operation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from thinkroom.checks.steps.judge import JudgedReply
from thinkroom.checks.steps.measures import measure
from thinkroom.core.shares import Share

_TRAITS = ("range", "type", "operation")

_MOST_LENGTHS_KEPT_APART = 10
"""The paper's grid has this many lengths."""

_POOLED_BANDS = 4
"""The most bands into which further lengths are pooled. An adaptive run tries many lengths, a few times each."""

Band = tuple[int, int]
"""The shortest and the longest length of a band."""


class BandAccuracy(Struct, frozen=True, kw_only=True):
    """The accuracy on the procedures whose length, or look-back, is from `low` to `high`."""

    low: int
    high: int
    mean: float
    """The mean length or look-back of these items."""
    items: int
    accuracy: Share
    no_answer: int
    """The replies that were cut off, failed or gave no answer. They count against the accuracy."""


class LengthBand(BandAccuracy, frozen=True, kw_only=True):
    """How the procedures of one range, type or operation did at one length, or in a band of neighbouring lengths."""

    cut_off: int
    output_tokens: float | None
    median_size_right: float | None
    median_size_wrong: float | None
    """These three are as in `ReplyMeasures`."""


def by_length_and_trait(replies: Sequence[JudgedReply]) -> dict[str, dict[str, list[LengthBand]]]:
    """Return the bands of each value of each trait, from short to long. A band without such items is left out."""
    bands = in_bands(replies)
    return {trait: _bands_by_value(trait, bands) for trait in _TRAITS}


def in_bands(replies: Sequence[JudgedReply]) -> dict[Band, list[JudgedReply]]:
    """Return the replies by length, from short to long. Many lengths are pooled in bands of about equal items."""
    items_by_length = Counter(reply.length for reply in replies)
    is_pooled = len(items_by_length) > _MOST_LENGTHS_KEPT_APART
    lengths_by_band = defaultdict(list)
    shorter_items = 0
    for length, items in sorted(items_by_length.items()):
        band = _POOLED_BANDS * shorter_items // len(replies) if is_pooled else length
        lengths_by_band[band].append(length)
        shorter_items += items
    return {
        (lengths[0], lengths[-1]): [reply for reply in replies if reply.length in lengths]
        for lengths in lengths_by_band.values()
    }


def count_without_answer(replies: Sequence[JudgedReply]) -> int:
    """Return how many replies are neither right nor wrong."""
    return sum(reply.outcome not in ("right", "wrong") for reply in replies)


def _bands_by_value(trait: str, bands: dict[Band, list[JudgedReply]]) -> dict[str, list[LengthBand]]:
    measured = defaultdict(list)
    for band, replies in bands.items():
        for value in {getattr(reply, trait) for reply in replies}:
            group = [reply for reply in replies if getattr(reply, trait) == value]
            measured[value].append(_measure_band(band, group))
    return dict(sorted(measured.items()))


def _measure_band(band: Band, replies: Sequence[JudgedReply]) -> LengthBand:
    measures = measure(replies)
    low, high = band
    return LengthBand(
        low=low,
        high=high,
        mean=fmean(reply.length for reply in replies),
        items=measures.items,
        accuracy=measures.shares["first_answer_accuracy"],
        no_answer=count_without_answer(replies),
        cut_off=sum(reply.outcome == "cut_off" for reply in replies),
        output_tokens=measures.output_tokens,
        median_size_right=measures.median_size_right,
        median_size_wrong=measures.median_size_wrong,
    )
