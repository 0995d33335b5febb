"""The page of a run."""

from collections.abc import Iterator

import msgspec

from thinkroom.core.words import achieved, number, per_thousand, percent, span, waiting_in_words
from thinkroom.report.glossary import OUTCOME_COLUMNS, TASK_WORDS
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.page import BRIEF, Page, Table, in_one_line, origin, spent, unmeasured
from thinkroom.running.result import Outcomes, RunResult

_METHOD = (
    "Accuracy is the share of all questions that were answered correctly, so a question whose reply was cut off, "
    "unparsed or failed counts against it. The interval is Wilson's 95% interval."
)
_OUTCOME_COLUMNS = {**OUTCOME_COLUMNS, "ungraded": "The question was answered, but has no gold answer to grade it by."}
_DOUBT_COLUMNS = {
    "given by": "This many of the question's samples gave the chosen answer.",
    "confidence": "This is the estimated chance that the answer is right.",
}


def page(run: RunResult) -> Page:
    """Return the run's accuracy and cost, beside the forecast if it had one."""
    if not run.questions:
        return unmeasured("Run", run)
    return Page(
        title="Run",
        decision=_decision(run),
        lines=list(_remarks(run)),
        tables=[_outcomes(run.outcomes), *breakdown_tables({"": run}), *_least_sure(run)],
        failures=run.failures,
        notes=[_source(run), *spent(run)],
        method=[] if run.accuracy is None else [_METHOD],
        names=run.models,
        glossary=TASK_WORDS,
    )


def _decision(run: RunResult) -> str:
    cost = ""
    if run.tokens is not None:
        tokens = "output tokens" if run.tokens_basis == "output" else "tokens"
        cost = f", for {run.tokens:,.0f} {tokens} a question"
    if run.usd:
        price = f"{per_thousand(run.usd, 'usd')} per 1,000 questions"
        cost = f"{cost} ({price})" if cost else f", for {price}"
    if run.accuracy is None:
        return f"{run.strategy} answered {run.outcomes.ungraded:,} of {run.questions:,} questions{cost}."
    graded = f"{achieved(run.accuracy, run.measure)} (95% interval {span(run.interval)})"
    return f"{run.strategy} got {graded} on {run.questions:,} questions{cost}."


def _remarks(run: RunResult) -> Iterator[str]:
    if run.coverage is not None:
        yield _what_was_kept(run)
    if run.agreement is not None:
        yield _how_samples_agree(run)
    if run.seconds:
        forecast_wait = run.forecast and run.forecast.seconds
        against = f"; the forecast was {waiting_in_words(forecast_wait)}" if forecast_wait else ""
        yield f"An answer took {waiting_in_words(run.seconds)}{against}."
    if run.outcomes.cut_off:
        yield f"{run.outcomes.cut_off:,} of {run.questions:,} cut off: a higher cap may help."
    if run.measure == "score":
        yield "Below, an answer counts as right if it scores at least a half."
    if forecast := run.forecast:
        of_what = " agreement with the plan's reference, which a run does not ask," if forecast.accuracy is None else ""
        cost = f"{number(forecast.tokens)} tokens"
        if forecast.usd:
            cost = f"{per_thousand(forecast.usd, 'usd')} per 1,000 questions"
        yield f"The forecast was {percent(forecast.measured)} ({span(forecast.interval)}){of_what} for {cost}."
    if run.probed_questions and run.fresh_accuracy is not None:
        yield f"On the questions that the probe did not use, it got {percent(run.fresh_accuracy)}."


def _what_was_kept(run: RunResult) -> str:
    sentence = f"It kept {percent(run.coverage)} of the answers ({span(run.coverage_interval)})"
    if run.precision is not None:
        sentence += f", with {achieved(run.precision, run.measure)} ({span(run.precision_interval)})"
    counted_in = "" if run.accuracy is None else ", and their best guesses count in the accuracy"
    return f"{sentence}. The rest are marked as abstained{counted_in}."


def _how_samples_agree(run: RunResult) -> str:
    where = "" if run.voted_questions == run.questions else f" that had several samples ({run.voted_questions:,})"
    caution = " Samples may agree on an error." if run.accuracy is None else ""
    return (
        f"On average {percent(run.agreement)} of the samples gave the chosen answer, and all of them did on "
        f"{percent(run.unanimous)} of the questions{where}.{caution}"
    )


def _least_sure(run: RunResult) -> Iterator[Table]:
    """Return the least sure answers. Beside an accuracy and its failures, they are left to the report."""
    doubts = run.least_sure
    columns = {
        "id": [in_one_line(str(doubt.id), BRIEF) for doubt in doubts],
        "question": [in_one_line(doubt.question, BRIEF) for doubt in doubts],
        "answer": [in_one_line(doubt.answer, BRIEF) for doubt in doubts],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    text_columns = len(columns)
    columns["given by"] = [f"{round((each.agreement or 0) * (each.voters or 1))} of {each.voters}" for each in doubts]
    if any(doubt.confidence is not None for doubt in doubts):
        columns["confidence"] = [percent(doubt.confidence) for doubt in doubts]
    rows = list(zip(*columns.values(), strict=True))
    is_detail = run.accuracy is not None
    yield Table(list(columns), rows, "The least sure answers", text_columns, detail=is_detail, meanings=_DOUBT_COLUMNS)


def _outcomes(outcomes: Outcomes) -> Table:
    counts = {name: count for name, count in msgspec.structs.asdict(outcomes).items() if count is not None}
    if not outcomes.ungraded:
        del counts["ungraded"]
    header = [name.replace("_", " ") for name in counts]
    row = list(map(number, counts.values()))
    return Table(header, [row], text_columns=0, heading="How the questions came out", meanings=_OUTCOME_COLUMNS)


def _source(run: RunResult) -> str:
    source = f"It made {number(run.calls, 1)} calls a question to {', '.join(run.models)}, {origin(run.models)}."
    if run.silent_calls:
        causes = ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in run.silent_calls.items())
        source += f" Calls that gave no answer: {causes}."
    return source
