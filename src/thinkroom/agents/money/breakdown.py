"""Where the money went: by model, by kind of token, by thread and by run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from thinkroom.agents.estimators.bootstrap import Floats
from thinkroom.agents.money.bills import (
    CACHE_READ,
    CACHE_WRITE,
    CHARACTERS_PER_TOKEN,
    FRESH,
    HOUR_CACHE_WRITE,
    OUTPUT,
    Bill,
)
from thinkroom.agents.money.prices import ModelPrice
from thinkroom.agents.runs import AgentRun

_COLUMNS_OF_KIND = {
    "cache_read": [CACHE_READ],
    "cache_write": [CACHE_WRITE, HOUR_CACHE_WRITE],
    "fresh_input": [FRESH],
    "output": [OUTPUT],
}
_DEAREST_RUNS = 5
"""How many runs are listed: a table that is read at once."""
_MOST_CHARACTERS_PER_TOKEN = 20
"""No real text has so many. A reply that seems to was logged before its output had been counted."""


class Spend(Struct, frozen=True, kw_only=True):
    """Some calls, and what they cost."""

    calls: int
    input_tokens: int
    """Cached tokens are included."""
    cache_read_tokens: int | None
    """None if the log of no call says, and so for the output."""
    output_tokens: int | None
    usd: float | None
    """None if the cost of any of the calls is unknown."""
    priced_usd: float
    """The cost of those whose cost is known."""


class ModelSpend(Spend, frozen=True, kw_only=True):
    """The calls to one model."""

    model: str
    priced_as: str | None
    """The entry in the table of prices that its name matched."""


class RunSpend(Spend, frozen=True, kw_only=True):
    """The calls of one run, with those of its subagents."""

    path: str
    run: str
    largest_context: int
    subagents: int
    opening: str | None
    """How its first prompt begins, if quoting was asked for."""


class TokenSpend(Struct, frozen=True, kw_only=True):
    """The tokens of one kind."""

    tokens: int
    usd: float | None
    priced_usd: float


class Breakdown(Struct, frozen=True, kw_only=True):
    """The bill, divided in three ways, and the runs that added most to it."""

    by_model: list[ModelSpend]
    """From the dearest."""
    by_tokens: dict[str, TokenSpend]
    """Under `cache_read`, `cache_write`, `fresh_input` and `output`."""
    by_thread: dict[str, Spend]
    """Under `main` and `subagents`."""
    dearest_runs: list[RunSpend]
    """By dollars, and then by input tokens."""


class _Part(NamedTuple):
    """The calls of one bill to one model. Every division of the money is a sum of these."""

    bill: Bill
    model: str
    price: ModelPrice | None
    calls: int
    is_priced: bool
    knows_cache: bool
    knows_output: bool
    tokens: Floats
    """The sum of each column of the bill."""
    usd: Floats
    """What each of those cost, as far as is known."""


def break_down(bills: Sequence[Bill], runs: Sequence[AgentRun], quote: bool) -> Breakdown:
    """Return the sums of the bills. With `quote`, each listed run has the start of its first prompt."""
    parts = [part for bill in bills for part in _parts_of(bill)]
    return Breakdown(
        by_model=_by_model(parts),
        by_tokens={kind: _token_spend(parts, columns) for kind, columns in _COLUMNS_OF_KIND.items()},
        by_thread={
            "main": _spend([part for part in parts if not part.bill.is_subagent]),
            "subagents": _spend([part for part in parts if part.bill.is_subagent]),
        },
        dearest_runs=_dearest_runs(parts, runs, quote),
    )


def input_of_unknown_caching(bills: Sequence[Bill]) -> tuple[int, float]:
    """Return the priced calls of the agents whose logs never mention a cache, and what their input cost as fresh."""
    calls = 0
    usd = 0.0
    for bill in bills:
        if not bill.uses_cache and not bill.knows_cache.any():
            input_usd = bill.tokens[:, FRESH] * bill.rates[:, FRESH]
            calls += int(np.isfinite(input_usd).sum())
            usd += float(np.nansum(input_usd))
    return calls, usd


def unlogged_output(bills: Sequence[Bill]) -> tuple[int, float]:
    """Return how many replies are far longer than their logged output, and about what the rest of them cost."""
    replies = 0
    usd = 0.0
    for bill in bills:
        characters = np.array([call.written_characters for call in bill.calls])
        logged = bill.tokens[:, OUTPUT]
        is_short = characters > _MOST_CHARACTERS_PER_TOKEN * logged
        replies += int(is_short.sum())
        missing_tokens = characters / CHARACTERS_PER_TOKEN - logged
        usd += float(np.nansum((missing_tokens * bill.rates[:, OUTPUT])[is_short]))
    return replies, usd


def _parts_of(bill: Bill) -> Iterator[_Part]:
    for model in dict.fromkeys(bill.models):
        rows = np.flatnonzero([name == model for name in bill.models])
        yield _Part(
            bill=bill,
            model=model,
            price=bill.prices[rows[0]],
            calls=len(rows),
            is_priced=not np.isnan(bill.usd[rows]).any(),
            knows_cache=bool(bill.knows_cache[rows].any()),
            knows_output=any(bill.calls[row].output_tokens is not None for row in rows),
            tokens=bill.tokens[rows].sum(axis=0),
            usd=np.nansum((bill.tokens * bill.rates)[rows], axis=0),
        )


def _spend(parts: Sequence[_Part]) -> Spend:
    tokens = sum((part.tokens for part in parts), np.zeros(OUTPUT + 1))
    priced_usd = float(sum(part.usd.sum() for part in parts))
    return Spend(
        calls=sum(part.calls for part in parts),
        input_tokens=int(tokens[:OUTPUT].sum()),
        cache_read_tokens=int(tokens[CACHE_READ]) if any(part.knows_cache for part in parts) else None,
        output_tokens=int(tokens[OUTPUT]) if any(part.knows_output for part in parts) else None,
        usd=priced_usd if all(part.is_priced for part in parts) else None,
        priced_usd=priced_usd,
    )


def _token_spend(parts: Sequence[_Part], columns: list[int]) -> TokenSpend:
    tokens = int(sum(part.tokens[column] for part in parts for column in columns))
    priced_usd = float(sum(part.usd[column] for part in parts for column in columns))
    is_known = bool(parts) and all(part.is_priced for part in parts)
    return TokenSpend(tokens=tokens, usd=priced_usd if is_known else None, priced_usd=priced_usd)


def _by_model(parts: Sequence[_Part]) -> list[ModelSpend]:
    parts_by_model: dict[str, list[_Part]] = {}
    for part in parts:
        parts_by_model.setdefault(part.model, []).append(part)
    models = []
    for model, own_parts in parts_by_model.items():
        price = own_parts[0].price
        priced_as = f"{price.provider}/{price.name}" if price else None
        models.append(ModelSpend(**asdict(_spend(own_parts)), model=model, priced_as=priced_as))
    return sorted(models, key=_dearness, reverse=True)


def _dearest_runs(parts: Sequence[_Part], runs: Sequence[AgentRun], quote: bool) -> list[RunSpend]:
    parts_by_run: dict[int, list[_Part]] = {}
    for part in parts:
        parts_by_run.setdefault(part.bill.run_index, []).append(part)
    spends = {run_index: _spend(run_parts) for run_index, run_parts in parts_by_run.items()}
    dearest = sorted(spends, key=lambda run_index: _dearness(spends[run_index]), reverse=True)

    listed = []
    for run_index in dearest[:_DEAREST_RUNS]:
        run = runs[run_index]
        listed.append(
            RunSpend(
                **asdict(spends[run_index]),
                path=run.root.path,
                run=run.name,
                largest_context=int(max(part.bill.contexts.max() for part in parts_by_run[run_index])),
                subagents=len(run.handoffs),
                opening=run.root.opening if quote else None,
            )
        )
    return listed


def _dearness(spend: Spend) -> tuple[float, int]:
    return spend.priced_usd, spend.input_tokens
