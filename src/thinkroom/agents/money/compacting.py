"""What compacting would have saved: at a smaller context, or before each long break.

The replay keeps every logged call, and takes out of its context what a compaction would have dropped. It charges for
the summary, for reading some files again, and for filling the cache anew. It cannot tell what the work would lose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thinkroom.agents.money.bills import CACHE_READ, OUTPUT, Bill
from thinkroom.agents.money.caching import HOUR_SECONDS, missed_tokens

SUMMARY_TOKENS = 5_000
"""The summary that a compaction is assumed to write."""
REREAD_TOKENS = 30_000
"""What the agent is assumed to read again afterwards, because the summary left it out."""
_REREAD_CALLS = 5
"""The further calls that it is assumed to make for that."""
_LIMITS = (500_000, 400_000, 300_000, 200_000, 150_000, 100_000)
"""The sizes of context at which compacting is tried, from the mildest."""
_NEARLY_BEST = 0.75
"""The mildest limit is advised that saves this share of the most, as each compaction may also harm the work."""
_LEAST_SHRINKAGE = 2
"""A context is compacted only if it is so many times the size at which it would start again."""


class CompactionSaving(NamedTuple):
    """What some compactions would have saved, after their own cost."""

    usd: float
    compactions: int
    runs: int


def best_limit(bills: Sequence[Bill]) -> tuple[int, CompactionSaving]:
    """Return the size of context at which to compact, and what that would have saved."""
    savings = {limit: compact_at(limit, bills) for limit in _LIMITS}
    most = max(saving.usd for saving in savings.values())
    enough = min(most, _NEARLY_BEST * most)
    return next((limit, saving) for limit, saving in savings.items() if saving.usd >= enough)


def compact_at(limit: int, bills: Sequence[Bill]) -> CompactionSaving:
    """Return what compacting each context whenever it passed the limit would have saved, its losses included."""
    usd = 0.0
    compactions = 0
    runs = set()
    for bill in bills:
        threshold = max(limit, _LEAST_SHRINKAGE * _restart_size(bill))
        if bill.contexts.max() > threshold:
            saved, count = _replay(bill, threshold)
            usd += saved
            compactions += count
            runs.add(bill.run_index)
    return CompactionSaving(usd, compactions, len(runs))


def compact_before_breaks(bills: Sequence[Bill]) -> CompactionSaving:
    """Return what compacting a large context before each break of over an hour would have saved on the next call."""
    usd = 0.0
    compactions = 0
    runs = set()
    for bill in bills:
        is_large = bill.contexts > _LEAST_SHRINKAGE * _restart_size(bill)
        for row in np.flatnonzero((bill.pauses > HOUR_SECONDS) & is_large & ~bill.shrinks).tolist():
            paid_again = missed_tokens(bill)[row] * bill.uncached_rates[row]
            usd += float(paid_again) - _compaction_cost(bill, row, bill.contexts[row - 1])
            compactions += 1
            runs.add(bill.run_index)
    return CompactionSaving(usd, compactions, len(runs))


def _restart_size(bill: Bill) -> float:
    """Return the context after a compaction and the reading that follows it. It still holds the first prompt."""
    return float(bill.contexts[0]) + SUMMARY_TOKENS + REREAD_TOKENS


def _compaction_cost(bill: Bill, row: int, context: float) -> float:
    """Return what compacting a context of this size would cost, at the rates of one call."""
    restart = _restart_size(bill)
    reading = (context + _REREAD_CALLS * restart) * bill.holding_rates[row]
    return float(reading + SUMMARY_TOKENS * bill.rates[row, OUTPUT] + restart * bill.adding_rates[row])


def _replay(bill: Bill, threshold: float) -> tuple[float, int]:
    """Return the dollars saved by compacting one context at a threshold, and how often that happens."""
    restart = _restart_size(bill)
    logged = bill.contexts
    dropped = np.zeros(len(logged))
    costs = []
    row = 0
    # Only a call that passes the threshold, or one before which the real context was cut, changes what is dropped.
    while (changes := np.flatnonzero((logged[row:] - dropped[row:] > threshold) | bill.shrinks[row:])).size:
        row += int(changes[0])
        if bill.shrinks[row]:  # the real cut took some of what the replay had dropped
            dropped[row:] = max(0.0, min(dropped[row], logged[row] - restart))
        if logged[row] - dropped[row] > threshold:
            costs.append(_compaction_cost(bill, row, logged[row] - dropped[row]))
            dropped[row + 1 :] = logged[row] - restart
        row += 1

    # What is dropped is the oldest part, which came from the cache unless the call missed it.
    not_read = np.minimum(dropped, logged)
    from_cache = np.minimum(not_read, bill.tokens[:, CACHE_READ])
    saved = from_cache @ bill.rates[:, CACHE_READ] + (not_read - from_cache) @ bill.uncached_rates
    return float(saved) - sum(costs), len(costs)
