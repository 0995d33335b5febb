"""How a file was read, so that its user can see a column that was misread or left out."""

from collections.abc import Iterable

from msgspec import Struct

from thinkroom.core.question import Question
from thinkroom.questions.cells import cell_value
from thinkroom.questions.chats import SHAPING_FIELDS
from thinkroom.questions.columns import QuestionColumns, RowLayout
from thinkroom.questions.table import InputTable

_USUAL = QuestionColumns(None)
_LOOKED_AT_ROWS = 100
_LONG_TEXT = 40
"""A column holds long text if its cells have so many characters on average, and are no single words such as hashes."""


class Reading(Struct, frozen=True):
    """A file's questions, and the columns that they came from."""

    questions: list[Question]
    columns: dict[str, str]
    """This maps each role to its column, as the file names it."""
    left_out: list[str]
    """These columns hold long text, and have no role. In Parquet, any column of text that was not read counts."""


def reading_of(
    questions: list[Question], table: InputTable, layouts: Iterable[RowLayout], measure_columns: dict[str, str]
) -> Reading:
    """Return how the questions came from a table whose rows have these layouts, and these columns of measures."""
    columns = {role: table.origins.get(column, column) for role, column in measure_columns.items()}
    used = {*SHAPING_FIELDS, *measure_columns.values()}
    for layout in layouts:
        in_use = {
            role: column for role, column in layout.columns.items() if _has_effect(role, column, questions, table)
        }
        used.update(in_use.values(), layout.option_columns)
        if layout.option_columns:
            in_use["choices"] = ",".join(layout.option_columns)
        columns = {role: table.origins.get(column, column) for role, column in in_use.items()} | columns
    rows = [row for _, row in table.rows[:_LOOKED_AT_ROWS]]
    unused = dict.fromkeys(column for row in rows for column in row if column not in used)
    long = [column for column in unused if _may_be_needed(column, [row.get(column) for row in rows], table)]
    return Reading(questions, columns, [table.origins.get(column, column) for column in long] + table.unread)


def _has_effect(role: str, column: str, questions: list[Question], table: InputTable) -> bool:
    first = questions[0]
    if role == "passage" and first.chat:
        return False
    if role not in ("question", "passage", "choices", "answer", "id") and first.recording is None:
        return False
    return any(cell_value(row.get(column)) is not None for _, row in table.rows)


def _may_be_needed(column: str, cells: list[object], table: InputTable) -> bool:
    """Say whether a column holds long text, or shorter text that is named or placed as a part of a question is."""
    texts = [str(value) for value in map(cell_value, cells) if isinstance(value, str | list | dict)]
    has_words = any(" " in text or not text.isascii() for text in texts)
    is_named_so = any(_USUAL.candidates(role, [column]) for role in ("question", "passage"))
    if texts and (column in table.origins or (is_named_so and has_words)):
        return True
    return has_words and sum(map(len, texts)) >= _LONG_TEXT * len(texts)
