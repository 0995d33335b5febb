"""A forecast of when a side job is cheaper in a subagent, for logs that may have no subagent to weigh.

The job comes up at the median call of the main threads on one model, and reads and writes at their mean pace.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from msgspec import Struct

from thinkroom.agents.estimators.bootstrap import MIN_EVENTS, Floats
from thinkroom.agents.money.bills import CACHE_READ, CACHE_WRITE, CHARACTERS_PER_TOKEN, FRESH, OUTPUT, Bill, rates_on
from thinkroom.agents.money.delegating import Parent, parent_at_each_call
from thinkroom.agents.money.prices import ModelPrice
from thinkroom.agents.money.smaller_models import on_smaller_model

_EXAMPLE_JOB_CALLS = 10
"""The size of the job that is priced as an example."""
_LONGEST_JOB_CALLS = 60
"""The longest job that is tried in the search for the size from which a subagent is cheaper."""
_MODELS_WEIGHED = 3
"""A typical job is priced for so many of the main threads' dearest models."""
_BRIEF_SHARE = 1 / 3
"""The share of a typical hand-off's text that is the brief. The paper has 2,640 characters of 7,694."""


class TypicalJob(Struct, frozen=True, kw_only=True):
    """A forecast for a side job that comes up at a typical call of the main threads on one model."""

    model: str
    context_tokens: int
    """The median context of those calls."""
    calls: int
    in_main_usd: float
    delegated_usd: float
    pays_from_calls: int | None
    """The fewest calls from which a subagent on the same model is cheaper. None if it is not at 60."""
    smaller_model: str | None
    on_smaller_model_usd: float | None


class _Habits(NamedTuple):
    """How the main threads on one model work. Sizes are in tokens."""

    parent: Parent
    price: ModelPrice
    uses_cache: bool
    first_prompt: float
    """What an agent reads before it has done anything. A subagent is taken to need as much, and to miss the cache."""
    growth: float
    """What a call adds to the context."""
    output: float


class _JobCosts(NamedTuple):
    """One job, each way."""

    in_main: float
    delegated: float
    smaller_model: str | None
    on_smaller_model: float | None


def typical_jobs(bills: Sequence[Bill], handoff_characters: float) -> list[TypicalJob]:
    """Return a forecast for each of the dearest models that has enough calls in main threads."""
    bills_by_model: dict[str, list[Bill]] = {}
    for bill in bills:
        if not bill.is_subagent and not bill.agent.inherited and len(bill.calls) > 1:
            bills_by_model.setdefault(bill.usual_model, []).append(bill)
    models = [model for model, own in bills_by_model.items() if sum(len(bill.calls) for bill in own) >= MIN_EVENTS]
    models.sort(key=lambda model: -sum(bill.usd.sum() for bill in bills_by_model[model]))
    handoff_tokens = handoff_characters / CHARACTERS_PER_TOKEN
    return [
        _forecast(model, _habits(model, bills_by_model[model]), handoff_tokens) for model in models[:_MODELS_WEIGHED]
    ]


def _habits(model: str, bills: Sequence[Bill]) -> _Habits:
    parents = np.concatenate([parent_at_each_call(bill) for bill in bills])
    growths = np.concatenate([np.diff(bill.contexts)[~bill.shrinks[1:]] for bill in bills])
    return _Habits(
        parent=Parent(*np.median(parents, axis=0).tolist()),
        price=cast(ModelPrice, bills[-1].prices[bills[-1].models.index(model)]),
        uses_cache=2 * sum(len(bill.calls) for bill in bills if bill.uses_cache) >= len(parents),
        first_prompt=float(np.median([bill.contexts[0] for bill in bills])),
        growth=max(0.0, float(growths.sum())) / max(1, len(growths)),
        output=float(np.concatenate([bill.tokens[:, OUTPUT] for bill in bills]).mean()),
    )


def _forecast(model: str, habits: _Habits, handoff_tokens: float) -> TypicalJob:
    pays_from_calls = None
    for calls in range(_LONGEST_JOB_CALLS, 0, -1):
        costs = _job_costs(calls, habits, handoff_tokens)
        if costs.delegated >= costs.in_main:
            break
        pays_from_calls = calls
    example = _job_costs(_EXAMPLE_JOB_CALLS, habits, handoff_tokens)
    return TypicalJob(
        model=model,
        context_tokens=round(habits.parent.context),
        calls=_EXAMPLE_JOB_CALLS,
        in_main_usd=example.in_main,
        delegated_usd=example.delegated,
        pays_from_calls=pays_from_calls,
        smaller_model=example.smaller_model,
        on_smaller_model_usd=example.on_smaller_model,
    )


def _job_costs(calls: int, habits: _Habits, handoff_tokens: float) -> _JobCosts:
    """Return the costs of a job of so many calls. A subagent makes one more, to write its report."""
    brief = _BRIEF_SHARE * handoff_tokens
    report = handoff_tokens - brief
    contexts = habits.first_prompt + brief + habits.growth * np.arange(calls + 1)
    tokens = _subagent_tokens(contexts, habits, report)
    subagent = float((tokens * rates_on(habits.price, contexts)).sum())
    overhead = habits.parent.handing_off(brief, report)
    smaller = on_smaller_model(habits.price.provider, tokens, contexts, subagent)
    return _JobCosts(
        in_main=habits.parent.doing(contexts, calls * habits.output),
        delegated=subagent + overhead,
        smaller_model=smaller.model if smaller else None,
        on_smaller_model=smaller.usd + overhead if smaller else None,
    )


def _subagent_tokens(contexts: Floats, habits: _Habits, report: float) -> Floats:
    """Return the tokens of a subagent's calls, in the columns of a bill."""
    tokens = np.zeros((len(contexts), OUTPUT + 1))
    if habits.uses_cache:
        tokens[1:, CACHE_READ] = contexts[:-1]
        tokens[:, CACHE_WRITE] = contexts - tokens[:, CACHE_READ]
    else:
        tokens[:, FRESH] = contexts
    tokens[:-1, OUTPUT] = habits.output
    tokens[-1, OUTPUT] = report
    return tokens
