"""The page of `check steps`."""

from thinkroom.checks.shared import nothing_checked
from thinkroom.checks.steps.command import StepsResult
from thinkroom.checks.steps.measures import Measures
from thinkroom.core.words import number, percent, with_span
from thinkroom.report.page import Page, Table, spent

_SHORT = (
    "first_answer_accuracy",
    "any_answer_accuracy",
    "coverage",
    "exact_execution",
    "under_execution",
    "over_execution",
)


def page(result: StepsResult) -> Page:
    done = [one for one in result.models or [result] if one.overall]
    if not done:
        return nothing_checked("Steps", result)
    best = max(done, key=lambda one: one.horizon or 0)
    page = Page("Steps", _decision(best), [_decision(one) for one in done if one is not best])
    names = [one.model or "" for one in done] if result.models else ["share of items"]
    overall = [one.overall for one in done if one.overall]
    rows = [[name.replace("_", " "), *(with_span(m.shares[name]) for m in overall)] for name in overall[0].shares]
    kept = [with_span(one.unflagged.shares[_SHORT[0]]) if one.unflagged else "none" for one in done]
    page.tables.append(Table(["measure", *names], [rows[0], ["  without guessable items", *kept], *rows[1:]]))
    kinds = dict.fromkeys(kind for measures in overall for kind in measures.first_faults)
    if kinds:
        faults = [[kind.replace("_", " "), *(number(m.first_faults.get(kind, 0)) for m in overall)] for kind in kinds]
        page.tables.append(Table(["first bad step", *(names if result.models else ["replies"])], faults))
    for one in done:
        of = f" ({one.model})" if result.models else ""
        page.tables += [_breakdown(f"By {name}{of}", name, groups) for name, groups in one.by.items()]
        reach = [[str(r.length), str(r.distance), number(r.steps), with_span(r.errors)] for r in one.by_reach]
        page.tables.append(Table(["length", "reach", "steps", "bad steps"], reach, f"By reach{of}", 0, detail=True))
        page.notes += _side_notes(one, of)
    chosen = (
        " Lengths were chosen to find the horizon, so the shares are not comparable across models." * result.adaptive
    )
    page.notes += [f"Measured live on {best.items:,} procedures.{chosen}", *spent(result)]
    page.method = [
        "Each step is rounded to 3 decimals, and a value within 0.001 is right. A step is judged by the model's own "
        "earlier values. The horizon comes from a curve fitted to all lengths; the other intervals are Wilson's, 95%."
    ]
    if not best.cure and best.horizon_interval and best.horizon_interval[0] < 95:
        page.next_command = "add --cure to try the procedures in pieces, and --control to rule out prompt length"
    return page


def _decision(one: StepsResult) -> str:
    if one.horizon is None or one.horizon_interval is None:
        return f"Every call to {one.model} failed."
    low, high = one.horizon_interval
    if one.horizon == 0:
        return f"{one.model} does not finish even one step {one.reliability:.0%} of the time (horizon {low} to {high})."
    longest = one.horizon == max(map(int, one.by["length"]))
    steps = f"at least {one.horizon} steps, the longest tried," if longest else f"up to {one.horizon} steps"
    return f"{one.model} finishes {steps} {one.reliability:.0%} of the time (95% interval {low} to {high})."


def _breakdown(title: str, name: str, groups: dict[str, Measures]) -> Table:
    rows = [
        [value, number(m.items), with_span(m.shares[_SHORT[0]]), *(percent(m.shares[key].value) for key in _SHORT[1:])]
        for value, m in groups.items()
    ]
    return Table(
        [name, "items", "first answer", "any answer", "coverage", "exact", "under", "over"], rows, title, detail=True
    )


def _side_notes(one: StepsResult, of: str) -> list[str]:
    notes = []
    if control := one.control:
        notes.append(
            f"Control{of}: 5 steps get {with_span(control.few_steps)}; "
            f"5 steps of a {control.prompt_steps}-step prompt, "
            f"{with_span(control.few_steps_long_prompt)}; all of its steps, {with_span(control.all_steps)}."
        )
    if cure := one.cure:
        notes.append(
            f"Cure{of}: {cure.length} steps in one call get {with_span(cure.one_call)} "
            f"for {number(cure.one_call_tokens)} tokens; "
            f"in pieces of {cure.piece}, {with_span(cure.in_pieces)} for {number(cure.in_pieces_tokens)}."
        )
    return notes
