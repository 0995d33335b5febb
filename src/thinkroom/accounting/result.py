"""The result of `ledger`."""

from msgspec import Struct

from thinkroom.core.result import Result


class ModelSpend(Struct, frozen=True):
    """What one model has cost. Totals are over the calls that report them, and None where none does."""

    model: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    usd: float | None
    unpriced_calls: int
    lost_attempts: int
    """They gave no reply, but may have been billed."""


class LedgerResult(Result, kw_only=True):
    """What a ledger holds."""

    path: str
    models: list[ModelSpend]
    open_batches: int
    requests: int = 0
    """Those that a server has recorded."""
    deleted_calls: int = 0
    deleted_requests: int = 0
