"""Stopping rules fitted to a probe: backward induction over calls, lead and reply length, at a price per token."""

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.simulate import Futures
from thinkroom.forecast.tallies import Tallies

BAND_QUANTILES = (0.2, 0.4, 0.6, 0.8, 0.92)
LEADS = 10
"""Leads from 0 up to this are told apart, and one of this many always stops."""
PRICE_STEP = 1.4
PRICES = 0.1 / PRICE_STEP ** np.arange(21)
"""The accuracy that a call of average cost must buy. Each price gives one rule."""


def fit_rules(
    futures: Futures, tallies: Tallies, gained: Floats, cost: Floats, prices: Floats
) -> dict[StopRule, float]:
    """Each distinct rule with its price. `gained` is each row's worth after each call, and `cost` the call's cost."""
    calls = len(cost)
    bands = tuple(int(edge) for edge in np.unique(np.ceil(np.quantile(tallies.spent[0], BAND_QUANTILES))))
    bands = tuple(edge for edge in bands if edge < tallies.spent[0].max())
    shape = (len(bands) + 1, LEADS + 1)
    size = shape[0] * shape[1]
    state: Ints = tallies.band(bands) * shape[1] + np.minimum(tallies.lead, LEADS)
    weight = futures.weight
    per_token = prices[:, None] / (np.average(cost[0], weights=weight) + 1e-300)

    leads = np.zeros((len(prices), shape[0], calls), np.int64)
    ahead = np.zeros((len(prices), size))  # what going on is worth, per unit of weight in each state
    for made in range(calls - 1, 0, -1):
        now = state[made - 1]
        moves = np.bincount(now * size + state[made], weight, size * size).reshape(size, size)
        gain = np.bincount(now, weight * (gained[made] - gained[made - 1]), size)
        worth = (gain - per_token * np.bincount(now, weight * cost[made], size) + ahead @ moves.T).reshape(-1, *shape)
        below = np.pad(worth[..., :LEADS].cumsum(2), ((0, 0), (0, 0), (1, 0)))
        leads[..., made - 1] = below.argmax(2)
        going = np.arange(shape[1]) < leads[..., made - 1, None]
        ahead = (worth * going).reshape(-1, size) / (moves.sum(1) + 1e-300)
    rules = (_trimmed(table, bands, futures.shorter_is_commoner) for table in leads)
    return {rule: price for rule, price in zip(rules, prices.tolist(), strict=True) if rule.calls > 1}


def _trimmed(leads: Ints, bands: tuple[int, ...], shortest_wins: bool) -> StopRule:
    calls = int((leads == 0).all(0).argmax()) + 1
    return StopRule(tuple(map(tuple, leads[:, :calls].tolist())), bands, shortest_wins)
