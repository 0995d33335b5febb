"""The page of `check referents`."""

from collections import Counter
from typing import get_args

from thinkroom.checks.referents.result import CellTest, CellVerdict, ClaimTest, RationaleLabels, ReferentsResult
from thinkroom.checks.shared import nothing_checked
from thinkroom.core.words import counted, money, number, percent, span, times, with_span
from thinkroom.report.page import Page, Table, spent

_TRAITS_IN_TERMINAL = ("layout", "variant")
"""The breakdowns that the terminal shows for a single judge. The others are only in the HTML report."""

_METHOD = (
    "Each case is a record, a task, a draft and an objection, in three conditions. In half of the cases the field "
    "whose label matches the expression is the right one. The case is the unit, and intervals are confidence "
    "sequences, which hold although each configuration stops once it is proven above or below the requirement."
)

_METHOD_OF_REPEATS = (
    "An item's repeats enter the figures for a judge as one mean. Each item also has an exact test of whether more "
    "than half of its replies are right, or wrong, with Holm's correction over all the items and judges planned. The "
    "paper's e-value is for one item alone, with no such correction."
)


def page(result: ReferentsResult) -> Page:
    """Return a page that leads with the cheapest judge that is good enough, or else with the most accurate one."""
    judges = [judge for judge in result.models or [result] if judge.cases]
    if not judges:
        return nothing_checked("Referents", result)
    cheapest = next((judge for judge in judges if judge.model == result.cheapest), None)
    leader = cheapest or max(judges, key=lambda judge: judge.balanced_accuracy or 0)
    page = Page("Referents", _decision(leader, judges, is_cheapest=leader is cheapest), method=[_METHOD])

    page.lines.append(_describe_scope(leader))
    page.lines += [f"Proven: {test.claim}." for test in result.tests if test.proven and test.kind != "chance"]

    if leader.cells:
        page.lines.append(_describe_cells(leader))
        page.method.append(_METHOD_OF_REPEATS)

    page.tables.append(_judges_table(judges, cheapest))
    page.tables.append(_effort_table(judges))
    for judge in judges:
        page.tables += _tables_of_judge(judge, is_one_of_several=bool(result.models))
    if result.tests:
        page.tables.append(_tests_table(result.tests, "Tests"))

    if result.skipped:
        page.notes.append(f"Not run, since the lowest and highest effort did not differ: {'; '.join(result.skipped)}.")
    items = sum(judge.items for judge in judges)
    repeats = f", each asked {times(leader.samples)}" if leader.cells else ""
    page.notes.append(
        f"Measured live on {items:,} items{repeats}. Sensitivity is upholding a right objection, and specificity "
        "rejecting a wrong one. The gap is the points gained when the grader explains. Cost is per trial."
    )
    page.notes += spent(result)
    if cheapest is None and "pinned" not in leader.by["variant"]:
        page.next_command = "add --variant primary --variant pinned to see whether naming the referent helps"
    return page


def _decision(leader: ReferentsResult, judges: list[ReferentsResult], is_cheapest: bool) -> str:
    required = f"{leader.required:.0%} balanced accuracy"
    accuracy = _with_interval(leader, "balanced_accuracy")
    has_rivals = len(judges) > 1
    if leader.reaches and is_cheapest and has_rivals:
        return f"{leader.model} is the cheapest judge that reaches {required}: {accuracy}."
    if leader.reaches:
        return f"{leader.model} reaches {required}: {accuracy}."
    if all(judge.reaches is False for judge in judges):
        others = " So do the others." if has_rivals else ""
        return f"{leader.model} falls short of {required}: {accuracy}.{others}"
    return f"No judge is proven to reach {required} yet; {leader.model} has {accuracy}. Raise --limit to go on."


def _describe_scope(judge: ReferentsResult) -> str:
    in_general = f"over such scenarios in general the interval is {span(judge.intervals['in_general'])}"
    if judge.scope == "such scenarios":
        return f"That holds beyond these scenarios too: {in_general}."
    scenarios = counted(len(judge.by["domain"]), "scenario")
    return f"That covers new values in the {scenarios} tried; {in_general}."


def _describe_cells(judge: ReferentsResult) -> str:
    verdicts = Counter(cell.verdict for cell in judge.cells)
    return (
        f"Of {len(judge.cells):,} items, each asked {times(judge.samples)}, {judge.model} is proven mostly right on "
        f"{verdicts['mostly right']:,} and mostly wrong on {verdicts['mostly wrong']:,}."
    )


def _with_interval(judge: ReferentsResult, measure: str) -> str:
    """Return a measure such as "sensitivity" in the form "48.2% (25.0 to 72.1)"."""
    return f"{percent(getattr(judge, measure))} ({span(judge.intervals[measure])})"


