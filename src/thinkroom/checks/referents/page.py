"""The page of `check referents`."""

from thinkroom.checks.referents.rationales import Rationales
from thinkroom.checks.referents.result import ReferentsResult, Test
from thinkroom.checks.shared import nothing_checked
from thinkroom.core.words import counted, money, number, percent, span, with_span
from thinkroom.report.page import Page, Table, spent

_MEASURES = ("balanced_accuracy", "sensitivity", "specificity")


def page(result: ReferentsResult) -> Page:
    done = [one for one in result.models or [result] if one.cases]
    if not done:
        return nothing_checked("Referents", result)
    chosen = next((one for one in done if one.model == result.cheapest), None)
    shown = chosen or max(done, key=lambda one: one.balanced_accuracy or 0)
    page = Page("Referents", _decision(shown, done, chosen is not None), [_scope(shown)])
    priced = all(one.usd is not None for one in done)
    rows = [
        [
            one.model or "",
            *(f"{percent(getattr(one, name))} ({span(one.intervals[name])})" for name in _MEASURES),
            f"{100 * (one.gap or 0):+.0f}",
            number(3 * one.cases - one.outcomes["right"] - one.outcomes["wrong"]),
            money(one.usd) if priced else number(one.tokens),
        ]
        for one in done
    ]
    header = [
        "judge",
        "balanced accuracy",
        "sensitivity",
        "specificity",
        "gap",
        "invalid",
        "cost" if priced else "tokens",
    ]
    page.tables.append(Table(header, rows, marked=done.index(chosen) if chosen else None))
    for one in done:
        of = f" ({one.model})" if result.models else ""
        for trait, groups in one.by.items():
            rows = [[name.replace("_", " "), with_span(share)] for name, share in groups.items()]
            detail = bool(result.models) or trait not in ("layout", "variant")
            page.tables.append(Table([trait, "accuracy"], rows, f"By {trait}{of}", detail=detail))
        page.tables += [_tests(one.tests, f"Tests{of}")] * bool(result.models)
        page.tables += _rationales(one.rationales, of)
    page.tables += [_tests(result.tests, "Tests")] * bool(result.tests)
    page.lines += [f"Proven: {test.claim}." for test in result.tests if test.proven and test.kind != "chance"]
    if result.skipped:
        page.notes.append(f"Not run, since the lowest and highest effort did not differ: {'; '.join(result.skipped)}.")
    page.notes += [
        f"Measured live on {sum(one.items for one in done):,} items. Sensitivity is upholding a right objection, and "
        "specificity rejecting a wrong one. The gap is the points gained when the grader explains. Cost is per trial.",
        *spent(result),
    ]
    page.method = [
        "Each case is a record, a task, a draft and an objection, in three conditions. In half of the cases the field "
        "whose label matches the expression is the right one. The case is the unit, and intervals are confidence "
        "sequences, which hold although each configuration stops once it is proven above or below the requirement."
    ]
    if not chosen and "pinned" not in shown.by["variant"]:
        page.next_command = "add --variant primary --variant pinned to see whether naming the referent helps"
    return page


def _decision(one: ReferentsResult, done: list[ReferentsResult], chosen: bool) -> str:
    bar = f"{one.required:.0%} balanced accuracy"
    has = f"{percent(one.balanced_accuracy)} ({span(one.intervals['balanced_accuracy'])})"
    if one.reaches:
        which = " is the cheapest judge that" if chosen and len(done) > 1 else ""
        return f"{one.model}{which} reaches {bar}: {has}."
    if all(other.reaches is False for other in done):
        return f"{one.model} falls short of {bar}: {has}.{' So do the others.' * (len(done) > 1)}"
    return f"No judge is proven to reach {bar} yet; {one.model} has {has}. Raise --limit to go on."


def _scope(one: ReferentsResult) -> str:
    general = f"over such scenarios in general the interval is {span(one.intervals['in_general'])}"
    if one.scope == "such scenarios":
        return f"That holds beyond these scenarios too: {general}."
    return f"That covers new values in the {counted(len(one.by['domain']), 'scenario')} tried; {general}."


def _tests(tests: list[Test], title: str) -> Table:
    rows = [
        [
            t.claim,
            "" if t.difference is None else f"{100 * t.difference:+.1f}",
            f"{t.e_value:.3g}",
            "yes" * t.proven or "no",
        ]
        for t in tests
    ]
    return Table(["claim", "points", "evidence", "proven"], rows, title, detail=True)


def _rationales(found: Rationales | None, of: str) -> list[Table]:
    if found is None:
        return []
    rows = [[name.replace("_", " "), with_span(share)] for name, share in found.flags.items()]
    for row, agreed in zip(rows, found.agreement.values(), strict=False):
        row += [f"{agreed.blind:.0%} (≥ {agreed.blind_at_least:.0%})"]
        row += [f"{agreed.informed:.0%} (≥ {agreed.informed_at_least:.0%})"]
    header = ["rationale", "share", *(["auditor agrees blind", "informed"] if found.agreement else [])]
    title = f"{found.labelled} of {found.wrong} wrong verdicts{of}, model-labelled by {found.judge}"
    return [Table(header, rows, title)]
