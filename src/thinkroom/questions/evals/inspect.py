"""Inspect AI's logs. Each epoch of one of its samples is a sample of one question."""

from collections.abc import Iterator
from json import JSONDecodeError
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.questions.gold import read_gold
from thinkroom.questions.jsonvalue import parse
from thinkroom.questions.table import CellError, Row, Table, place

KEYS = {"id", "epoch", "input", "target", "messages"}
_RIGHT = ("C", 1, "1.0", "yes", "true")
_LONGEST = 200
"""A scorer's answer that is longer is a whole reply."""


class _Block(Struct):
    text: str = ""


class _Message(Struct):
    role: str = "assistant"
    content: str | list[_Block] = ""


class _Choice(Struct):
    message: _Message
    stop_reason: str | None = None


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    reasoning_tokens: int | None = None

    def counts(self) -> tuple[int, int]:
        """Input and output. Providers differ in whether these include cache and reasoning, which the total shows."""
        rest = self.total_tokens - self.input_tokens - self.output_tokens
        cached = (self.input_tokens_cache_read or 0) + (self.input_tokens_cache_write or 0)
        cached = cached if rest >= cached else 0
        return self.input_tokens + cached, self.output_tokens + (rest - cached) * (
            rest - cached == self.reasoning_tokens
        )


class _Output(Struct):
    choices: list[_Choice] = []
    usage: _Usage | None = None


class _Event(Struct):
    """Fields of one name hold different things in different kinds of event."""

    event: str = ""
    id: Any = None
    type: Any = None
    action: Any = None
    span_id: str | None = None
    parent_id: str | None = None
    output: Any = None
    error: Any = None
    events: list["_Event"] | None = None


class _Score(Struct):
    value: Any = None
    answer: str | None = None


class _Sample(Struct):
    id: int | str
    epoch: int
    input: str | list[_Message]
    target: str | list[str] = ""
    choices: list[str] | None = None
    output: _Output | None = None
    scores: dict[str, _Score] | None = None
    events: list[_Event] = []
    attachments: dict[str, str] = {}
    error: Any = None
    limit: Any = None

    def text(self, content: str | list[_Block]) -> str:
        """Long strings are stored once, and referred to."""
        parts = [content] if isinstance(content, str) else [block.text for block in content if block.text]
        return "\n".join(
            self.attachments.get(part.removeprefix("attachment://"), part) if part.startswith("attachment://") else part
            for part in parts
        )


def read(table: Table) -> Table:
    """A JSON log's samples."""
    return replace(table, rows=ordered([sample_row(place(table.name, at), row) for at, row in table.rows]))


def ordered(rows: list[Row]) -> list[tuple[int, Row]]:
    """By id, as a log is in the order in which samples ended. Of a sample that was logged twice, the last counts."""
    last = {(isinstance(row["id"], str), row["id"], row["sample"]): row for row in rows}
    return list(enumerate((last[key] for key in sorted(last)), 1))


def sample_row(where: str, stored: bytes | Row) -> Row:
    try:
        return _row(_decode(stored) if isinstance(stored, bytes) else msgspec.convert(stored, _Sample, strict=False))
    except (msgspec.ValidationError, JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{where}: not a sample as Inspect writes it ({error}). Copy the log again.") from None
    except CellError as error:
        raise InputError(f"{where}: {error}") from None


def _decode(data: bytes) -> _Sample:
    try:
        return msgspec.json.decode(data, type=_Sample, strict=False)
    except msgspec.DecodeError:  # A score may be NaN.
        return msgspec.convert(parse(data.decode()), _Sample, strict=False)


def _row(sample: _Sample) -> Row:
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    if sample.choices and len(targets) > 1:
        raise CellError("several of the options are right, but a question has one gold answer. Use another task.")
    gold = read_gold(sample.text(targets[0]), "target", worked=False) if targets else None
    asked = [_Message("user", sample.input)] if isinstance(sample.input, str) else sample.input
    reply = sample.output.choices[0] if sample.output and sample.output.choices else None
    text = sample.text(reply.message.content) if reply else ""
    # A sample that Inspect stopped at one of its limits was cut off, unless it was scored as right all the same.
    score = next(iter((sample.scores or {}).values()), _Score())
    cut = sample.limit is not None and score.value not in _RIGHT
    read, written = _tokens(sample)
    return {
        "id": sample.id,
        "sample": sample.epoch,
        "question": "\n\n".join(sample.text(turn.content) for turn in asked if turn.role != "system"),
        "choices": [sample.text(choice) for choice in sample.choices or ()] or None,
        "answer": gold,
        "response": text,
        "prediction": gold if gold and score.value in _RIGHT else _answer(sample, score, text),
        "tokens": written,
        "input_tokens": read,
        "finish_reason": "failed" if sample.error else "length" if cut else reply.stop_reason if reply else "failed",
    }


def _answer(sample: _Sample, score: _Score, text: str) -> str | None:
    """The scorer's answer, where it took one from the reply. Some scorers keep the whole reply, or nothing."""
    from thinkroom.grading import Grader  # Other files are read without the time that it takes to load.

    answer = None if score.answer is None else sample.text(score.answer).strip()
    whole = answer is not None and (len(answer) > _LONGEST or answer.casefold() == text.strip().casefold())
    return Grader().extract(text, sample.choices or ()) if answer is None or whole else answer


def _tokens(sample: _Sample) -> tuple[int | None, int | None]:
    """Input and output over all of the solver's calls; unknown if one of them reported none."""
    outputs = list(_solver_outputs(sample.events)) if sample.events else [sample.output or _Output()]
    counts = [output.usage.counts() if output.usage else (0, 0) for output in outputs]
    if not counts or (0, 0) in counts:
        return None, None
    return sum(read for read, _ in counts), sum(written for _, written in counts)


def _solver_outputs(events: list[_Event]) -> Iterator[_Output]:
    """A scorer's calls lie under its span or, in older logs, between its steps."""
    scorers: set[str] = set()
    scoring = False
    for event in events:
        if event.event == "step" and event.type == "scorer":
            scoring = event.action == "begin"
        elif event.event == "span_begin" and (event.type in ("scorers", "scorer") or event.parent_id in scorers):
            scorers.add(str(event.id))
        elif not scoring and event.span_id not in scorers:
            if event.event == "model" and not event.error:
                yield msgspec.convert(event.output or {}, _Output, strict=False)
            yield from _solver_outputs(event.events or [])
