"""The page of `check retention`."""

from thinkroom.agents.constants_table import constants_table
from thinkroom.checks.retention.command import RetentionResult, TwoTiers
from thinkroom.checks.shared import nothing_checked
from thinkroom.core.words import counted, number, percent, with_span
from thinkroom.report.page import Page, Table, spent


def page(result: RetentionResult) -> Page:
    done = [one for one in result.models or [result] if one.curve]
    if not done:
        return nothing_checked("Retention", result)
    page = Page("Retention", _decision(done[0]), list(map(_decision, done[1:])))
    for one in done:
        of = f"{one.model}" if result.models else ""
        rows = [[str(p.findings), number(p.summaries), with_span(p.kept), percent(p.fitted)] for p in one.curve]
        page.tables.append(Table(["findings", "summaries", "findings kept", "fitted"], rows, of))
        page.tables += [constants_table(one.constants)] if one.constants else []
        page.lines += [f"{of}: " * bool(of) + _two_tiers(one.two_tiers)] if one.two_tiers else []
    page.notes = [f"Measured live, asking for at most {result.words} words (--words).", *spent(result)]
    page.method = [
        "Each note holds one made-up place and its figure. A finding is kept where the summary gives the figure with "
        "the right name. The curve is fitted by likelihood, and its intervals resample the summaries."
    ]
    page.next_command = "add --json > retention.json, then thinkroom tree --findings N --from retention.json"
    return page


def _decision(one: RetentionResult) -> str:
    first, last = one.curve[0], one.curve[-1]
    if one.lossless_plateau == last.findings:
        return f"{one.model} keeps nearly all of up to {last.findings} findings, the most that were tried."
    few = f"{first.kept.value:.0%} of {first.findings}" if first.findings > 1 else f"{first.kept.value:.0%} of lone"
    few = f"nearly all of up to {one.lossless_plateau}" if (one.lossless_plateau or 0) > 1 else few
    return f"{one.model} keeps {few} findings in a summary, and {last.kept.value:.0%} of {last.findings}."


def _two_tiers(tree: TwoTiers) -> str:
    flat = f" One agent kept {with_span(tree.flat)}." if tree.flat else ""
    forecast = (
        f" The paper's law forecasts {percent(tree.forecast)}, "
        f"or {percent(tree.forecast_by_findings)} if the root counts findings, not reports."
    ) * (tree.forecast is not None)
    return f"Two tiers of {tree.fan_out} kept {with_span(tree.kept)} in {counted(tree.trees, 'tree')}.{forecast}{flat}"
