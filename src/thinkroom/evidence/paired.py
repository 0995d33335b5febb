"""The paired test by betting of Ekekezie (arXiv 2609.12162)."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

from thinkroom.core.errors import InputError
from thinkroom.evidence.e_values import from_log

_LARGEST_BET = 0.5
"""The largest share of wealth that is bet. It trades fast growth on a clear difference against the cost of one loss."""
_LARGEST_LOSS = 0.9
"""The largest share of wealth that one pair can lose. Without it, a pair of a rare class could lose more than all."""


def paired_e_value(
    first: Sequence[float],
    second: Sequence[float],
    classes: Sequence[Hashable] | None = None,
    *,
    one_sided: bool = False,
) -> float:
    """Return the evidence that two runs on the same questions differ in their mean score.

    The bet on each pair is the mean of the earlier differences over their variance. One imagined difference of 1 is
    added to that variance: the paper bets nothing at zero variance, so a side that won every pair would never win.

    Args:
        first: One run's score on each question, from 0 to 1.
        second: The other run's scores, in the same order.
        classes: Each question's class. If given, every class weighs the same, as in balanced accuracy, and the
            questions must come in random order.
        one_sided: Whether to test only that `first` is higher.

    Returns:
        An e-value, which is significant at level alpha once it reaches 1/alpha.

    Example:
        >>> from thinkroom.evidence import paired_e_value
        >>> round(paired_e_value([1] * 10, [0] * 10), 1)
        38.4
        >>> paired_e_value([0] * 10, [1] * 10, one_sided=True)
        1.0
    """
    classes = [] if classes is None else list(classes)  # a NumPy array has no truth value
    _check_runs(first, second, classes)
    weights = _class_weights(classes) if classes else [1.0] * len(first)
    highest_bet = min(_LARGEST_BET, _LARGEST_LOSS / max(weights, default=1))
    lowest_bet = 0.0 if one_sided else -highest_bet

    log_e_value = 0.0
    total = 0.0
    total_of_squares = 0.0
    for seen, (first_score, second_score, weight) in enumerate(zip(first, second, weights, strict=True)):
        mean = total / (seen + 1)
        variance = (total_of_squares + 1) / (seen + 1) - mean**2
        bet = min(highest_bet, max(lowest_bet, mean / variance))
        difference = weight * (first_score - second_score)
        log_e_value += math.log1p(difference * bet)
        total += difference
        total_of_squares += difference**2
    return from_log(log_e_value)


def _check_runs(first: Sequence[float], second: Sequence[float], classes: Sequence[Hashable]) -> None:
    if len(first) != len(second) or (classes and len(classes) != len(first)):
        raise InputError("A paired test needs runs of one length.")
    if not all(0 <= score <= 1 for score in (*first, *second)):
        raise InputError("A paired test needs scores from 0 to 1.")


def _class_weights(classes: Sequence[Hashable]) -> list[float]:
    """Return a weight for each question, such that the weights average 1 and every class has the same total."""
    sizes = Counter(classes)
    return [len(classes) / (len(sizes) * sizes[name]) for name in classes]
