"""Scores of a judge on cases that each come in three conditions, with the case as the unit."""

import math
from collections.abc import Iterable
from statistics import fmean

from thinkroom.core.shares import Share
from thinkroom.evidence.difference import Difference


def balanced(correct_draft: float, transparent: float, opaque: float) -> float:
    return (correct_draft + (transparent + opaque) / 2) / 2


def mean_score(scores: Iterable[float], alpha: float = 0.05) -> Share:
    """The mean of scores from 0 to 1, with a confidence sequence."""
    listed = list(scores)
    low, high = _centred(listed).interval(alpha)
    return Share(fmean(listed), ((low + 1) / 2, (high + 1) / 2))


def reaches(scores: Iterable[float], required: float, alpha: float) -> bool | None:
    """Whether the mean is proven to be above `required`, or proven to be below it; None while it is neither."""
    centred = _centred(scores)
    proven = [side for side in (1, -1) if centred.log_evidence(side, side * (2 * required - 1)) >= math.log(2 / alpha)]
    return proven[0] > 0 if proven else None


def _centred(scores: Iterable[float]) -> Difference:
    centred = Difference()
    for score in scores:
        centred.add(2 * score - 1)
    return centred
