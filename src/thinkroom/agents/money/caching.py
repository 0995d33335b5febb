"""What a better use of the provider's cache would have saved.

A call should find in the cache all that the call before it read. Each replay reprices the calls that did not.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thinkroom.agents.estimators.bootstrap import Floats
from thinkroom.agents.money.bills import CACHE_READ, CACHE_WRITE, FRESH, HOUR_CACHE_WRITE, Bill

HOUR_SECONDS = 3600
_SHORT_CACHE_SECONDS = 300
"""How long a provider is sure to keep a prompt, unless it is paid to keep it for an hour."""
_LEAST_MISS_TOKENS = 4096
"""Some models cache no prompt that is shorter, so a smaller shortfall is no miss."""
_LEAST_MISS_SHARE = 0.5
"""A call missed the cache if it paid again for more than this share of the context before it."""


class CacheSaving(NamedTuple):
    """What a change would have saved, and how many calls it would have made hit the cache or miss it."""

    usd: float
    calls: int


def missed_tokens(bill: Bill) -> Floats:
    """Return the tokens that each call paid for again. It is 0 for a hit, and where the log does not say."""
    before = np.append(0, bill.contexts[:-1])
    shortfall = np.minimum(before, bill.contexts) - bill.tokens[:, CACHE_READ]
    is_miss = (
        bill.knows_cache & ~bill.shrinks & (shortfall > np.maximum(_LEAST_MISS_TOKENS, _LEAST_MISS_SHARE * before))
    )
    return np.where(is_miss, shortfall, 0)


def turn_caching_on(bills: Sequence[Bill]) -> CacheSaving:
    """Return what caching would have saved the agents that never used it, after any charge for writing to it."""
    savings = []
    for bill in bills:
        if bill.uses_cache:
            continue
        hits = _missed_while_cached(bill)
        if hits.any():
            discount = hits @ (bill.rates[:, FRESH] - bill.rates[:, CACHE_READ])
            surcharge = (bill.tokens[:, FRESH] - hits) @ (bill.rates[:, CACHE_WRITE] - bill.rates[:, FRESH])
            savings.append(_saving(discount - surcharge, hits))
    return _total(savings)


def stop_misses(bills: Sequence[Bill]) -> CacheSaving:
    """Return what the misses cost that no pause explains, among agents that pay to write to the cache.

    Such a cache misses only if the start of the prompt changes. A free one also misses for reasons of the provider's.
    """
    savings = []
    for bill in bills:
        if bill.tokens[:, [CACHE_WRITE, HOUR_CACHE_WRITE]].any():
            missed = _missed_while_cached(bill)
            usd = missed @ (bill.uncached_rates - bill.rates[:, CACHE_READ])
            savings.append(_saving(usd, missed))
    return _total(savings)


def cache_for_five_minutes(bills: Sequence[Bill]) -> CacheSaving:
    """Return what main agents that cache for an hour would have saved by the cheaper, shorter cache."""
    savings = []
    for bill in _timed_main_agents(bills):
        if bill.uses_hour_cache:
            expired = np.where(_only_an_hour_cache_lasts(bill), bill.tokens[:, CACHE_READ], 0)
            cheaper_writes = bill.tokens[:, HOUR_CACHE_WRITE] @ _hour_surcharges(bill)
            more_writes = expired @ (bill.rates[:, CACHE_WRITE] - bill.rates[:, CACHE_READ])
            savings.append(_saving(cheaper_writes - more_writes, expired))
    return _total(savings)


def cache_for_an_hour(bills: Sequence[Bill]) -> CacheSaving:
    """Return what main agents that cache for five minutes would have saved by the dearer, longer cache."""
    savings = []
    for bill in _timed_main_agents(bills):
        writes = bill.tokens[:, CACHE_WRITE]
        if not bill.uses_hour_cache and writes.any() and _hour_surcharges(bill).all():
            rescued = np.where(_only_an_hour_cache_lasts(bill), np.minimum(missed_tokens(bill), writes), 0)
            fewer_writes = rescued @ (bill.rates[:, CACHE_WRITE] - bill.rates[:, CACHE_READ])
            dearer_writes = (writes - rescued) @ _hour_surcharges(bill)
            savings.append(_saving(fewer_writes - dearer_writes, rescued))
    return _total(savings)


def _missed_while_cached(bill: Bill) -> Floats:
    """Return the missed tokens of the calls that are not known to have come after the cache expired."""
    lifetime = HOUR_SECONDS if bill.uses_hour_cache else _SHORT_CACHE_SECONDS
    return np.where(bill.pauses > lifetime, 0, missed_tokens(bill))


def _timed_main_agents(bills: Sequence[Bill]) -> list[Bill]:
    return [bill for bill in bills if not bill.is_subagent and not np.isnan(bill.pauses[1:]).any()]


def _only_an_hour_cache_lasts(bill: Bill) -> NDArray[np.bool_]:
    return np.asarray((bill.pauses > _SHORT_CACHE_SECONDS) & (bill.pauses <= HOUR_SECONDS))


def _hour_surcharges(bill: Bill) -> Floats:
    """Return how much more each call pays to write a token for an hour. It is 0 where no such cache is listed."""
    return bill.rates[:, HOUR_CACHE_WRITE] - bill.rates[:, CACHE_WRITE]


def _saving(usd: ArrayLike, changed_tokens: Floats) -> CacheSaving:
    """Return one agent's saving, from the tokens of each call that the change moves into or out of the cache."""
    return CacheSaving(float(np.sum(usd)), int(np.count_nonzero(changed_tokens)))


def _total(savings: Sequence[CacheSaving]) -> CacheSaving:
    return CacheSaving(float(sum(saving.usd for saving in savings)), sum(saving.calls for saving in savings))
