"""A judge's scores on cases that each come in three conditions.

The case is the unit of evidence, since a judge's verdicts on the three conditions of one case are not independent.
"""

from collections.abc import Iterable
from statistics import fmean

from thinkroom.core.shares import Share
from thinkroom.evidence.difference import Difference
from thinkroom.evidence.e_values import two_sided_log_threshold


def balanced(correct_draft: float, transparent: float, opaque: float) -> float:
    """Return a case's balanced accuracy, in which the correct draft weighs as much as the other two conditions."""
    return (correct_draft + (transparent + opaque) / 2) / 2


def mean_score(scores: Iterable[float], alpha: float = 0.05) -> Share:
    """Return the mean of scores from 0 to 1, with a confidence sequence."""
    scores = list(scores)
    low, high = _as_differences(scores).interval(alpha)
    return Share(fmean(scores), (_to_score(low), _to_score(high)))


def reaches(scores: Iterable[float], required: float, alpha: float) -> bool | None:
    """Return True if the mean score is proven above `required`, False if proven below it, and otherwise None."""
    differences = _as_differences(scores)
    bound = _to_difference(required)
    threshold = two_sided_log_threshold(alpha)
    is_above = differences.log_evidence(1, bound) >= threshold
    is_below = differences.log_evidence(-1, -bound) >= threshold
    if is_above:
        return True
    if is_below:
        return False
    return None


def _as_differences(scores: Iterable[float]) -> Difference:
    differences = Difference()
    for score in scores:
        differences.add(_to_difference(score))
    return differences


def _to_difference(score: float) -> float:
    """Stretch a score from 0 to 1 over the range from -1 to 1, which `Difference` works on."""
    return 2 * score - 1


def _to_score(difference: float) -> float:
    return (difference + 1) / 2
