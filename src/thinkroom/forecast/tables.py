"""Stopping rules fitted to simulated votes, by backward induction. See "Stopping tables" in docs/forecasting.md."""

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import RunningCounts
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Floats, Ints
from thinkroom.forecast.simulate import SimulatedSamples

BAND_QUANTILES = (0.2, 0.4, 0.6, 0.8, 0.92)
"""The quantiles of reply length that part the bands: fifths, with the last split again since it costs the most."""
MAX_LEAD = 10
"""A lead of this many votes always stops. It bounds the table, and so large a lead is seldom overturned."""
PRICE_STEP = 1.4
"""The ratio between neighbouring prices. A smaller one gives more rules to choose among, and takes longer."""
PRICES = 0.1 / PRICE_STEP ** np.arange(21)
"""The accuracy that a call of average cost must buy, from 10 points down to 0.012. Each price gives one rule."""


def fit_rules(
    simulated: SimulatedSamples, counts: RunningCounts, accuracy: Floats, cost: Floats, prices: Floats
) -> dict[StopRule, float]:
    """Fit a stopping rule at each price, to maximise accuracy less the price of the calls.

    Args:
        simulated: The simulated samples, for their weights and their rule for ties.
        counts: The state of their votes after each call.
        accuracy: The chance of being right if the vote stops after each call, calls by rows.
        cost: The cost of each call, in any unit, calls by rows.
        prices: The accuracy that a first call of average cost must buy.

    Returns:
        Each distinct rule that can make more than one call, with the last of the prices that gave it.
    """
    edges = _band_edges(counts.spent[0])
    unit_prices = prices / (np.average(cost[0], weights=simulated.weight) + TINY)
    tables = _backward_induction(counts, edges, simulated.weight, accuracy, cost, unit_prices)

    rules = {}
    for table, price in zip(tables, prices.tolist(), strict=True):
        rule = _as_rule(table, edges, simulated.shorter_is_commoner)
        if rule.calls > 1:
            rules[rule] = price
    return rules


def _band_edges(first_tokens: Floats) -> tuple[int, ...]:
    """Return the lengths that part the bands, from those of the first calls. The longest reply makes no edge."""
    edges = np.unique(np.ceil(np.quantile(first_tokens, BAND_QUANTILES)))
    return tuple(int(edge) for edge in edges if edge < first_tokens.max())


def _backward_induction(
    counts: RunningCounts, edges: tuple[int, ...], weight: Floats, accuracy: Floats, cost: Floats, unit_prices: Floats
) -> Ints:
    """Return the lead at which to stop, prices by bands by calls.

    A vote's state is its band and its lead. Working back from the last call, which always stops, each step finds the
    net gain of one more call in every state, given the choices already made for later calls.
    """
    calls = len(cost)
    bands = len(edges) + 1
    leads = MAX_LEAD + 1
    states = bands * leads
    state = counts.band(edges) * leads + np.minimum(counts.lead, MAX_LEAD)

    lead_to_stop = np.zeros((len(unit_prices), bands, calls), np.int64)
    later_gain = np.zeros((len(unit_prices), states))  # the mean net gain still to come from each state, one call on
    for made in range(calls - 1, 0, -1):
        # Each of these is a weighted sum over the rows that are in a state after `made` calls.
        now = state[made - 1].astype(np.int64)
        transitions = np.bincount(now * states + state[made], weight, states * states).reshape(states, states)
        accuracy_gain = np.bincount(now, weight * (accuracy[made] - accuracy[made - 1]), states)
        next_cost = np.bincount(now, weight * cost[made], states)
        net_gain = accuracy_gain - unit_prices[:, None] * next_cost + later_gain @ transitions.T
        net_gain = net_gain.reshape(-1, bands, leads)

        # A threshold goes on at every lead below it, and so gains the sum over those leads. That of 0 gains nothing.
        gain_by_threshold = np.pad(net_gain[..., :MAX_LEAD].cumsum(2), ((0, 0), (0, 0), (1, 0)))
        threshold = gain_by_threshold.argmax(2)
        lead_to_stop[..., made - 1] = threshold

        goes_on = np.arange(leads) < threshold[..., None]
        later_gain = (net_gain * goes_on).reshape(-1, states) / (transitions.sum(1) + TINY)
    return lead_to_stop


def _as_rule(table: Ints, edges: tuple[int, ...], shortest_wins: bool) -> StopRule:
    """Turn a table of bands by calls into a rule, which ends at the first call where every band stops."""
    all_stop = (table == 0).all(0)
    calls = int(all_stop.argmax()) + 1
    leads = tuple(tuple(row) for row in table[:, :calls].tolist())
    return StopRule(leads, edges, shortest_wins)
