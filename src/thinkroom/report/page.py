"""What a result has to say, apart from where it is shown. All strings are plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from thinkroom.core.result import Billed
from thinkroom.core.words import money, number


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    text_columns: int = 1
    """The leading columns that hold words; the rest hold figures."""
    marked: int | None = None
    """The row that the decision is about."""
    detail: bool = False
    """Left out of the terminal."""


@dataclass
class Page:
    title: str
    decision: str
    lines: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    method: list[str] = field(default_factory=list)
    """How it was measured."""
    next_command: str = ""


def unmeasured(title: str, result: Billed) -> Page:
    """The page of a dry run, or of a command that stopped before it had anything to show."""
    if (bound := result.dry_run) is None:
        return Page(title, "Nothing was finished within --spend.", notes=spent(result))
    price = f" ({money(bound.usd)})" if bound.usd else ""
    decision = f"Dry run: at most {bound.calls:,} new calls and {number(bound.tokens)} tokens{price}. Nothing was sent."
    stored = f" {result.reused_calls:,} more calls are in the ledger already." if result.reused_calls else ""
    return Page(title, decision, [f"That counts every call at its cap; replies are usually far shorter.{stored}"])


def spent(result: Billed) -> list[str]:
    if not result.billed_calls and not result.reused_calls:
        return []
    price = f", {money(result.billed_usd)}" if result.billed_usd else ""
    stored = f"; {result.reused_calls:,} came from the ledger" if result.reused_calls else ""
    return [f"Paid for {result.billed_calls:,} calls ({number(result.billed_tokens)} tokens{price}){stored}."]


def origin(models: Sequence[str]) -> str:
    return "replayed" if all(model.startswith("recorded:") for model in models) else "measured live"
