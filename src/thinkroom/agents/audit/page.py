"""The page of `audit`: money first, and then the model of delegation."""

from thinkroom.agents.audit.model_page import model_in_words, model_tables
from thinkroom.agents.audit.money_page import headline, money_lines, money_tables
from thinkroom.agents.audit.result import AuditResult
from thinkroom.agents.glossary import AGENT_WORDS
from thinkroom.core.words import number
from thinkroom.report.page import Page, Table

_MOST_UNREAD_ROWS = 200
"""The most unread files that the page lists. A wrong folder can have thousands, and the JSON has them all."""
_PRICES_NOTE = "Dollars are each day's list prices, or yours in thinkroom.toml. A subscription is billed differently."
_METHODS = (
    "Savings are replayed: the logged calls are priced again with one thing changed. No model is called, so nothing "
    "here says whether the work would be as good.",
    "Estimates are measured on these logs, and their 95% intervals resample whole runs. A finding is a tool result; an "
    "item is a URL or a path that a search returned. The crossovers are forecasts from He's model of delegation, which "
    "prices neither waiting time nor a subagent on a cheaper model.",
)


def page(result: AuditResult) -> Page:
    """Return what the runs cost and what would save money, and then the measurements of delegation."""
    tables = [*money_tables(result), *model_tables(result), _unread_table(result)]
    notes = [model_in_words(result), _totals_in_words(result)]
    if result.totals.priced_usd is not None:
        notes.append(_PRICES_NOTE)
    next_command = "--report audit.html has the plots and the other measurements"
    if any(constant.source == "measured" for constant in result.constants.values()):
        next_command += ", and --json > audit.json feeds thinkroom tree --findings N --from audit.json"
    return Page(
        title="Audit",
        decision=headline(result),
        lines=money_lines(result),
        tables=tables,
        notes=notes,
        method=list(_METHODS),
        next_command=next_command,
        names=[spend.model for spend in result.spend.by_model],
        glossary=AGENT_WORDS,
    )


def _totals_in_words(result: AuditResult) -> str:
    totals = result.totals
    formats = ", ".join(f"{count:,} {name}" for name, count in result.formats.items())
    return (
        f"Read {result.runs:,} runs ({formats}): {totals.model_calls:,} model calls, "
        f"{number(totals.input_tokens)} input and {number(totals.output_tokens)} output tokens, "
        f"{totals.tool_calls:,} tool calls with {number(totals.tool_errors)} errors, "
        f"{totals.delegations:,} delegations and {totals.compactions:,} compactions."
    )


def _unread_table(result: AuditResult) -> Table:
    rows = [[file.path, file.problem or "", number(file.broken_lines)] for file in result.unread[:_MOST_UNREAD_ROWS]]
    return Table(
        ["file", "problem", "broken lines"], rows, "Files that could not be read in full", text_columns=2, detail=True
    )