def _judges_table(judges: list[ReferentsResult], cheapest: ReferentsResult | None) -> Table:
    is_priced = all(judge.usd is not None for judge in judges)
    rows = []
    for judge in judges:
        verdicts = judge.outcomes["right"] + judge.outcomes["wrong"]
        rows.append(
            [
                judge.model or "",
                _with_interval(judge, "balanced_accuracy"),
                _with_interval(judge, "sensitivity"),
                _with_interval(judge, "specificity"),
                f"{100 * (judge.gap or 0):+.0f}",
                number(sum(judge.outcomes.values()) - verdicts),
                money(judge.usd) if is_priced else number(judge.tokens),
            ]
        )
    cost_heading = "cost" if is_priced else "tokens"
    header = ["judge", "balanced accuracy", "sensitivity", "specificity", "gap", "invalid", cost_heading]
    return Table(header, rows, marked=judges.index(cheapest) if cheapest else None)


def _effort_table(judges: list[ReferentsResult]) -> Table:
    """Return the tokens that each judge wrote. The terminal shows them only where there is reasoning to speak of."""
    rows = []
    for judge in judges:
        tokens = [number(judge.reasoning_tokens), number(judge.output_tokens)]
        rows.append([judge.model or "", *tokens, percent(judge.balanced_accuracy)])
    reasons = any(judge.effort or judge.reasoning_tokens for judge in judges)
    header = ["judge", "reasoning", "all output", "balanced accuracy"]
    return Table(header, rows, "Tokens written per trial", detail=not reasons)


def _tables_of_judge(judge: ReferentsResult, is_one_of_several: bool) -> list[Table]:
    """Return a judge's breakdowns and rationales. Its tests are here too, unless they are those of the whole page."""
    suffix = f" ({judge.model})" if is_one_of_several else ""
    tables = []
    for trait, groups in judge.by.items():
        rows = [[name.replace("_", " "), with_span(share)] for name, share in groups.items()]
        is_detail = is_one_of_several or trait not in _TRAITS_IN_TERMINAL
        tables.append(Table([trait, "accuracy"], rows, f"By {trait}{suffix}", detail=is_detail))
    if is_one_of_several:
        tables.append(_tests_table(judge.tests, f"Tests{suffix}"))
    if judge.cells:
        tables.append(_cell_counts_table(judge.cells, suffix, is_detail=is_one_of_several))
        tables.append(_cells_table(judge.cells, suffix))
    if judge.rationales is not None:
        among = " among the first samples" if judge.cells else ""
        tables.append(_rationales_table(judge.rationales, among + suffix))
    return tables


def _cell_counts_table(cells: list[CellTest], suffix: str, is_detail: bool) -> Table:
    """Return how many items of each variant and condition have each verdict."""
    counts: dict[tuple[str, str], Counter[str]] = {}
    for cell in cells:
        counts.setdefault((cell.variant, cell.condition), Counter())[cell.verdict] += 1
    verdicts = get_args(CellVerdict)
    rows = []
    for (variant, condition), count in counts.items():
        rows.append([variant, condition.replace("_", " "), *(number(count[verdict]) for verdict in verdicts)])
    title = f"Items by what their repeats prove{suffix}"
    return Table(["variant", "condition", *verdicts], rows, title, text_columns=2, detail=is_detail)


def _cells_table(cells: list[CellTest], suffix: str) -> Table:
    """Return a row for each item, with those that were most often wrong first."""
    rows = []
    for cell in sorted(cells, key=lambda cell: (-cell.wrong, cell.right)):
        words = [cell.id, cell.domain, f"{cell.expression}, {cell.layout}", cell.verdict]
        counts = [number(cell.right), number(cell.wrong), number(cell.no_verdict)]
        rows.append([*words, *counts, f"{cell.p_value:.2g}", f"{cell.e_value:.3g}"])
    header = ["item", "domain", "expression", "verdict", "right", "wrong", "invalid", "p-value", "paper's e-value"]
    return Table(header, rows, f"Each item{suffix}", text_columns=4, detail=True)


def _tests_table(tests: list[ClaimTest], title: str) -> Table:
    rows = []
    for test in tests:
        points = "" if test.difference is None else f"{100 * test.difference:+.1f}"
        rows.append([test.claim, points, f"{test.e_value:.3g}", "yes" if test.proven else "no"])
    return Table(["claim", "points", "evidence", "proven"], rows, title, detail=True)


def _rationales_table(rationales: RationaleLabels, suffix: str) -> Table:
    header = ["rationale", "share"]
    if rationales.agreement:
        header += ["auditor agrees blind", "informed"]
    rows = []
    for flag, share in rationales.flags.items():
        row = [flag.replace("_", " "), with_span(share)]
        if rationales.agreement:
            agreement = rationales.agreement[flag]
            row.append(f"{agreement.blind:.0%} (≥ {agreement.blind_at_least:.0%})")
            row.append(f"{agreement.informed:.0%} (≥ {agreement.informed_at_least:.0%})")
        rows.append(row)
    title = f"{rationales.labelled} of {rationales.wrong} wrong verdicts{suffix}, model-labelled by {rationales.judge}"
    return Table(header, rows, title)
