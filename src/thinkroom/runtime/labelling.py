"""Asking a user for labels, and grading answers by them. `plan` and `compare` each choose the rows and their order."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.traffic import is_request_id
from thinkroom.grading.detection import MOST_WORDS_IN_LABEL
from thinkroom.grading.groups import are_same
from thinkroom.grading.labels import LabelAnswers
from thinkroom.grading.passages import CodeAnswers, WholeAnswers
from thinkroom.grading.plain import PlainAnswers
from thinkroom.grading.settling import with_field_golds
from thinkroom.grading.steps import Grading
from thinkroom.grading.structured import FieldAnswers
from thinkroom.questions.label_sheet import (
    ANSWER,
    ID,
    NEWEST_REQUEST,
    OPTION,
    QUESTION,
    Label,
    has_filled_rows,
    own_cells,
    read_labels,
    shortened,
)
from thinkroom.runtime import files
from thinkroom.runtime.declare import File
from thinkroom.runtime.inputs import split
from thinkroom.runtime.options import LabelOptions, Sources
from thinkroom.runtime.scope import Scope

Labels = Mapping[str, Label]
"""By the id of the question, as text."""

_REWRITTEN = re.compile(r"\d+(?:[/:-]\d+)+|0\d+|\d{12,}|\d+(?:\.\d+)?[eE][+-]?\d+")
"""Text that a spreadsheet would change on opening: `1/2` to a date, `007` to 7, or a long number to a rounded one."""


@dataclass(frozen=True)
class SheetRow:
    """One question to label."""

    question: Question
    answers: Sequence[str]
    """The distinct ones that were given. The sheet sorts them, so that their order does not tell who gave which."""


def labels_for(options: LabelOptions, sources: Sources, questions: Sequence[Question]) -> Labels:
    """Return the labels of `--labels`, if any, and refuse a `--to-label` that would lose something."""
    if options.to_label is not None:
        _check_sheet(Path(options.to_label), options, sources)
    return {} if options.labels is None else read_labels(options.labels, questions)


def _check_sheet(sheet: Path, options: LabelOptions, sources: Sources) -> None:
    if sheet.suffix.lower() != ".csv":
        raise InputError(f"--to-label writes CSV, so {sheet.name} would mislead. End the name in .csv.")
    read = [source for source in [*split(sources), options.reference] if isinstance(source, str | os.PathLike)]
    files.check_target(sheet, [*read, options.ledger])
    is_read_back = isinstance(options.labels, str | os.PathLike) and Path(options.labels).resolve() == sheet.resolve()
    if is_read_back or not sheet.is_file():
        return
    try:
        is_spare = not has_filled_rows(sheet)
    except InputError:
        raise InputError(f"{sheet} exists, and is no sheet of labels. Name another file for --to-label.") from None
    if not is_spare:
        raise InputError(f"{sheet} holds labels, which would be lost. Add --labels {sheet}, or name another file.")


def write_sheet(
    path: File, rows: Sequence[SheetRow], labels: Labels, questions: Sequence[Question], columns: Sequence[str] = ()
) -> None:
    """Write the rows in order. Labels and the user's own columns are kept, at the end if they are of other `questions`.

    `columns` are those that the prompts name, which a reader needs in order to answer.
    """
    listed = {str(row.question.id) for row in rows}
    notes = own_cells(path, questions) if Path(path).is_file() else {}
    unlisted = (labels.keys() | notes.keys()) - listed
    others = [SheetRow(each, ()) for each in questions if str(each.id) in unlisted]
    extra = {name: f"value of {name}" for name in columns}
    # A system prompt that all the questions share would make every row look the same in a spreadsheet.
    systems = {question.system_transcript for question in questions}
    shared_system = systems.pop() if len(systems) == 1 else ""
    lines = []
    for row in [*rows, *others]:
        label = labels.get(str(row.question.id))
        shown = label.shown if label and label.shown else sorted(set(map(shortened, row.answers)))
        asked = row.question.transcript.removeprefix(shared_system)
        line: dict[str, object] = {ID: row.question.id, QUESTION: shortened(asked)}
        line |= {extra[name]: shortened(value) for name, value in row.question.values(columns).items()}
        line |= {OPTION.format(number): _shielded(answer) for number, answer in enumerate(shown, 1)}
        lines.append(line | {ANSWER: _kept(label, shown) if label else ""})
    most = max((len(line) - len(extra) - 3 for line in lines), default=0)
    options = [OPTION.format(number) for number in range(1, most + 1)]
    own_columns = dict.fromkeys(name for cells in notes.values() for name in cells)
    requests = [question.id for question in questions if is_request_id(question.id)]
    newest = {NEWEST_REQUEST: requests[-1]} if requests else {}
    with_notes = [line | newest | notes.get(str(line[ID]), {}) for line in lines]
    files.write_table(path, [ID, QUESTION, *extra.values(), *options, ANSWER, *newest, *own_columns], with_notes)


def _kept(label: Label, shown: Sequence[str]) -> str:
    """Return a label's cell, beside these options."""
    if label.picked is None:
        return _shielded(label.typed)
    return " ".join(f"#{shown.index(answer) + 1}" for answer in label.picked) or "#0"


def _shielded(text: str) -> str:
    return f"'{text}" if _REWRITTEN.fullmatch(text) else text


async def score_by_label(
    scope: Scope, grading: Grading, question: Question, label: Label, answer: str | None
) -> float | None:
    """Return an answer's score by a label alone, whatever a judge would say.

    It is None where the user picked among answers of which this was not one, and it may be right as well.
    """
    if answer is None:
        return 0.0
    grading = replace(grading, judge=None, is_scored=True)
    if label.picked is not None:
        return await _score_by_picks(grading, question, label, answer)
    if shortened(answer) == label.typed:
        return 1.0
    if isinstance(grading.kind, WholeAnswers):
        return await _score_of_prose(question, label, answer)
    field = grading.kind.name if isinstance(grading.kind, FieldAnswers) else None
    with_gold = structs.replace(question, gold=label.typed, accepted=(), source=label.source)
    (labelled,) = with_field_golds([with_gold], field)
    return await grading.score(labelled, answer, scope)


async def _score_by_picks(grading: Grading, question: Question, label: Label, answer: str) -> float | None:
    assert label.picked is not None
    if shortened(answer) in label.shown:
        return float(shortened(answer) in label.picked)
    for shown in label.shown:
        as_read_now = grading.kind.find(shown, question) if isinstance(grading.kind, LabelAnswers) else None
        if await are_same(grading, answer, as_read_now or shown, question.choices):
            return float(shown in label.picked)
    has_many_right_answers = isinstance(grading.kind, WholeAnswers | CodeAnswers)
    return None if has_many_right_answers or not label.picked else 0.0


async def _score_of_prose(question: Question, label: Label, answer: str) -> float | None:
    """Return the score of a whole reply. A short label is looked for in it, and a long one must be an option."""
    if label.typed in label.shown:
        return 0.0 if shortened(answer) in label.shown else None
    if len(label.typed.split()) > MOST_WORDS_IN_LABEL:
        raise InputError(
            f"{label.source}: a whole reply cannot be graded by a text of your own. "
            "Say which options are right, as in #1 #3, or #0 if none is."
        )
    plain = PlainAnswers()
    stated = plain.find(answer, question)
    return float(stated is not None and await plain.asame(stated, label.typed, question.choices))
