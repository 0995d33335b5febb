"""The page of `check retention`."""

from thinkroom.agents.constants_table import constants_table
from thinkroom.checks.retention.result import RetentionPoint, RetentionResult, TwoTierResult
from thinkroom.checks.shared import nothing_checked
from thinkroom.core.words import counted, number, percent, with_span
from thinkroom.report.page import Page, Table, spent

_METHOD = (
    "Each note holds one made-up place and its figure. A finding is kept where the summary gives the figure with "
    "the right name. The curve is fitted by likelihood, and its intervals resample the summaries."
)


def page(result: RetentionResult) -> Page:
    """Return what each model's summaries keep, the constants fitted to that, and how its trees did."""
    measured = [model for model in result.models or [result] if model.curve]
    if not measured:
        return nothing_checked("Retention", result)
    page = Page("Retention", _describe_curve(measured[0]), method=[_METHOD])
    page.lines = [_describe_curve(model) for model in measured[1:]]
    for model in measured:
        name = f"{model.model}" if result.models else ""
        page.tables.append(_curve_table(model.curve, title=name))
        if model.constants:
            page.tables.append(constants_table(model.constants))
        if model.two_tiers:
            prefix = f"{name}: " if name else ""
            page.lines.append(prefix + _describe_two_tiers(model.two_tiers))
    page.notes = [f"Measured live, asking for at most {result.words} words (--words).", *spent(result)]
    page.next_command = "add --json > retention.json, then thinkroom tree --findings N --from retention.json"
    return page


def _describe_curve(result: RetentionResult) -> str:
    smallest = result.curve[0]
    largest = result.curve[-1]
    plateau = result.lossless_plateau or 0
    if plateau == largest.findings:
        return f"{result.model} keeps nearly all of up to {largest.findings} findings, the most that were tried."
    if plateau > 1:
        of_few = f"nearly all of up to {plateau}"
    elif smallest.findings > 1:
        of_few = f"{smallest.kept.value:.0%} of {smallest.findings}"
    else:
        of_few = f"{smallest.kept.value:.0%} of lone"
    return f"{result.model} keeps {of_few} findings in a summary, and {largest.kept.value:.0%} of {largest.findings}."


def _curve_table(curve: list[RetentionPoint], title: str) -> Table:
    rows = [
        [str(point.findings), number(point.summaries), with_span(point.kept), percent(point.fitted)] for point in curve
    ]
    return Table(["findings", "summaries", "findings kept", "fitted"], rows, title)


def _describe_two_tiers(tiers: TwoTierResult) -> str:
    sentences = [f"Two tiers of {tiers.fan_out} kept {with_span(tiers.kept)} in {counted(tiers.trees, 'tree')}."]
    if tiers.forecast is not None:
        sentences.append(
            f"The paper's law forecasts {percent(tiers.forecast)}, "
            f"or {percent(tiers.forecast_by_findings)} if the root counts findings, not reports."
        )
    if tiers.flat:
        sentences.append(f"One agent kept {with_span(tiers.flat)}.")
    return " ".join(sentences)
