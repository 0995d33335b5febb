"""The page of a run."""

from thinkroom.core.words import money, number, percent, span
from thinkroom.report.page import Page, Table, origin, spent, unmeasured
from thinkroom.running.command import RunResult


def page(run: RunResult) -> Page:
    if not run.questions:
        return unmeasured("Run", run)
    counts = run.outcomes
    cost = "" if run.tokens is None else f", for {run.tokens:,.0f} {'output ' * (run.tokens_basis == 'output')}tokens"
    cost += (f" ({money(run.usd)})" if run.usd else "") + (" a question" if cost else "")
    if run.accuracy is None:
        decision = f"{run.strategy} answered {counts.ungraded:,} of {run.questions:,} questions{cost}."
    else:
        graded = f"{percent(run.accuracy)} right (95% interval {span(run.interval)})"
        decision = f"{run.strategy} got {graded} on {run.questions:,} questions{cost}."
    lines = [f"{counts.cut_off:,} of {run.questions:,} cut off: a higher cap may help."] if counts.cut_off else []
    if forecast := run.forecast:
        lines.append(
            f"The forecast was {percent(forecast.accuracy)} ({span(forecast.interval)}) "
            f"for {number(forecast.tokens)} tokens."
        )
    if run.probed_questions and run.fresh_accuracy is not None:
        lines.append(f"On the questions that the probe did not use, it got {percent(run.fresh_accuracy)}.")
    outcomes = {name: getattr(counts, name) for name in counts.__struct_fields__}
    outcomes = {name: n for name, n in outcomes.items() if n is not None and (n or name != "ungraded")}
    table = Table(
        [name.replace("_", " ") for name in outcomes], [[number(n) for n in outcomes.values()]], text_columns=0
    )
    silent = ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in run.silent_calls.items())
    source = f"{number(run.calls, 1)} calls a question to {', '.join(run.models)}, {origin(run.models)}."
    notes = [source + (f" Calls that gave no answer: {silent}." if silent else ""), *spent(run)]
    method = ["Cut-off, unparsed and failed questions count against accuracy. The interval is Wilson's."]
    return Page("Run", decision, lines, [table], notes, method)
