"""The page of `check steps`."""

from thinkroom.checks.shared import nothing_checked
from thinkroom.checks.steps.bands import LengthBand
from thinkroom.checks.steps.degradation import Degradation
from thinkroom.checks.steps.follow_ups import CONTROL_STEPS
from thinkroom.checks.steps.horizon import MAX_LENGTH
from thinkroom.checks.steps.measures import AnswersAtPosition, ErrorsAtReach, ReplyMeasures
from thinkroom.checks.steps.result import ControlResult, CureResult, StepsResult
from thinkroom.core.words import figure, number, percent, span, with_span
from thinkroom.report.page import Page, Table, spent

_ACCURACY = "first_answer_accuracy"

_BREAKDOWN_COLUMNS = {
    "any answer right": "any_answer_accuracy",
    "answered": "coverage",
    "all steps": "exact_execution",
    "too few": "under_execution",
    "too many": "over_execution",
}
"""The headings of the columns that follow accuracy in a breakdown, and the share in each."""

_SHARE_NAMES = {
    _ACCURACY: "first answer is right",
    "any_answer_accuracy": "any answer is right",
    "coverage": "gave an answer",
    "missing_answer": "finished with no answer",
    "premature_answer": "answered before the working",
    "self_correction": "corrected itself",
    "invented_steps": "invented steps",
    "exact_execution": "worked exactly the steps",
    "under_execution": "worked too few steps",
    "over_execution": "worked too many steps",
    "unreadable": "showed no readable working",
    "cut_off": "was cut off",
    "failed": "failed with an error",
}
"""What each share says of a reply."""

_COLUMNS = {
    "lookback": "A step may use a value from up to this many steps before.",
    "range": "The procedure's inputs are drawn from this range.",
    "items": "This many procedures were tried.",
    "accuracy": "This is how often the reply's first answer was right, with the 95% interval.",
    "any answer right": "The first answer or a later one was right.",
    "all steps": "The reply worked exactly the steps that it was given.",
    "too few": "The reply left out some steps.",
    "too many": "The reply went on past the last step.",
    "size if right": "This is the median size of the expected answer, without its sign, where the model was right.",
    "size if wrong": "This is the same where the model was wrong.",
    "relative loss": "This share of the first row's accuracy was lost. A negative loss is a gain.",
    "reach": "The step uses a value from this many steps before.",
}

_GLOSSARY = {
    "procedure": "A procedure is a list of arithmetic steps, each of which uses the result of the one before.",
    "horizon": "The horizon is the longest procedure that the model finishes as often as --reliability asks.",
}

_METHOD = (
    "The model was given procedures of arithmetic steps. Each step is rounded to 3 decimals, and a value within 0.001 "
    "is right. A step is judged by the model's own earlier values, so one slip does not make every later step wrong.",
    "The horizon comes from a curve that is fitted to all the lengths. The other intervals are 95% intervals: Wilson's "
    "on a share, and Koopman's on a relative loss. Where more than ten lengths were tried, neighbouring lengths are "
    "pooled. Output tokens include reasoning, and a reply that was cut off counts at its cap.",
)


def page(result: StepsResult) -> Page:
    """Return each model's horizon, with the longest first, and the measures behind it."""
    measured = [model for model in result.models or [result] if model.overall]
    if not measured:
        return nothing_checked("Steps", result)
    best = max(measured, key=lambda model: model.horizon or 0)
    page = Page("Steps", _describe_horizon(best), method=list(_METHOD), glossary=_GLOSSARY)
    page.lines = [_describe_horizon(model) for model in measured if model is not best]
    page.lines += _describe_degradation(best)

    names = [model.model or "" for model in measured]
    page.names = names
    page.tables.append(_shares_table(measured, names if result.models else ["share of replies"]))
    faults = _faults_table(measured, names if result.models else ["replies"])
    if faults.rows:
        page.tables.append(faults)
    for model in measured:
        suffix = f" ({model.model})" if result.models else ""
        page.tables += [_breakdown_table(trait, groups, suffix) for trait, groups in model.by.items()]
        page.tables += [_bands_table(trait, groups, suffix) for trait, groups in model.by_length_and.items()]
        page.tables += [_degradation_table(trait, losses, suffix) for trait, losses in model.degradation.items()]
        page.tables.append(_position_table(model.by_position, suffix))
        page.tables.append(_reach_table(model.by_reach, suffix))
        if model.control:
            page.notes.append(_describe_control(model.control, suffix))
        if model.cure:
            page.notes.append(_describe_cure(model.cure, suffix))

    basis = f"Measured live on {best.items:,} procedures."
    if result.adaptive:
        basis += " Lengths were chosen to find the horizon, so the shares are not comparable across models."
    page.notes += [basis, *spent(result)]
    if not best.cure and best.horizon_interval and best.horizon_interval[0] < MAX_LENGTH:
        page.next_command = "add --cure to try the procedures in pieces, and --control to rule out prompt length"
    return page


def _describe_horizon(result: StepsResult) -> str:
    if result.horizon is None or result.horizon_interval is None:
        return f"Every call to {result.model} failed."
    low, high = result.horizon_interval
    how_often = f"{result.reliability:.0%} of the time"
    if result.horizon == 0:
        return f"{result.model} does not finish even one step {how_often} (horizon {low} to {high})."
    longest_tried = max(int(length) for length in result.by["length"])
    if result.horizon == longest_tried:
        steps = f"at least {result.horizon} steps, the longest tried,"
    else:
        steps = f"up to {result.horizon} steps"
    return f"{result.model} finishes {steps} {how_often} (95% interval {low} to {high})."


