"""The page of a ledger."""

from thinkroom.accounting.command import LedgerResult
from thinkroom.core.words import money, number
from thinkroom.report.page import Page, Table


def page(ledger: LedgerResult) -> Page:
    models, notes = ledger.models, []
    if ledger.open_batches:
        notes.append(f"{ledger.open_batches} batches are still out. Run their command again to collect them.")
    if not models:
        return Page("Ledger", f"{ledger.path} holds no calls.", notes=notes)
    calls, unpriced = sum(model.calls for model in models), sum(model.unpriced_calls for model in models)
    cost = f", which cost {money(sum(model.usd or 0 for model in models))}" if unpriced < calls else ""
    rest = f" besides {unpriced:,} with no known price" if 0 < unpriced < calls else ""
    if lost := sum(model.lost_attempts for model in models):
        notes.append(f"{lost:,} more attempts gave no reply, and may have been billed.")
    rows = [[m.model, number(m.calls), number(m.input_tokens), number(m.output_tokens), money(m.usd)] for m in models]
    table = Table(["model", "calls", "input tokens", "output tokens", "cost"], rows)
    decision = f"{ledger.path} holds {calls:,} calls{cost}{rest}."
    return Page("Ledger", decision, [], [table], notes, ["Tokens are as each model reported them."])
