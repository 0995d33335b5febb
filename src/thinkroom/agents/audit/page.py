"""The page of `audit`."""

from pathlib import Path
from statistics import fmean

from thinkroom.agents.audit.result import AuditResult, OverpaidRun
from thinkroom.agents.constants_table import constants_table, crossover_in_words, value_with_interval
from thinkroom.core.words import number, percent
from thinkroom.report.page import Page, Table

_ESTIMATE_LABELS = {
    "tool_error_rate": "tool results that are errors",
    "compaction_survival": "context left by a compaction",
    "delegation_rate": "runs that delegate",
    "fan_out": "subagents started at once",
    "depth": "tiers, in runs that delegate",
    "crowding_aggregate": "crowding, from run totals",
    "crowding_picks": "crowding, from the age of picks",
    "crowding_used": "crowding, from items used",
    "crowding_cited": "crowding, from items cited",
    "keep_null": "items that match another run's turn",
    "subagent_found_named": "subagents' finds that reports name",
    "subagent_found_used": "subagents' finds that parents use",
    "subagent_named_used": "reported items that parents use",
    "failure_slope": "log odds of failure per log hand-offs",
    "odds_per_doubled_context": "odds of delegating, context doubled",
    "odds_per_doubled_turns": "odds of delegating, turns doubled",
    "compaction_delegation_gap": "extra delegation in compacting runs",
}
"""The estimates that are shown besides the constants, in their order on the page."""
_MOST_UNREAD_ROWS = 200
"""The most unread files that the page lists. A wrong folder can have thousands, and the JSON has them all."""
_METHOD = (
    "Estimates are measured on these logs, and their 95% intervals resample whole runs. A finding is a tool "
    "result; an item is a URL or a path that a search returned. The crossover and the overpayments are "
    "forecasts from He's model of delegation, which prices neither waiting time nor a subagent on a cheaper model."
)


def page(result: AuditResult) -> Page:
    """Return whether the runs delegate too often or too seldom, and the measurements behind that."""
    # Logs cannot measure the plateau, so it would only ever be the paper's.
    constants = {name: constant for name, constant in result.constants.items() if name != "plateau"}
    from_paper = [name.replace("_", " ") for name, constant in constants.items() if constant.source == "paper"]
    measured, not_estimated = _estimate_tables(result)

    lines = [crossover_in_words(result.crossover, result.crossover_interval)]
    if from_paper:
        lines.append(f"That rests on the paper's {', '.join(from_paper)}, not measured here.")
    tables = [
        constants_table(constants),
        measured,
        not_estimated,
        _overpaid_table(result),
        _concentration_table(result),
        _compaction_table(result),
        _unread_table(result),
    ]
    notes = []
    if not_estimated.rows:
        notes.append(f"Too little data for: {'; '.join(label for label, _ in not_estimated.rows)}.")
    notes.append(_totals_in_words(result))
    next_command = ""
    if len(from_paper) < len(constants):
        next_command = "add --json > audit.json, then thinkroom tree --findings N --from audit.json"
    return Page("Audit", _decision(result), lines, tables, notes, [_METHOD], next_command)


def _decision(result: AuditResult) -> str:
    """Return the verdict. There is one only if the share of runs that delegate is clear of the share that should."""
    share_past = result.share_past_crossover
    share_delegating = result.share_delegating
    if share_past is None or share_delegating is None:
        return "None of these runs both used tools and could show a delegation, so there is no habit to judge."
    shares = (
        f"{share_past:.0%} of {len(result.sizes):,} runs are large enough for it to pay, "
        f"and {share_delegating:.0%} delegate"
    )
    delegating_interval = result.estimates["delegation_rate"].interval
    if delegating_interval is None:
        return f"Too few runs to judge delegation: {shares}."

    fewest_delegating, most_delegating = delegating_interval
    lowest_crossover, highest_crossover = result.crossover_interval
    most_past = _share_past(lowest_crossover, result)
    fewest_past = _share_past(highest_crossover, result)
    if fewest_past <= most_delegating and fewest_delegating <= most_past:
        return f"These logs cannot tell whether delegation pays. At the best estimate, {shares}."
    how = "often" if share_delegating > most_past else "seldom"
    return f"By findings per token, these runs delegate too {how}: {shares}."


def _share_past(crossover: float | None, result: AuditResult) -> float:
    """Return the share of the runs that are larger than a crossover. None is one that no run reaches."""
    if crossover is None:
        return 0.0
    return fmean(size > crossover for size, _ in result.sizes)


def _totals_in_words(result: AuditResult) -> str:
    totals = result.totals
    formats = ", ".join(f"{count:,} {name}" for name, count in result.formats.items())
    return (
        f"Read {result.runs:,} runs ({formats}): {totals.model_calls:,} model calls, "
        f"{number(totals.input_tokens)} input and {number(totals.output_tokens)} output tokens, "
        f"{totals.tool_calls:,} tool calls with {number(totals.tool_errors)} errors, "
        f"{totals.delegations:,} delegations and {totals.compactions:,} compactions."
    )


def _estimate_tables(result: AuditResult) -> tuple[Table, Table]:
    """Return a table of the estimates that have a value, and one of those that have none."""
    measured = []
    not_estimated = []
    for name, label in _ESTIMATE_LABELS.items():
        estimate = result.estimates.get(name)
        if estimate is None:
            continue
        if estimate.value is None:
            not_estimated.append([label, estimate.basis])
        else:
            measured.append([label, estimate.basis, value_with_interval(estimate)])
    return (
        Table(["also measured", "on", "value"], measured, text_columns=2),
        Table(["not estimated", "why"], not_estimated, text_columns=2, detail=True),
    )


def _overpaid_table(result: AuditResult) -> Table:
    header = ["runs that overpaid most", "should have", "findings", "of its bill", "tokens"]
    return Table(header, [_overpaid_row(run) for run in result.overpaid], text_columns=2)


def _overpaid_row(run: OverpaidRun) -> list[str]:
    name = Path(run.path).name
    if run.run not in run.path:  # many files are named after their run
        name += f" {run.run}"
    if run.opening:
        name += f" {run.opening}"
    advice = "delegated more" if run.should_have == "delegated" else "stayed flat"
    if not run.certain:
        advice += ", perhaps"
    rough_tokens = None if run.tokens is None else float(f"{run.tokens:.2g}")  # a forecast is good to two digits
    return [name, advice, number(run.findings), f"{run.share:.0%}", number(rough_tokens)]


def _concentration_table(result: AuditResult) -> Table:
    header = ["items in context, from", "picks", "among the newest ten", "if uniform"]
    rows = [
        [str(band.crowd_from), number(band.picks), percent(band.newest), percent(band.uniform)]
        for band in result.concentration
    ]
    return Table(header, rows, "Concentration of picks", detail=True)


def _compaction_table(result: AuditResult) -> Table:
    header = ["tool results, from", "compacting runs that delegate", "others that delegate"]
    rows = [
        [
            str(band.results_from),
            f"{band.compacting_delegate} of {band.compacting}",
            f"{band.others_delegate} of {band.others}",
        ]
        for band in result.compacting
    ]
    return Table(header, rows, "Compaction and delegation", detail=True)


def _unread_table(result: AuditResult) -> Table:
    rows = [[file.path, file.problem or "", number(file.broken_lines)] for file in result.unread[:_MOST_UNREAD_ROWS]]
    return Table(["file", "problem", "broken lines"], rows, "Not read", text_columns=2, detail=True)
