"""The part of an audit's page that is about the paper's model of delegation: its verdict, constants and tables."""

from thinkroom.agents.audit.money_page import run_label
from thinkroom.agents.audit.result import AuditResult, GroupExponents, OverpaidRun
from thinkroom.agents.constants_table import constants_table, crossover_in_words, value_with_interval
from thinkroom.agents.money.bills import UNNAMED
from thinkroom.core.words import counted, figure, number, percent
from thinkroom.delegation.constants import Constant
from thinkroom.report.page import Table

_ESTIMATE_LABELS = {
    "dollar_exponent": "dollars against rounds",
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
_ABOUT_EXPONENTS = (
    "A cost exponent says how an agent's bill grows with its calls: at 1 it grows in proportion, and at 2 twice the "
    "calls cost four times as much. The crossover is counted in findings."
)


def model_in_words(result: AuditResult) -> str:
    """Return the model's verdict on the runs, and the crossovers behind it."""
    notes = [
        _verdict_in_words(result),
        crossover_in_words(result.crossover, result.crossover_interval, "For equal tokens"),
    ]
    if result.dollar_crossover:
        in_dollars = result.dollar_crossover
        notes.append(crossover_in_words(in_dollars.value, in_dollars.interval, "For equal dollars"))
    from_paper = [name.replace("_", " ") for name, one in _measurable(result).items() if one.source == "paper"]
    if from_paper:
        notes.append(f"That uses the paper's values of {', '.join(from_paper)}, measured on another system.")
    return " ".join(notes)


def model_tables(result: AuditResult) -> list[Table]:
    """Return the constants and the exponents by group, and then the tables that only the report shows."""
    models = {model: group for model, group in result.exponents_by_model.items() if model != UNNAMED}
    return [
        constants_table(_measurable(result), "The constants of delegation"),
        _exponents_table(result.exponents_by_format | models),
        _overpaid_table(result),
        *_estimate_tables(result),
        _use_table(result),
        _carry_table(result),
        _concentration_table(result),
        _compaction_table(result),
    ]


def _measurable(result: AuditResult) -> dict[str, Constant]:
    """Return the constants without the plateau, which logs cannot measure and so would only ever be the paper's."""
    return {name: constant for name, constant in result.constants.items() if name != "plateau"}


def _verdict_in_words(result: AuditResult) -> str:
    if result.verdict == "no runs":
        return "None of these runs both used tools and could show a delegation, so there is no habit to judge."
    shares = (
        f"{result.share_past_crossover:.0%} of {counted(len(result.sizes), 'run')} are past the crossover in tokens, "
        f"and {result.share_delegating:.0%} delegate"
    )
    question = "whether subagents deliver more findings for the spend, once what their reports lose is counted"
    if result.verdict == "too few runs":
        return f"There are too few runs to judge {question}."
    if result.verdict == "cannot tell":
        return f"These logs cannot tell {question}. At the best estimate, {shares}."
    return f"By the paper's model of findings for the spend, these runs delegate {result.verdict}: {shares}."


def _exponents_table(groups: dict[str, GroupExponents]) -> Table:
    """Return a row for each format and model that has enough runs for any of its exponents."""
    rows = []
    for name, group in groups.items():
        estimates = (group.cost_exponent, group.dollar_exponent, group.crowding)
        if all(estimate.value is None for estimate in estimates):
            continue
        cells = ["too few" if estimate.value is None else value_with_interval(estimate) for estimate in estimates]
        if group.crossover is not None:
            crossover = figure(group.crossover)
        else:
            crossover = "unknown" if group.cost_exponent.value is None else "never"
        rows.append([name, number(group.runs), *cells, crossover])
    header = ["format or model", "runs", "cost, in tokens", "cost, in dollars", "crowding", "crossover"]
    return Table(header, rows, "Exponents", caption=_ABOUT_EXPONENTS)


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
        Table(["measure", "measured on", "value"], measured, "Other measurements", text_columns=2, detail=True),
        Table(["measure", "why not"], not_estimated, "What could not be measured", text_columns=2, detail=True),
    )


def _overpaid_table(result: AuditResult) -> Table:
    """Return the runs at the wrong depth. They are shown only under a verdict, and only those that bear it out."""
    wrong_way = {"too often": "stayed flat", "too seldom": "delegated"}.get(result.verdict)
    rows = [_overpaid_row(run) for run in result.overpaid if run.should_have == wrong_way]
    header = ["run", "should have", "findings", "of its tokens", "tokens"]
    return Table(header, rows, "Runs that overpaid in tokens, by the paper's model", text_columns=2, detail=True)


def _overpaid_row(run: OverpaidRun) -> list[str]:
    advice = "delegated more" if run.should_have == "delegated" else "stayed flat"
    rough_tokens = None if run.tokens is None else float(f"{run.tokens:.2g}")  # a forecast is good to two digits
    return [run_label(run), advice, number(run.findings), f"{run.share:.0%}", number(rough_tokens)]


def _use_table(result: AuditResult) -> Table:
    """Return the paper's table 2, with chances down the side and crowds along the top."""
    cells = {(use.chances_from, use.crowd_from): f"{use.share:.0%} of {use.items:,}" for use in result.item_use}
    crowds = sorted({crowd for _, crowd in cells})
    rows = [
        [str(chances), *(cells.get((chances, crowd), "") for crowd in crowds)]
        for chances in sorted({chances for chances, _ in cells})
    ]
    header = ["tool calls left, from", *(f"from {crowd} in context" for crowd in crowds)]
    title = "Items ever used, by the crowd at their arrival (the paper's table 2)"
    caption = (
        "An item is a URL or a path that a search returned. Each cell is the share of items that were ever used, by "
        "how many tool calls were left and how many items were in the context when they arrived."
    )
    return Table(header, rows, title, detail=True, caption=caption)


def _carry_table(result: AuditResult) -> Table:
    header = ["items returned, from", "searches", "mean items", "named", "share named", "1 ÷ mean items"]
    rows = [
        [
            str(band.items_from),
            number(band.hops),
            figure(band.items),
            number(band.carried, 2),
            percent(band.share),
            percent(1 / band.items),
        ]
        for band in result.carry_forward
    ]
    return Table(header, rows, "Items that the turn after a search names (the paper's table 3)", detail=True)


def _concentration_table(result: AuditResult) -> Table:
    header = ["items in context, from", "picks", "among the newest ten", "if at random"]
    rows = [
        [str(band.crowd_from), number(band.picks), percent(band.newest), percent(band.uniform)]
        for band in result.concentration
    ]
    caption = "This is how often the item that an agent picks is among the newest ten, beside a pick at random."
    return Table(header, rows, "Concentration of picks", detail=True, caption=caption)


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
