"""Read each row of a table into a `Question`, once the roles of its columns are known."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from msgspec.structs import replace

from thinkroom.core.question import Chat, Question, Recording
from thinkroom.questions.cells import as_text, as_text_or_json, cell_value
from thinkroom.questions.chats import read_chat, without_last_reply
from thinkroom.questions.choices import NO_CHOICES, Choices, read_choices
from thinkroom.questions.columns import RowLayout
from thinkroom.questions.gold import Gold, read_gold
from thinkroom.questions.passages import after_passage
from thinkroom.questions.table import CellError, InputTable, Row, quote, row_error, row_location

Layouts = dict[tuple[str, ...], RowLayout]
"""This maps the columns that a row has, in their order, to their roles."""
RecordingReader = Callable[[Row, Mapping[str, str]], Recording]
"""This reads the samples in a row, given the row's column for each role."""


def any_row_fills(table: InputTable, layouts: Layouts, role: str) -> bool:
    """Return whether any row has a value in its column for this role."""
    for _, row in table.rows:
        column = layouts[tuple(row)].columns.get(role)
        if column is not None and cell_value(row[column]) is not None:
            return True
    return False


def read_rows(
    table: InputTable,
    layouts: Layouts,
    *,
    read_recording: RecordingReader | None,
    has_ids: bool,
    gold_is_solution: bool,
) -> tuple[list[Question], list[Choices]]:
    """Return a question for each row, and each row's options with the labels that the file gives them.

    `read_recording` is None for a table with no samples, in which every row needs a question's text. Without
    `has_ids`, the rows are numbered from 0. `gold_is_solution` says that the golds are worked solutions.
    """
    questions = []
    all_choices = []
    for position, (number, row) in enumerate(table.rows):
        layout = layouts[tuple(row)]
        try:
            choices = _choices(row, layout)
            text, chat, last_reply = _asked(row, layout, required=read_recording is None)
            gold = _gold(row, layout, gold_is_solution, table.lists_are_text)
            if gold.text is None:
                gold = read_gold(last_reply, "messages")
            question = Question(
                id=_id(row, layout) if has_ids else position,
                text=text,
                gold=gold.text,
                choices=choices.texts,
                recording=read_recording(row, layout.columns) if read_recording else None,
                source=row_location(table.name, number),
                accepted=gold.accepted,
                chat=chat,
            )
        except CellError as error:
            raise row_error(table.name, number, error) from None
        questions.append(question)
        all_choices.append(choices)
    return questions, all_choices


def with_other_cells(
    questions: list[Question], table: InputTable, layouts: Layouts, measures: Collection[str]
) -> list[Question]:
    """Return each row's question with the cells that a template may use. The columns of `measures` are not such."""
    usable = {
        shape: [column for column in layout.other_columns if column not in measures]
        for shape, layout in layouts.items()
    }
    return [
        replace(question, columns=_other_cells(row, usable[tuple(row)]))
        for question, (_, row) in zip(questions, table.rows, strict=True)
    ]


def _id(row: Row, layout: RowLayout) -> str | int:
    """Return the row's id. An integer stays one, and anything else becomes text."""
    column = layout.columns.get("id")
    value = None if column is None else cell_value(row[column])
    text = as_text(value, "the id")
    if text is None:
        raise CellError("the id is missing, but other rows have one. Add it, or number the rows with --column id=.")
    return value if type(value) is int else text


def _asked(row: Row, layout: RowLayout, *, required: bool) -> tuple[str, Chat | None, str | None]:
    """Return the row's question as a text, as a chat if it is one, and the assistant's reply that ends that chat."""
    column = layout.columns.get("question")
    if column and (chat := read_chat(row[column], row)):
        chat, last_reply = without_last_reply(chat)
        return chat.asked, chat, last_reply
    text = as_text(row[column], f"the question in {quote(column)}") if column else None
    if text is None and required:
        raise CellError(
            "the question is missing or empty. Fill it in, remove the row, or name its column with "
            "--column question=NAME."
        )
    if text and (passage := layout.columns.get("passage")):
        text = after_passage(text, row[passage], passage)
    return text or "", None, None


def _gold(row: Row, layout: RowLayout, is_solution: bool, lists_are_text: bool) -> Gold:
    column = layout.columns.get("answer")
    if not column:
        return Gold()
    return read_gold(row[column], column, is_solution=is_solution, lists_are_text=lists_are_text)


def _other_cells(row: Row, columns: list[str]) -> dict[str, str] | None:
    """Return these cells as text. One that cannot be read is left out, as it may never be needed."""
    cells = {}
    for column in columns:
        with suppress(CellError):
            cells[column] = as_text_or_json(row[column], column) or ""
    return cells or None


def _choices(row: Row, layout: RowLayout) -> Choices:
    column = layout.columns.get("choices")
    if column:
        return read_choices(row[column], column)
    if layout.option_columns:
        return read_choices([row[column] for column in layout.option_columns], "options")
    return NO_CHOICES
