"""Read the sheet that `--to-label` wrote, once a user has filled in some of it.

See "The sheet" in docs/labels.md. A spreadsheet may have changed the file on the way, so ids are matched leniently.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.cells import as_text, as_text_or_json
from thinkroom.questions.columns import normalize_name
from thinkroom.questions.formats import memory, read_table
from thinkroom.questions.table import (
    CellError,
    InputTable,
    Row,
    quote,
    quote_names,
    row_error,
    row_location,
    without_file,
)

ID = "id"
QUESTION = "question"
ANSWER = "answer"
OPTION = "option {}"
NEWEST_REQUEST = "newest request"
"""The column in which a sheet of recorded requests says how far the record had got."""
UNKNOWN = "?"
"""People type this where they cannot tell, so it counts as empty."""
LONGEST_CELL = 32_000
"""Excel holds 32,767 characters in a cell, and spills the rest into new rows."""

_OPTION_COLUMN = re.compile(r"option([0-9]{1,4})")
_OUR_COLUMN = re.compile(r"id|question|answer|option[0-9]+|valueof.*|newestrequest")
_PICKS = re.compile(r"#[0-9]{1,4}(?:[\s,;]*#[0-9]{1,4})*")
"""Matches `#2`, or several as in `#1 #3`."""
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"']?([A-Za-z0-9#-]+)[)\"'.,:;!?]*(?!\S)")
"""Matches a word that reads the same in every encoding."""
_SHIELDED = re.compile(r"'(?=\s*[=+@0-9-])")
"""Matches the apostrophe that keeps a spreadsheet from taking text for a formula, a date or a number."""


class Label(Struct, frozen=True):
    """What a user said of one question: either its right answer, or which of the answers shown are right."""

    source: str
    """Where it stands, for messages: `ask.csv, row 7`."""
    typed: str
    """The cell as it was filled in."""
    shown: tuple[str, ...] = ()
    """The answers that the row offered."""
    picked: tuple[str, ...] | None = None
    """Those that are right, which may be none. None where the user typed an answer."""


class _SheetColumns:
    """Tells the formats' readers what a sheet of labels looks like."""

    def __init__(self) -> None:
        self.positions: list[int] = []

    def is_main(self, column: str) -> bool:
        return normalize_name(column) == ID

    def is_known(self, column: str) -> bool:
        return normalize_name(column) in (ID, QUESTION)  # some programs end a row before its empty last cells

    def wanted_columns(self, columns: list[str]) -> list[str]:
        return columns

    def missing_columns_error(self, name: str, columns: list[str]) -> InputError:
        return InputError(
            f"{name} needs the columns {ID!r} and {ANSWER!r}, and has {quote_names(columns)}. "
            "Write such a sheet with --to-label FILE.csv."
        )


def read_labels(
    source: str | os.PathLike[str] | Iterable[Mapping[str, object]], questions: Sequence[Question]
) -> dict[str, Label]:
    """Return the label in each row that is filled in, by the id of its question as text."""
    finder = _QuestionFinder(questions)
    table = _table(source)
    labels: dict[str, Label] = {}
    for number, row in table.rows:
        try:
            label = _label_in(row, row_location(table.name, number))
            if label is None:
                continue
            question_id = finder.id_for(row)
        except CellError as error:
            raise row_error(table.name, number, error) from None
        first = labels.setdefault(question_id, label)
        if (first.picked, first.picked or first.typed) != (label.picked, label.picked or label.typed):
            where = without_file(first.source)
            raise row_error(table.name, number, f"the id {quote(question_id)} has another answer in {where}. Keep one.")
    return labels


def has_filled_rows(path: str | os.PathLike[str]) -> bool:
    """Say whether a sheet holds any label. A file that is no such sheet raises InputError."""
    return any(_cell(row, ANSWER) is not None for _, row in _table(path).rows)


def own_cells(path: str | os.PathLike[str], questions: Sequence[Question]) -> dict[str, dict[str, object]]:
    """Return, by the id of its question, what each row holds in columns that the user has added."""
    finder = _QuestionFinder(questions)
    cells = {}
    for _, row in read_table(os.fspath(path), _SheetColumns()).rows:
        added = {name: cell for name, cell in row.items() if cell and not _OUR_COLUMN.fullmatch(normalize_name(name))}
        if added:
            with suppress(CellError):  # with no label, a row may be of a question that is gone
                cells[finder.id_for({normalize_name(name): cell for name, cell in row.items()})] = added
    return cells


def shortened(text: str) -> str:
    """Return a text as a sheet shows it."""
    return text.strip()[:LONGEST_CELL].strip().replace("\r\n", "\n").replace("\r", "\n")


