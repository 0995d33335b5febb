"""Which answer leads after each call of a weighed vote, for many plays at once. `WeighedCount` does it for one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from thinkroom.core.weighing import LEAST_WEIGHT, TIE_DECIMALS, Coefficients, answer_log_odds
from thinkroom.forecast.logistic import fit_logistic
from thinkroom.forecast.probe import NO_ANSWER, Bools, Floats, Ints

PRIOR_SPREADS = np.full(5, 3.0)
OUTCOMES_A_QUESTION = 3
"""A question's many plays together count for so many outcomes, against the prior."""


class Calls(NamedTuple):
    """The samples that plays take, in order. All are calls by rows."""

    groups: Ints
    log_odds: Floats
    credit: Floats


class Standing(NamedTuple):
    """The answers so far, each at the place of its first sample. All are calls made by rows."""

    exists: Bools
    surest_call: Ints
    signals: tuple[Floats, Floats, Floats, Floats]
    """The arguments of `answer_log_odds`."""


def standings(calls: Calls) -> Iterator[Standing]:
    """Return the standing after each call. Each must be used before the next is asked for."""
    rows = np.arange(calls.groups.shape[1])
    weight = np.zeros(calls.groups.shape)
    surest = np.zeros(calls.groups.shape)
    surest_call = np.zeros(calls.groups.shape, np.int64)
    for call, (group, log_odds) in enumerate(zip(calls.groups, calls.log_odds, strict=True)):
        made = slice(call + 1)
        cell = ((calls.groups[made] == group).argmax(0), rows)
        answered = group != NO_ANSWER
        is_surest = answered & ((weight[cell] == 0) | (log_odds > surest[cell]))
        surest[cell] = np.where(is_surest, log_odds, surest[cell])
        surest_call[cell] = np.where(is_surest, call, surest_call[cell])
        weight[cell] += answered * (np.logaddexp(0, log_odds) + LEAST_WEIGHT)

        exists = weight[made] > 0
        log_weight = np.log(np.where(exists, weight[made], 1.0))
        behind = np.where(exists, surest[made].max(0, where=exists, initial=-np.inf) - surest[made], 0.0)
        yield Standing(exists, surest_call[made], (surest[made], behind, log_weight, _log_rivalry(weight[made])))


def _log_rivalry(weight: Floats) -> Floats:
    """Return, for each answer, the log of one plus the weight of the heaviest other one."""
    is_heaviest = np.arange(len(weight))[:, None] == weight.argmax(0)
    second = np.where(is_heaviest, 0.0, weight).max(0)
    return np.asarray(np.where(is_heaviest, np.log1p(second), np.log1p(weight.max(0))))


def leaders(calls: Calls, coefficients: Coefficients) -> tuple[Ints, Floats]:
    """Return the call whose answer leads after each call, and its log odds, which are minus infinity with no answer."""
    rows = np.arange(calls.groups.shape[1])
    leader = np.zeros(calls.groups.shape, np.int64)
    its_log_odds = np.zeros(calls.groups.shape)
    for call, standing in enumerate(standings(calls)):
        log_odds = np.where(standing.exists, answer_log_odds(coefficients, *standing.signals), -np.inf)
        top = (log_odds.round(TIE_DECIMALS).argmax(0), rows)
        leader[call] = standing.surest_call[top]
        its_log_odds[call] = log_odds[top]
    return leader, its_log_odds


def fit_coefficients(plays: Iterable[Calls], questions: int) -> Coefficients:
    """Fit `answer_log_odds` to every answer that stands after any call of these plays."""
    inputs, credit = [], []
    for calls in plays:
        for standing in standings(calls):
            known = [signal[standing.exists] for signal in standing.signals]
            inputs.append(np.column_stack([np.ones(len(known[0])), *known]))
            credit.append(np.take_along_axis(calls.credit, standing.surest_call, 0)[standing.exists])
    outcomes = np.concatenate(credit)
    weight = OUTCOMES_A_QUESTION * questions / max(1, len(outcomes))
    fitted = fit_logistic(np.vstack(inputs), outcomes, weight, PRIOR_SPREADS)
    return tuple(fitted.coefficients.tolist())