def _describe_degradation(result: StepsResult) -> list[str]:
    """Return a sentence on the loss from the shortest procedures to the longest, where the data show one."""
    bands = result.degradation["length"]
    if not bands:
        return []
    shortest, longest = bands[0], bands[-1]
    if longest.loss is None or longest.loss_interval is None or longest.loss_interval[0] <= 0:
        return []
    unanswered = f" Of the {longest.items:,} longest, {longest.no_answer:,} got no answer." if longest.no_answer else ""
    return [
        f"The accuracy of {result.model} falls from {percent(shortest.accuracy.value)} at length "
        f"{_from_to(shortest.low, shortest.high)} to {percent(longest.accuracy.value)} at length "
        f"{_from_to(longest.low, longest.high)}: a relative loss of {_loss(longest)}.{unanswered}"
    ]


def _from_to(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"


def _loss(group: Degradation) -> str:
    return percent(group.loss) + (f" ({span(group.loss_interval)})" if group.loss_interval else "")


def _shares_table(models: list[StepsResult], headings: list[str]) -> Table:
    """Return a row for each share, and a column for each model."""
    columns = [model.overall.shares for model in models if model.overall]
    rows = []
    for name in columns[0]:
        rows.append([_SHARE_NAMES[name], *(with_span(shares[name]) for shares in columns)])
        if name == _ACCURACY:
            rows.append(["  without guessable items", *(_unflagged_accuracy(model) for model in models)])
    caption = "The 95% intervals are in brackets. An item is guessable if its answer can be had without the steps."
    return Table(["the reply", *headings], rows, heading="What the replies did", caption=caption)


def _unflagged_accuracy(result: StepsResult) -> str:
    return with_span(result.unflagged.shares[_ACCURACY]) if result.unflagged else "none"


def _faults_table(models: list[StepsResult], headings: list[str]) -> Table:
    """Return a row for each kind of first fault that occurred, and a column for each model."""
    columns = [model.overall.first_faults for model in models if model.overall]
    kinds = dict.fromkeys(kind for counts in columns for kind in counts)
    rows = []
    for kind in kinds:
        rows.append([kind.replace("_", " "), *(number(counts.get(kind, 0)) for counts in columns)])
    return Table(["first bad step", *headings], rows, heading="How replies first went wrong")


def _breakdown_table(trait: str, groups: dict[str, ReplyMeasures], suffix: str) -> Table:
    rows = []
    for value, measures in groups.items():
        other_shares = [percent(measures.shares[name].value) for name in _BREAKDOWN_COLUMNS.values()]
        accuracy = with_span(measures.shares[_ACCURACY])
        rows.append([value, number(measures.items), accuracy, *other_shares, number(measures.output_tokens)])
    header = [trait, "items", "accuracy", *_BREAKDOWN_COLUMNS, "output tokens"]
    return Table(header, rows, f"By {trait}{suffix}", detail=True, meanings=_COLUMNS)


def _bands_table(trait: str, groups: dict[str, list[LengthBand]], suffix: str) -> Table:
    rows = []
    for value, bands in groups.items():
        for band in bands:
            outcomes = [number(band.items), with_span(band.accuracy), number(band.no_answer), number(band.cut_off)]
            sizes = ["" if size is None else figure(size) for size in (band.median_size_right, band.median_size_wrong)]
            rows.append([value, _from_to(band.low, band.high), *outcomes, number(band.output_tokens), *sizes])
    header = [trait, "length", "items", "accuracy", "no answer", "of which cut off", "output tokens"]
    header += ["size if right", "size if wrong"]
    return Table(header, rows, f"By length and {trait}{suffix}", detail=True, meanings=_COLUMNS)


def _degradation_table(trait: str, groups: list[Degradation], suffix: str) -> Table:
    rows = []
    for group in groups:
        loss = "baseline" if group is groups[0] else _loss(group)
        outcomes = [number(group.items), with_span(group.accuracy), number(group.no_answer)]
        rows.append([_from_to(group.low, group.high), *outcomes, loss])
    title = "Relative loss by length" if trait == "length" else "Relative loss by lookback, in mixed operations"
    header = [trait, "items", "accuracy", "no answer", "relative loss"]
    return Table(header, rows, title + suffix, detail=True, meanings=_COLUMNS)


def _position_table(parts: list[AnswersAtPosition], suffix: str) -> Table:
    rows = [[f"{part.start:.0%} to {part.end:.0%}", number(part.replies), number(part.right)] for part in parts]
    header = ["part of the reply", "first answers", "right"]
    return Table(header, rows, f"By where the first answer comes{suffix}", detail=True)


def _reach_table(reaches: list[ErrorsAtReach], suffix: str) -> Table:
    rows = [[str(reach.length), str(reach.distance), number(reach.steps), with_span(reach.errors)] for reach in reaches]
    title = f"By how far back a step reaches{suffix}"
    return Table(["length", "reach", "steps", "bad steps"], rows, title, text_columns=0, detail=True, meanings=_COLUMNS)


def _describe_control(control: ControlResult, suffix: str) -> str:
    return (
        f"Control{suffix}: {CONTROL_STEPS} steps get {with_span(control.few_steps)}; "
        f"{CONTROL_STEPS} steps of a {control.prompt_steps}-step prompt, {with_span(control.few_steps_long_prompt)}; "
        f"all of its steps, {with_span(control.all_steps)}."
    )


def _describe_cure(cure: CureResult, suffix: str) -> str:
    return (
        f"Cure{suffix}: {cure.length} steps in one call get {with_span(cure.one_call)} "
        f"for {number(cure.one_call_tokens)} tokens; "
        f"in pieces of {cure.piece}, {with_span(cure.in_pieces)} for {number(cure.in_pieces_tokens)}."
    )