def _table(source: str | os.PathLike[str] | Iterable[Mapping[str, object]]) -> InputTable:
    """Return the rows with their columns' names normalized."""
    matcher = _SheetColumns()
    table = read_table(os.fspath(source), matcher) if isinstance(source, str | os.PathLike) else memory.read(source)
    columns = list(dict.fromkeys(column for _, row in table.rows for column in row))
    if table.rows and not {ID, ANSWER} <= set(map(normalize_name, columns)):
        raise matcher.missing_columns_error(table.name, columns)
    rows = [(number, {normalize_name(column): cell for column, cell in row.items()}) for number, row in table.rows]
    return InputTable(table.name, list(rows))


def _cell(row: Row, column: str) -> str | None:
    text = as_text_or_json(row.get(column), f"the {column}")
    return shortened(text.removeprefix("'") if _SHIELDED.match(text) else text) if text else None


def _label_in(row: Row, source: str) -> Label | None:
    typed = _cell(row, ANSWER)
    if typed is None or typed == UNKNOWN:
        return None
    numbered = {int(found[1]): _cell(row, column) for column in row if (found := _OPTION_COLUMN.fullmatch(column))}
    options = {number: text for number, text in numbered.items() if text is not None}
    shown = tuple(options.values())
    if typed in shown or not _PICKS.fullmatch(typed) or not numbered:
        return Label(source, typed, shown)
    numbers = sorted(set(map(int, re.findall("[0-9]+", typed))))
    if numbers == [0]:
        return Label(source, typed, shown, picked=())
    if not set(numbers) <= options.keys():
        raise CellError(
            f"the answer is {quote(typed)}, but this row has {len(options)} option(s). "
            "Give the numbers of the right ones, as in #1 #3, or #0 alone if none is right."
        )
    return Label(source, typed, shown, picked=tuple(options[number] for number in numbers))


class _QuestionFinder:
    """Finds the question of a row, even where a spreadsheet has turned the id `007` into `7`, or `1-2` into a date."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._by_id = {str(question.id): question for question in questions}
        self._by_number = _unique((_as_number(name), name) for name in self._by_id)
        self._by_wording = _unique((words, name) for name, each in self._by_id.items() for words in _wordings(each))

    def id_for(self, row: Row) -> str:
        """Return the id of the row's question, or raise CellError."""
        typed = as_text(row.get(ID), "the id")
        if typed is None:
            raise CellError("there is an answer, but no id.")
        wording = _words(_cell(row, QUESTION) or "")
        exact = next((name for name in (typed, typed.removeprefix("'")) if name in self._by_id), None)
        by_wording = self._by_wording.get(wording)
        if exact is not None and (by_wording not in (None, exact) or self._is_unlike(wording, exact)):
            raise CellError(
                f"the id {quote(typed)} is now that of another question, so the file has changed. "
                "Use the file of questions that this sheet was written for."
            )
        found = exact or by_wording or self._by_number.get(_as_number(typed))
        if found is None:
            raise CellError(f"no question has the id {quote(typed)}. Use the file that this sheet was written for.")
        return found

    def _is_unlike(self, wording: str, question_id: str) -> bool:
        """Say whether a row shows another question. Accents and signs are ignored, as a spreadsheet may lose them."""
        shown, true = (_PLAIN_WORD.findall(text) for text in (wording, _words(self._by_id[question_id].transcript)))
        length = min(len(shown), len(true))  # a file of answers holds a question without its options
        return shown[:length] != true[:length] and " ".join(shown) not in " ".join(true)


def _unique(pairs: Iterable[tuple[object, str]]) -> dict[object, str | None]:
    """Return the id for each key, or None where several ids have that key."""
    ids: dict[object, str | None] = {}
    for key, name in pairs:
        if key is not None:
            ids[key] = None if key in ids else name
    return ids


def _as_number(text: str) -> Decimal | None:
    try:
        number = Decimal(text.replace(",", "."))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _wordings(question: Question) -> set[str]:
    """Return the ways in which a sheet may show a question: with its system prompt, or without."""
    whole = question.transcript
    return {_words(whole), _words(whole.removeprefix(question.system_transcript))} - {""}


def _words(text: str) -> str:
    return " ".join(shortened(text).split())


def newest_request_on(path: str | os.PathLike[str]) -> str | None:
    """Return the id of the last request that had been recorded when a sheet was written, if it says."""
    cells = (_cell(row, normalize_name(NEWEST_REQUEST)) for _, row in _table(path).rows)
    return next(filter(None, cells), None)
