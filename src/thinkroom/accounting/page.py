"""The page of a ledger."""

from thinkroom.accounting.result import LedgerResult
from thinkroom.core.words import counted, money, number
from thinkroom.report.page import Page, Table

_METHOD = (
    "The ledger keeps every call that you have paid for, so that no command pays for it twice. Tokens are as each "
    "model reported them, and a model's cost covers only its calls with a known price."
)


def page(ledger: LedgerResult) -> Page:
    """Return what the ledger's calls have cost, in all and by model."""
    notes = []
    if ledger.deleted_calls or ledger.deleted_requests:
        requests = counted(ledger.deleted_requests, "recorded request")
        notes.append(f"Deleted {counted(ledger.deleted_calls, 'call')} and {requests}.")
    if ledger.requests:
        notes.append(f"It has {counted(ledger.requests, 'recorded request')}, which plan, run and compare can read.")
    if ledger.open_batches:
        notes.append(f"{ledger.open_batches} batches are still out. Run their command again to collect them.")
    if not ledger.models:
        return Page("Ledger", f"{ledger.path} holds no calls.", notes=notes)
    if lost := sum(spend.lost_attempts for spend in ledger.models):
        notes.append(f"{lost:,} more attempts gave no reply, and may have been billed.")
    rows = [
        [spend.model, number(spend.calls), number(spend.input_tokens), number(spend.output_tokens), money(spend.usd)]
        for spend in ledger.models
    ]
    return Page(
        title="Ledger",
        decision=_decision(ledger),
        tables=[Table(["model", "calls", "input tokens", "output tokens", "cost"], rows, heading="Spending by model")],
        notes=notes,
        method=[_METHOD],
    )


def _decision(ledger: LedgerResult) -> str:
    calls = sum(spend.calls for spend in ledger.models)
    unpriced = sum(spend.unpriced_calls for spend in ledger.models)
    sentence = f"{ledger.path} holds {calls:,} calls"
    if unpriced < calls:
        sentence += f", which cost {money(sum(spend.usd or 0 for spend in ledger.models))}"
        if unpriced:
            sentence += f" besides {unpriced:,} with no known price"
    return f"{sentence}."
