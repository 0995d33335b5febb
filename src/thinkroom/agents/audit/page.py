"""The page of `audit`."""

from pathlib import Path
from statistics import fmean

from thinkroom.agents.audit.command import AuditResult
from thinkroom.agents.constants_table import constants_table, crossover_in_words, estimate
from thinkroom.core.words import number, percent
from thinkroom.report.page import Page, Table

_NAMES = {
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


def page(result: AuditResult) -> Page:
    totals, formats = result.totals, ", ".join(f"{count:,} {name}" for name, count in result.formats.items())
    page = Page("Audit", _decision(result), [crossover_in_words(result.crossover, result.crossover_interval)])
    if cited := [name for name, one in result.constants.items() if one.source == "paper" and name != "plateau"]:
        page.lines.append(f"That rests on the paper's {', '.join(cited).replace('_', ' ')}, not measured here.")
    others = [(words, result.estimates[name]) for name, words in _NAMES.items() if name in result.estimates]
    rows = [[words, one.basis, estimate(one)] for words, one in others]
    page.tables = [
        constants_table({name: one for name, one in result.constants.items() if name != "plateau"}),
        Table(["also measured", "on", "value"], [row for row in rows if row[2] != "none"], text_columns=2),
        Table(["not estimated", "why"], [row[:2] for row in rows if row[2] == "none"], text_columns=2, detail=True),
        _overpaid(result),
        Table(
            ["items in context, from", "picks", "among the newest ten", "if uniform"],
            [[str(c.crowd_from), number(c.picks), percent(c.newest), percent(c.uniform)] for c in result.concentration],
            "Concentration of picks",
            detail=True,
        ),
        Table(
            ["tool results, from", "compacting runs that delegate", "others that delegate"],
            [
                [
                    str(c.results_from),
                    f"{c.compacting_delegate} of {c.compacting}",
                    f"{c.others_delegate} of {c.others}",
                ]
                for c in result.compacting
            ],
            "Compaction and delegation",
            detail=True,
        ),
        Table(
            ["file", "problem", "broken lines"],
            [[one.path, one.problem or "", number(one.broken_lines)] for one in result.unread[:200]],
            "Not read",
            text_columns=2,
            detail=True,
        ),
    ]
    missing = [words for words, one in others if one.value is None]
    page.notes = [f"Too little data for: {'; '.join(missing)}."] * bool(missing)
    page.notes.append(
        f"Read {result.runs:,} runs ({formats}): {totals.model_calls:,} model calls, "
        f"{number(totals.input_tokens)} input and {number(totals.output_tokens)} output tokens, "
        f"{totals.tool_calls:,} tool calls with {number(totals.tool_errors)} errors, "
        f"{totals.delegations:,} delegations and {totals.compactions:,} compactions."
    )
    page.method = [
        "Estimates are measured on these logs, and their 95% intervals resample whole runs. A finding is a tool "
        "result; an item is a URL or a path that a search returned. The crossover and the overpayments are "
        "forecasts from He's model of delegation, which prices neither waiting time nor a subagent on a cheaper model."
    ]
    if len(cited) < len(result.constants) - 1:
        page.next_command = "add --json > audit.json, then thinkroom tree --findings N --from audit.json"
    return page


def _decision(result: AuditResult) -> str:
    past, delegating = result.share_past_crossover, result.share_delegating
    if past is None or delegating is None:
        return "None of these runs both used tools and could show a delegation, so there is no habit to judge."
    shares = f"{past:.0%} of {len(result.sizes):,} runs are large enough for it to pay, and {delegating:.0%} delegate"
    rate = result.estimates["delegation_rate"].interval
    if rate is None:
        return f"Too few runs to judge delegation: {shares}."
    ends = result.crossover_interval
    most, least = (fmean(end is not None and size > end for size, _ in result.sizes) for end in ends)
    if least <= rate[1] and rate[0] <= most:
        return f"These logs cannot tell whether delegation pays. At the best estimate, {shares}."
    return f"By findings per token, these runs delegate too {'often' if delegating > most else 'seldom'}: {shares}."


def _overpaid(result: AuditResult) -> Table:
    rows = [
        [
            " ".join(filter(None, (Path(one.path).name, one.run * (one.run not in one.path), one.opening))),
            one.should_have.replace("delegated", "delegated more") + ", perhaps" * (not one.certain),
            number(one.findings),
            f"{one.share:.0%}",
            number(one.tokens and float(f"{one.tokens:.2g}")),
        ]
        for one in result.overpaid
    ]
    return Table(["runs that overpaid most", "should have", "findings", "of its bill", "tokens"], rows, text_columns=2)
