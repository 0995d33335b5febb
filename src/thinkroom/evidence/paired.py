"""The paper's paired test by betting."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

from thinkroom.core.errors import InputError
from thinkroom.evidence.rates import from_log

LARGEST_BET = 0.5


def paired_e_value(
    first: Sequence[float],
    second: Sequence[float],
    classes: Sequence[Hashable] | None = None,
    *,
    one_sided: bool = False,
) -> float:
    """Evidence that two paired runs of scores from 0 to 1 differ or, if `one_sided`, that the first is higher.

    The bet is the mean of the earlier differences over their variance. One imagined difference of 1 is added to that
    variance: the paper bets nothing at zero variance, so a side that won every pair would never win. With `classes`,
    each class weighs the same, as in balanced accuracy; the pairs must then come in random order.
    """
    if len(first) != len(second) or len(classes or first) != len(first):
        raise InputError("A paired test needs runs of one length.")
    if not all(0 <= score <= 1 for run in (first, second) for score in run):
        raise InputError("A paired test needs scores from 0 to 1.")
    sizes = Counter(classes or ())
    weights = [len(first) / (len(sizes) * sizes[name]) for name in classes] if classes else [1.0] * len(first)
    limit = min(LARGEST_BET, 0.9 / max(weights, default=1))
    log_e = total = squares = 0.0
    for seen, (one, other, weight) in enumerate(zip(first, second, weights, strict=True)):
        mean = total / (seen + 1)
        variance = (squares + 1) / (seen + 1) - mean**2
        gap = weight * (one - other)
        log_e += math.log1p(gap * min(limit, max(0.0 if one_sided else -limit, mean / variance)))
        total, squares = total + gap, squares + gap**2
    return from_log(log_e)
