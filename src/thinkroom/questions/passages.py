"""The passage that a question is about, which is sent before it."""

from collections.abc import Collection

from msgspec.structs import replace

from thinkroom.core.question import Question
from thinkroom.questions.cells import as_text_or_json, cell_value, parse_json_cell
from thinkroom.questions.columns import QuestionColumns
from thinkroom.questions.table import CellError


def after_passage(text: str, cell: object, column: str) -> str:
    """Return a question's text with the passage in a cell before it, unless it holds that already."""
    passage = _passage(cell, column)
    return f"{passage}\n\n{text}" if text and passage and passage not in text else text


def _passage(cell: object, column: str) -> str | None:
    """Return a cell as text. A list of texts gives a paragraph for each, and any other list or object its JSON."""
    try:
        value = parse_json_cell(cell, column)
    except CellError:  # A passage may open with a bracket.
        value = cell_value(cell)
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        return "\n\n".join(entry.strip() for entry in value)
    return as_text_or_json(cell, f"the passage in {column!r}")


def with_own_passage(question: Question, in_templates: Collection[str]) -> Question:
    """Return an application's question as a file's row would give it, with the passage among its values before it."""
    if not question.columns or question.chat:
        return question
    for column in QuestionColumns(None, in_templates=in_templates).candidates("passage", question.columns):
        if question.columns[column]:
            return replace(question, text=after_passage(question.text, question.columns[column], column))
    return question
