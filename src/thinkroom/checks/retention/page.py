"""The page of `check retention`."""

from dataclasses import replace

from thinkroom.agents.constants_table import constants_table
from thinkroom.checks.retention.result import RetentionPoint, RetentionResult, TwoTierResult
from thinkroom.checks.shared import nothing_checked
from thinkroom.core.words import counted, number, percent, with_span
from thinkroom.report.page import Page, Table, spent

_METHOD = (
    "The model was asked to summarise short notes. Each note holds one finding, which is a made-up place and a figure "
    "about it. A finding is kept if the summary gives the figure with the right name. The curve is fitted by maximum "
    "likelihood, and its intervals come from resampling the summaries."
)
_CURVE_COLUMNS = {
    "findings": "Each summary was made from this many findings.",
    "findings kept": "This share of them came back in the summary. The 95% interval is in brackets.",
    "fitted": "This is the share that the fitted curve gives.",
}


def page(result: RetentionResult) -> Page:
    """Return what each model's summaries keep, the constants fitted to that, and how its trees did."""
    measured = [model for model in result.models or [result] if model.curve]
    if not measured:
        return nothing_checked("Retention", result)
    page = Page("Retention", _describe_curve(measured[0]), method=[_METHOD])
    page.lines = [_describe_curve(model) for model in measured[1:]]
    page.names = [model.model or "" for model in measured]
    for model in measured:
        name = f"{model.model}" if result.models else ""
        page.tables.append(_curve_table(model.curve, title=name))
        if model.constants:
            heading = f"The constants that tree takes for {model.model}"
            page.tables.append(replace(constants_table(model.constants), heading=heading))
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
    header = ["findings", "summaries", "findings kept", "fitted"]
    heading = f"What the summaries of {title} kept" if title else "What the summaries kept"
    return Table(header, rows, title, heading=heading, meanings=_CURVE_COLUMNS)


def _describe_two_tiers(tiers: TwoTierResult) -> str:
    sentences = [
        f"Two tiers of agents, {tiers.fan_out} wide, kept {with_span(tiers.kept)} in {counted(tiers.trees, 'tree')}."
    ]
    if tiers.forecast is not None:
        sentences.append(
            f"The paper's method forecasts {percent(tiers.forecast)}. If the top agent is crowded by all the findings "
            f"in its reports, and not by the number of reports, the forecast is {percent(tiers.forecast_by_findings)}."
        )
    if tiers.flat:
        sentences.append(f"One agent kept {with_span(tiers.flat)}.")
    return " ".join(sentences)
