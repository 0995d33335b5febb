"""Where the money went: by model, by kind of token, by thread and by run."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from thinkroom.agents.money.bills import (
    CACHE_READ,
    CACHE_WRITE,
    CHARACTERS_PER_TOKEN,
    FRESH,
    HOUR_CACHE_WRITE,
    OUTPUT,
    Bill,
)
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


class _Sums:
    """A running total of calls."""

    def __init__(self, bills: Iterable[Bill] = ()) -> None:
        self.calls = 0
        self.unpriced_calls = 0
        self.knows_cache = False
        self.knows_output = False
        self.tokens = np.zeros(OUTPUT + 1)
        self.usd = np.zeros(OUTPUT + 1)
        for bill in bills:
            self.add(bill, list(range(len(bill.calls))))

    def add(self, bill: Bill, rows: list[int]) -> None:
        tokens = bill.tokens[rows]
        self.knows_cache |= any(bill.calls[row].cache_read_tokens is not None for row in rows)
        self.knows_output |= any(bill.calls[row].output_tokens is not None for row in rows)
        self.calls += len(tokens)
        self.unpriced_calls += int(np.isnan(bill.usd[rows]).sum())
        self.tokens += tokens.sum(axis=0)
        self.usd += np.nansum(tokens * bill.rates[rows], axis=0)

    def spend(self) -> Spend:
        priced_usd = float(self.usd.sum())
        return Spend(
            calls=self.calls,
            input_tokens=int(self.tokens[:OUTPUT].sum()),
            cache_read_tokens=int(self.tokens[CACHE_READ]) if self.knows_cache else None,
            output_tokens=int(self.tokens[OUTPUT]) if self.knows_output else None,
            usd=None if self.unpriced_calls else priced_usd,
            priced_usd=priced_usd,
        )

    def of_kind(self, columns: list[int]) -> TokenSpend:
        priced_usd = float(self.usd[columns].sum())
        usd = None if self.unpriced_calls or not self.calls else priced_usd
        return TokenSpend(tokens=int(self.tokens[columns].sum()), usd=usd, priced_usd=priced_usd)


def break_down(bills: Sequence[Bill], runs: Sequence[AgentRun], quote: bool) -> Breakdown:
    """Return the sums of the bills. With `quote`, each listed run has the start of its first prompt."""
    whole = _Sums(bills)
    return Breakdown(
        by_model=_by_model(bills),
        by_tokens={kind: whole.of_kind(columns) for kind, columns in _COLUMNS_OF_KIND.items()},
        by_thread={
            "main": _Sums(bill for bill in bills if not bill.is_subagent).spend(),
            "subagents": _Sums(bill for bill in bills if bill.is_subagent).spend(),
        },
        dearest_runs=_dearest_runs(bills, runs, quote),
    )


def input_of_unknown_caching(bills: Sequence[Bill]) -> tuple[int, float]:
    """Return the priced calls of the agents whose logs never mention a cache, and what their input cost as fresh."""
    calls = 0
    usd = 0.0
    for bill in bills:
        if not bill.uses_cache and all(call.cache_read_tokens is None for call in bill.calls):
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


def _by_model(bills: Sequence[Bill]) -> list[ModelSpend]:
    sums: dict[str, _Sums] = {}
    listed_names: dict[str, str | None] = {}
    for bill in bills:
        rows_by_model: dict[str, list[int]] = {}
        for row, model in enumerate(bill.models):
            rows_by_model.setdefault(model, []).append(row)
        for model, rows in rows_by_model.items():
            sums.setdefault(model, _Sums()).add(bill, rows)
            price = bill.prices[rows[0]]
            listed_names[model] = f"{price.provider}/{price.name}" if price else None
    models = [
        ModelSpend(**asdict(total.spend()), model=model, priced_as=listed_names[model]) for model, total in sums.items()
    ]
    return sorted(models, key=_dearness, reverse=True)


def _dearest_runs(bills: Sequence[Bill], runs: Sequence[AgentRun], quote: bool) -> list[RunSpend]:
    bills_by_run: dict[int, list[Bill]] = {}
    for bill in bills:
        bills_by_run.setdefault(bill.run_index, []).append(bill)
    spends = {run_index: _Sums(run_bills).spend() for run_index, run_bills in bills_by_run.items()}
    dearest = sorted(spends, key=lambda run_index: _dearness(spends[run_index]), reverse=True)

    listed = []
    for run_index in dearest[:_DEAREST_RUNS]:
        run = runs[run_index]
        listed.append(
            RunSpend(
                **asdict(spends[run_index]),
                path=run.root.path,
                run=run.name,
                largest_context=int(max(bill.contexts.max() for bill in bills_by_run[run_index])),
                subagents=len(run.handoffs),
                opening=run.root.opening if quote else None,
            )
        )
    return listed


def _dearness(spend: Spend) -> tuple[float, int]:
    return spend.priced_usd, spend.input_tokens
