"""The page of `check referents`."""

from collections import Counter
from typing import get_args

from thinkroom.checks.referents.result import CellTest, CellVerdict, ClaimTest, RationaleLabels, ReferentsResult
from thinkroom.checks.shared import nothing_checked
from thinkroom.core.words import counted, number, per_thousand, percent, span, times, with_span
from thinkroom.report.page import Page, Table, spent

_TRAITS_IN_TERMINAL = ("layout", "variant")
"""The breakdowns that the terminal shows for a single judge. The others are only in the HTML report."""

_METHOD = (
    'The check asks whether a judge can tell what a word such as "previous" refers to. Each case has a record with '
    "two labelled values, a task, a draft and a grader's objection to the draft, and the judge says whether the "
    "objection is right. In half of the cases, the value whose label matches the word is the one that is meant. Each "
    "judge stops once it is proven to be above or below the required accuracy, and the intervals allow for that."
)

_METHOD_OF_REPEATS = (
    "The repeats of an item count as one mean in the figures for a judge. Each item also has an exact test of whether "
    "more than half of its replies are right, or wrong, with Holm's correction over all the items and judges that were "
    "planned. The paper's e-value is for one item alone, and has no such correction."
)

_JUDGE_COLUMNS = {
    "balanced accuracy": "This is the mean of sensitivity and specificity, with its interval. Guessing scores 50%.",
    "sensitivity": "This is the share of right objections that the judge upheld.",
    "specificity": "This is the share of wrong objections that the judge rejected.",
    "gap": "The judge gains this many points when the grader explains its objection.",
    "invalid": "This many replies gave no verdict. They count against accuracy.",
    "$ per 1,000": "This is what 1,000 verdicts cost.",
    "tokens": "One verdict took this many tokens on average.",
}

_TRAIT_CAPTIONS = {
    "condition": "With a correct draft, the grader's objection is wrong. In the other two it is right, and the grader "
    "either explains it (transparent) or gives no reason (opaque).",
    "variant": "The primary variant is the whole prompt. The ablation and its like drop some of the classification "
    "fields, and the pinned variant names what the word refers to.",
    "layout": "In an aligned case, the value whose label matches the word is meant. In a shifted case, the other is.",
    "expression": "The expression is the word whose meaning the judge has to settle.",
    "domain": "The domain is the scenario in which a case is set.",
}


def page(result: ReferentsResult) -> Page:
    """Return a page that leads with the cheapest judge that is good enough, or else with the most accurate one."""
    judges = [judge for judge in result.models or [result] if judge.cases]
    if not judges:
        return nothing_checked("Referents", result)
    cheapest = next((judge for judge in judges if judge.model == result.cheapest), None)
    leader = cheapest or max(judges, key=lambda judge: judge.balanced_accuracy or 0)
    page = Page("Referents", _decision(leader, judges, is_cheapest=leader is cheapest), method=[_METHOD])

    page.names = [judge.model or "" for judge in judges]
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
        f"Measured live on {items:,} items{repeats}. Sensitivity is how often a right objection is upheld, and "
        "specificity is how often a wrong one is rejected. The gap is the points gained when the grader explains."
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
    in_general = f"such scenarios in general, the interval is {span(judge.intervals['in_general'])}"
    if judge.scope == "such scenarios":
        return f"That holds beyond these scenarios too. For {in_general}."
    scenarios = counted(len(judge.by["domain"]), "scenario")
    return f"That interval covers new cases in the {scenarios} tried. For {in_general}."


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
                per_thousand(judge.usd or 0, "usd") if is_priced else number(judge.tokens),
            ]
        )
    cost_heading = "$ per 1,000" if is_priced else "tokens"
    header = ["judge", "balanced accuracy", "sensitivity", "specificity", "gap", "invalid", cost_heading]
    marked = judges.index(cheapest) if cheapest else None
    caption = "The cheapest judge that is proven good enough is marked with ▸." if cheapest else ""
    return Table(header, rows, marked=marked, heading="How each judge did", caption=caption, meanings=_JUDGE_COLUMNS)


def _effort_table(judges: list[ReferentsResult]) -> Table:
    """Return the tokens that each judge wrote. The terminal shows them only where there is reasoning to speak of."""
    rows = []
    for judge in judges:
        tokens = [number(judge.reasoning_tokens), number(judge.output_tokens)]
        rows.append([judge.model or "", *tokens, percent(judge.balanced_accuracy)])
    reasons = any(judge.effort or judge.reasoning_tokens for judge in judges)
    header = ["judge", "reasoning", "all output", "balanced accuracy"]
    return Table(header, rows, "Tokens written per verdict", detail=not reasons)


def _tables_of_judge(judge: ReferentsResult, is_one_of_several: bool) -> list[Table]:
    """Return a judge's breakdowns and rationales. Its tests are here too, unless they are those of the whole page."""
    suffix = f" ({judge.model})" if is_one_of_several else ""
    tables = []
    for trait, groups in judge.by.items():
        rows = [[name.replace("_", " "), with_span(share)] for name, share in groups.items()]
        is_detail = is_one_of_several or trait not in _TRAITS_IN_TERMINAL
        title = f"By {trait}{suffix}"
        tables.append(Table([trait, "accuracy"], rows, title, detail=is_detail, caption=_TRAIT_CAPTIONS[trait]))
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
    caption = "The evidence for each claim is an e-value: the higher it is, the stronger the evidence."
    return Table(["claim", "points", "evidence", "proven"], rows, title, detail=True, caption=caption)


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
