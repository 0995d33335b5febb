"""What an audit could not read or count, in words for the user."""

from collections.abc import Sequence

from thinkroom.agents.audit.result import AuditTotals, UnreadFile
from thinkroom.agents.money.bills import Bill
from thinkroom.agents.money.breakdown import Breakdown, input_of_unknown_caching, unlogged_output
from thinkroom.agents.records import LogFile
from thinkroom.core.errors import InputError
from thinkroom.core.words import counted, money

_MOST_NAMED = 3
"""How many paths or models one message names, so that it stays a line or two long."""
_NOTABLE_SHARE = 0.01
"""A doubt about the dollars is worth a warning if it concerns more than this share of them."""


def unread_files(logs: Sequence[LogFile]) -> list[UnreadFile]:
    """Return the files that have a problem or any broken line."""
    return [
        UnreadFile(log.path, log.problem, log.broken_count, log.first_broken)
        for log in logs
        if log.problem or log.broken_count
    ]


def no_runs_error(paths: Sequence[str], unread: Sequence[UnreadFile]) -> InputError:
    """Return the error for paths that hold no agent at all."""
    return InputError(
        f"Found no agent runs in {', '.join(paths[:_MOST_NAMED])}{_examples(unread)}. "
        "Give logs of Claude Code, Codex, OpenTelemetry, ATIF or Inspect, or lists of messages."
    )


def gap_warnings(logs: Sequence[LogFile], totals: AuditTotals) -> list[str]:
    """Return a sentence for each way in which the totals may differ from what the user expects."""
    warnings = []
    unread = unread_files(logs)
    skipped = [file for file in unread if file.problem]
    if skipped:
        warnings.append(
            f"{len(skipped):,} of {len(logs):,} files were not read, or not to their end{_examples(skipped)}."
        )
    broken = [file for file in unread if file.broken_lines]
    if broken:
        broken_lines = sum(file.broken_lines for file in broken)
        warnings.append(f"{broken_lines:,} broken lines were left out{_examples(broken)}.")
    copies = sum(log.is_copy for log in logs)
    if copies:
        warnings.append(f"{copies:,} files only repeat what others hold, and count once.")
    if totals.calls_without_usage:
        warnings.append(f"{totals.calls_without_usage:,} model calls have no usage, so the totals leave them out.")
    unlogged = totals.unlogged_subagents
    if unlogged:
        warnings.append(f"The logs of {unlogged:,} subagents are missing, so the totals leave out their calls.")
    return warnings


def price_warnings(bills: Sequence[Bill], spend: Breakdown, totals: AuditTotals) -> list[str]:
    """Return a sentence for each reason why the dollars are unknown, too high or too low."""
    warnings = []
    unpriced = [model.model for model in spend.by_model if model.usd is None]
    if unpriced:
        names = ", ".join(unpriced[:_MOST_NAMED]) + (" and more" if len(unpriced) > _MOST_NAMED else "")
        warnings.append(
            f"The cost of {counted(totals.unpriced_calls, 'call')} is unknown, for want of a price or of a count "
            f"of tokens: {names}. Prices can be given under [prices] in thinkroom.toml."
        )
    least_usd = _NOTABLE_SHARE * (totals.priced_usd or 0)
    calls, usd = input_of_unknown_caching(bills)
    if usd > least_usd:
        warnings.append(
            f"The logs do not say what came from a cache in {counted(calls, 'call')}. That input is priced as fresh, "
            f"at {money(usd)}, which may be too much."
        )
    calls, usd = unlogged_output(bills)
    if usd > least_usd:
        warnings.append(
            f"The replies of {counted(calls, 'call')} are far longer than their logged output tokens. By their "
            f"length, the dollars are about {money(usd)} too low."
        )
    return warnings


def _examples(files: Sequence[UnreadFile]) -> str:
    """Return the first few files and their faults in parentheses, such as ` (a.txt: not JSON)`, or else nothing."""
    if not files:
        return ""
    examples = []
    for file in files[:_MOST_NAMED]:
        fault = file.problem or f"line {file.first_broken[0]} is broken"
        examples.append(f"{file.path}: {fault}")
    if len(files) > _MOST_NAMED:
        examples.append("--json names all")
    return f" ({'; '.join(examples)})"
