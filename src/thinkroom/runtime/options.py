"""The options that all commands which call a model share."""

import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from thinkroom.calls.gate import Gate, Progress
from thinkroom.calls.ledger import DEFAULT_PATH
from thinkroom.core.amount import parse_amount, parse_tokens
from thinkroom.core.errors import InputError
from thinkroom.core.result import Billed, Bound
from thinkroom.models import Model, ModelLike, open_model
from thinkroom.models.settings import parse_settings
from thinkroom.runtime.config import spelled_out

B = TypeVar("B", bound=Billed)
MOST_CONCURRENCY = 1000


@dataclass(frozen=True, kw_only=True)
class Options:
    model: ModelLike | Sequence[ModelLike] | None = None
    base_url: str | None = None
    concurrency: int | None = None
    limit: int | None = None
    spend: str | float | None = None
    dry_run: bool = False
    batch: bool = False
    seed: int | None = None
    ledger: str | os.PathLike[str] | None = DEFAULT_PATH
    window: str | int | None = None
    columns: Mapping[str, str] | None = None
    system: str | None = None
    prompt: str | None = None
    grader: str | Callable[[str, str], bool] | None = None
    templates: Mapping[str, str] = field(default_factory=dict)
    prices: Sequence[str] = ()
    progress: Progress | None = None
    notice: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        check_range("--concurrency", self.concurrency, 1, MOST_CONCURRENCY)
        check_range("--limit", self.limit, 1, 10**9)
        check_range("--seed", self.seed, 0, 2**63)

    @property
    def named(self) -> Sequence[ModelLike]:
        return [self.model] if isinstance(self.model, str) or callable(self.model) else self.model or ()

    @property
    def price_list(self) -> Sequence[str]:
        return [self.prices] if isinstance(self.prices, str) else self.prices

    def open_models(self) -> list[Model]:
        return self.priced([self.open(model) for model in self.named])

    def open(self, model: ModelLike) -> Model:
        return open_model(spelled_out(model) if isinstance(model, str) else model, self.base_url)

    def priced(self, models: list[Model]) -> list[Model]:
        """Give the models the prices of `--price IN/OUT`, in order."""
        prices = self.price_list
        if models and prices and len(prices) != len(models):
            raise InputError(f"There are {len(prices)} --price for {len(models)} models. Give one for each, in order.")
        for model, price in zip(models, prices, strict=False):
            read, _, written = price.partition("/")
            given = parse_settings([f"price_in={read}", f"price_out={written}"], f"--price {price} (as in 0.25/2)")
            model.set_price(given.price_in, given.price_out)
        return models

    @property
    def window_tokens(self) -> int | None:
        return None if self.window is None else parse_tokens(self.window, "--window")

    @asynccontextmanager
    async def gate(self) -> AsyncIterator[Gate]:
        async with Gate(
            None if self.ledger is None else Path(self.ledger),
            window=self.window_tokens,
            spend=None if self.spend is None else parse_amount(self.spend, "--spend"),
            concurrency=self.concurrency,
            dry_run=self.dry_run,
            batch=self.batch,
            progress=self.progress,
        ) as gate:
            yield gate


def check_range(what: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{what} is {value}. Give a number from {low:,} to {high:,}.")


def billed(result: B, gate: Gate) -> B:
    """Enter the command's spending and the gate's warnings in its result."""
    meter = gate.meter
    result.reused_calls = meter.reused
    if gate.dry_run:
        result.dry_run = Bound(meter.calls, meter.tokens, meter.usd)
    else:
        result.billed_calls, result.billed_tokens, result.billed_usd = meter.calls, meter.tokens, meter.usd
    if meter.lost:
        gate.warn(f"{meter.lost} attempts gave no reply but may have been billed; the totals leave them out.")
    result.stopped = str(gate.stopped) if gate.stopped else None
    result.warnings = [*gate.warnings, *result.warnings]
    return result
