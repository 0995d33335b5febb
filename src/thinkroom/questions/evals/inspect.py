"""Read Inspect AI's logs. "Inspect AI" in `docs/files.md` says how each part is read.

What Inspect calls a sample is our question, and each of its epochs is one of our samples.
"""

from collections.abc import Iterator
from json import JSONDecodeError

import msgspec
from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.questions.evals.inspect_schema import (
    InspectChoice,
    InspectEvent,
    InspectOutput,
    InspectSample,
    InspectScore,
)
from thinkroom.questions.gold import read_gold
from thinkroom.questions.jsonvalue import parse_json
from thinkroom.questions.table import CellError, InputTable, NumberedRow, Row, row_location

IDENTIFYING_KEYS = {"id", "epoch", "input", "target", "messages"}
"""A table whose first row has all of these keys is taken for the samples of a JSON log."""

_RIGHT_SCORES = ("C", 1, "1.0", "yes", "true")
"""Scorers give these for full credit, and `True` equals 1. It is a tuple because a score may be unhashable."""
_MAX_ANSWER_CHARACTERS = 200
"""A scorer's answer that is longer is taken for a whole reply. A lower limit would discard long formulas."""


def translate(table: InputTable) -> InputTable:
    """Return the samples of a JSON log as a table with one row for each sample."""
    rows = [sample_row(row_location(table.name, number), logged) for number, logged in table.rows]
    return replace(table, rows=in_id_order(rows))


def in_id_order(rows: list[Row]) -> list[NumberedRow]:
    """Return the rows sorted by id and epoch, and numbered from 1. A log has them in the order in which they ended.

    Of a sample that was logged twice, the last counts.
    """
    latest = {}
    for row in rows:
        id_is_text = isinstance(row["id"], str)  # Integers and strings cannot be compared, so integers go first.
        latest[id_is_text, row["id"], row["sample"]] = row
    return [(number, latest[key]) for number, key in enumerate(sorted(latest), 1)]


def sample_row(location: str, logged: bytes | Row) -> Row:
    """Return one logged sample, as JSON or already parsed, as a row. Errors begin with `location`."""
    try:
        return _to_row(_decode(logged))
    except (msgspec.ValidationError, JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{location}: not a sample as Inspect writes it ({error}). Copy the log again.") from None
    except CellError as error:
        raise InputError(f"{location}: {error}") from None


def _decode(logged: bytes | Row) -> InspectSample:
    if not isinstance(logged, bytes):
        return msgspec.convert(logged, InspectSample, strict=False)
    try:
        return msgspec.json.decode(logged, type=InspectSample, strict=False)
    except msgspec.DecodeError:  # A score may be NaN, which only the slower parser takes.
        return msgspec.convert(parse_json(logged.decode()), InspectSample, strict=False)


def _to_row(sample: InspectSample) -> Row:
    targets = _targets(sample)
    gold = targets[0] if targets else None
    if sample.choices and len(targets) > 1:
        gold = ", ".join(targets)
    reply = _first_reply(sample)
    reply_text = sample.text_of(reply.message.content) if reply else ""
    score = _first_score(sample)
    is_right = score.value in _RIGHT_SCORES
    input_tokens, output_tokens = _token_counts(sample)
    choices = [sample.text_of(choice) for choice in sample.choices or ()]
    return {
        "id": sample.id,
        "sample": sample.epoch,
        "question": _question_text(sample),
        "choices": choices or None,
        "answer": targets,
        "response": reply_text,
        "prediction": gold if gold and is_right else _extracted_answer(sample, score, reply_text),
        "tokens": output_tokens,
        "input_tokens": input_tokens,
        "finish_reason": _finish_reason(sample, reply, is_right),
    }


def _targets(sample: InspectSample) -> list[str]:
    """Return the accepted answers or, in multiple choice, the right options."""
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    golds = [read_gold(sample.text_of(target), "target").text for target in targets]
    return [gold for gold in golds if gold]


def _question_text(sample: InspectSample) -> str:
    """Return the input, without its system messages."""
    if isinstance(sample.input, str):
        return sample.text_of(sample.input)
    return "\n\n".join(sample.text_of(message.content) for message in sample.input if message.role != "system")


def _first_reply(sample: InspectSample) -> InspectChoice | None:
    if sample.output is None or not sample.output.choices:
        return None
    return sample.output.choices[0]


def _first_score(sample: InspectSample) -> InspectScore:
    """Return the first scorer's score, or an empty one if the sample was not scored."""
    if not sample.scores:
        return InspectScore()
    return next(iter(sample.scores.values()))


def _finish_reason(sample: InspectSample, reply: InspectChoice | None, is_right: bool) -> str | None:
    if sample.error:
        return "failed"
    # A sample that Inspect stopped at one of its limits was cut off, unless it was scored as right all the same.
    if sample.limit is not None and not is_right:
        return "length"
    if reply is None:
        return "failed"
    return reply.stop_reason


def _extracted_answer(sample: InspectSample, score: InspectScore, reply_text: str) -> str | None:
    """Return the answer that the scorer took from the reply, or our own if it kept the whole reply or nothing."""
    from thinkroom.grading.plain import PlainAnswers  # It is slow to import, and other files do not need it.

    if score.answer is not None:
        answer = sample.text_of(score.answer).strip()
        is_whole_reply = len(answer) > _MAX_ANSWER_CHARACTERS or answer.casefold() == reply_text.strip().casefold()
        if not is_whole_reply:
            return answer
    return PlainAnswers().extract(reply_text, sample.choices or ())


def _token_counts(sample: InspectSample) -> tuple[int | None, int | None]:
    """Return the input and output tokens of all the solver's calls. Both are None if any call reported none."""
    outputs = list(_solver_outputs(sample.events)) if sample.events else [sample.output or InspectOutput()]
    if not outputs:
        return None, None
    total_input = 0
    total_output = 0
    for output in outputs:
        if output.usage is None:
            return None, None
        input_tokens, output_tokens = output.usage.full_counts()
        if input_tokens == 0 and output_tokens == 0:
            return None, None
        total_input += input_tokens
        total_output += output_tokens
    return total_input, total_output


def _solver_outputs(events: list[InspectEvent]) -> Iterator[InspectOutput]:
    """Yield the output of each successful model call, except those that a scorer made.

    A scorer's calls lie under its span or, in older logs, between the steps that begin and end it.
    """
    scorer_spans: set[str] = set()
    in_scorer_step = False
    for event in events:
        if event.event == "step" and event.type == "scorer":
            in_scorer_step = event.action == "begin"
        elif _begins_scorer_span(event, scorer_spans):
            scorer_spans.add(str(event.id))
        elif not in_scorer_step and event.span_id not in scorer_spans:
            if event.event == "model" and not event.error:
                yield msgspec.convert(event.output or {}, InspectOutput, strict=False)
            if event.events:
                yield from _solver_outputs(event.events)


def _begins_scorer_span(event: InspectEvent, scorer_spans: set[str]) -> bool:
    """Return whether the event begins a scorer's span, or a span within one."""
    if event.event != "span_begin":
        return False
    return event.type in ("scorers", "scorer") or event.parent_id in scorer_spans
