"""Each agent's calls as arrays of tokens and of rates, which is what the sums and the replays work on."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from thinkroom.agents.estimators.bootstrap import Floats
from thinkroom.agents.money.prices import SECONDS_PER_DAY, ModelPrice, day_of, list_price
from thinkroom.agents.records import AgentRecord, CallUsage
from thinkroom.agents.runs import AgentRun

FRESH, CACHE_READ, CACHE_WRITE, HOUR_CACHE_WRITE, OUTPUT = range(5)
"""The columns of a bill, in the order of `TokenRates`."""
UNNAMED = "(not named)"
"""What stands for the model of a call whose log names none."""
CHARACTERS_PER_TOKEN = 4
"""The usual rule of thumb, for the texts of which a log gives only the size."""
SHRUNK = 0.9
"""A context that falls below this share of its last size has been cut, and is not the same one with more added."""


@dataclass(frozen=True)
class Bill:
    """The calls of one agent that used tokens. Every list and array has one entry for each, in order."""

    run_index: int
    agent: AgentRecord
    is_subagent: bool
    calls: list[CallUsage]
    call_indexes: list[int]
    """Where each stands among all the agent's calls."""
    prices: list[ModelPrice | None]
    contexts: Floats
    """The tokens in the context at each call."""
    tokens: Floats
    """With shape (calls, 5)."""
    rates: Floats
    """Dollars per token, with shape (calls, 5). They are NaN for a call whose cost is unknown."""
    is_conversation: bool
    """Whether the calls follow each other in one context. Those of advisors do not."""

    @cached_property
    def usd(self) -> Floats:
        """What each call cost, or NaN."""
        return np.asarray((self.tokens * self.rates).sum(axis=1))

    @cached_property
    def is_priced(self) -> bool:
        """Whether the cost of every call is known."""
        return not np.isnan(self.usd).any()

    @cached_property
    def models(self) -> list[str]:
        """The model of each call, with its speed if that is not the usual one."""
        return [f"{call.model} ({call.speed})" if call.speed else call.model or UNNAMED for call in self.calls]

    @cached_property
    def usual_model(self) -> str:
        """The model that made most of the calls."""
        return Counter(self.models).most_common(1)[0][0]

    @cached_property
    def pauses(self) -> Floats:
        """The seconds since the call before, or NaN where that is unknown."""
        return np.diff(np.array([call.time for call in self.calls], float), prepend=math.nan)

    @cached_property
    def knows_cache(self) -> NDArray[np.bool_]:
        """Whether the log says how much each call read from a cache."""
        return np.array([call.cache_read_tokens is not None for call in self.calls])

    @cached_property
    def uses_hour_cache(self) -> bool:
        """Whether most of what it puts into the cache is kept for an hour."""
        return bool(self.tokens[:, HOUR_CACHE_WRITE].sum() > self.tokens[:, CACHE_WRITE].sum())

    @cached_property
    def uses_cache(self) -> bool:
        """Whether any call read from a cache or wrote to one."""
        return bool(self.tokens[:, CACHE_READ:OUTPUT].any())

    @cached_property
    def adding_rates(self) -> Floats:
        """What each call pays for a token that is new to its context."""
        if self.uses_hour_cache:
            return self.rates[:, HOUR_CACHE_WRITE]
        return self.rates[:, CACHE_WRITE if self.tokens[:, CACHE_WRITE].any() else FRESH]

    @cached_property
    def holding_rates(self) -> Floats:
        """What each call pays for a token that its context already held, when all goes well."""
        return self.rates[:, CACHE_READ if self.uses_cache else FRESH]

    @cached_property
    def uncached_rates(self) -> Floats:
        """What each call paid, on average, for a token of input that did not come from the cache."""
        columns = [FRESH, CACHE_WRITE, HOUR_CACHE_WRITE]
        tokens = self.tokens[:, columns]
        usd = (tokens * self.rates[:, columns]).sum(axis=1)
        return np.asarray(usd / np.maximum(1, tokens.sum(axis=1)))

    @cached_property
    def shrinks(self) -> NDArray[np.bool_]:
        """Whether the context was cut just before each call."""
        return np.append(False, self.contexts[1:] < SHRUNK * self.contexts[:-1])


def bills_of(runs: Sequence[AgentRun], own_prices: Mapping[str, ModelPrice]) -> list[Bill]:
    """Return a bill for each agent that used tokens, and one more for the advisors of each that had any."""
    bills = []
    for run_index, run in enumerate(runs):
        for agent in run.agents:
            is_subagent = agent is not run.root or agent.parent_id is not None
            bills.append(_bill(run_index, agent, is_subagent, agent.calls, own_prices))
            if agent.advisor_calls:
                bills.append(_bill(run_index, agent, is_subagent, agent.advisor_calls, own_prices))
    return [bill for bill in bills if bill.calls]


def replayable(bills: Sequence[Bill]) -> list[Bill]:
    """Return the bills on which a change can be tried: those of one conversation, with every call's cost known."""
    return [bill for bill in bills if bill.is_conversation and bill.is_priced]


def rates_on(price: ModelPrice, contexts: Floats) -> Floats:
    """Return the dollars per token of calls to one model with these contexts, with shape (calls, 5)."""
    starts, rates = zip(*price.tiers, strict=True)
    tiers = np.searchsorted(starts[1:], contexts)
    return np.asarray(np.array(rates)[tiers] / 1e6)


def _bill(
    run_index: int,
    agent: AgentRecord,
    is_subagent: bool,
    all_calls: list[CallUsage],
    own_prices: Mapping[str, ModelPrice],
) -> Bill:
    call_indexes = [index for index, call in enumerate(all_calls) if call.input_tokens or call.output_tokens]
    calls = [all_calls[index] for index in call_indexes]
    contexts = np.array([call.context_tokens or call.input_tokens or 0 for call in calls], float)
    prices: list[ModelPrice | None] = []
    rates = np.full((len(calls), OUTPUT + 1), math.nan)
    for _, stretch in groupby(calls, _what_sets_the_price):
        alike = list(stretch)
        price = _price(alike[0], own_prices)
        rows = slice(len(prices), len(prices) + len(alike))
        prices += [price] * len(alike)
        if price:
            rates[rows] = rates_on(price, contexts[rows])
    rates[[row for row, call in enumerate(calls) if call.input_tokens is None or call.output_tokens is None]] = math.nan
    return Bill(
        run_index=run_index,
        agent=agent,
        is_subagent=is_subagent,
        calls=calls,
        call_indexes=call_indexes,
        prices=prices,
        contexts=contexts,
        tokens=_tokens(calls),
        rates=rates,
        is_conversation=all_calls is agent.calls,
    )


def _what_sets_the_price(call: CallUsage) -> tuple[str | None, str | None, float | None]:
    return call.model, call.speed, call.time and call.time // SECONDS_PER_DAY


def _price(call: CallUsage, own_prices: Mapping[str, ModelPrice]) -> ModelPrice | None:
    if call.model is None:
        return None
    return own_prices.get(call.model) or list_price(call.model, call.speed, day_of(call.time))


def _tokens(calls: Sequence[CallUsage]) -> Floats:
    """Return the calls' tokens by column. Where a faulty log makes a part larger than its whole, the whole stands."""
    prompt = np.array([call.input_tokens or 0 for call in calls], float)
    read = np.minimum([call.cache_read_tokens or 0 for call in calls], prompt)
    written = np.minimum([call.cache_write_tokens for call in calls], prompt - read)
    for_an_hour = np.minimum([call.hour_cache_tokens for call in calls], written)
    output = [call.output_tokens or 0 for call in calls]
    return np.column_stack([prompt - read - written, read, written - for_an_hour, for_an_hour, output])
