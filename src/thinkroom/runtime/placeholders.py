"""The columns that a user's templates name in braces, such as `{subject}`."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.template import names_in
from thinkroom.questions.columns import normalize_name

OWN_NAMES = ("question", "choices", "peers", "own", "drafts", "draft", "feedback")
"""The names that thinkroom fills in itself."""
LIKENESS = 0.75
"""A name that is so like a column's, by difflib's measure, may be a slip for it: `subjet` for `subject`."""


def named_in(templates: Iterable[str | None]) -> list[str]:
    """Return the names in the templates that could stand for columns."""
    names = (name for template in templates for name in names_in(template or ""))
    return [name for name in dict.fromkeys(names) if name not in OWN_NAMES]


def matched_columns(names: Sequence[str], questions: Sequence[Question], warn: Callable[[str], None]) -> list[str]:
    """Return those of the names that are columns. The rest stay as they are typed, with a warning if they are close."""
    if not names:
        return []
    columns = _columns_of(questions)
    for name in names:
        if normalize_name(name) not in columns:
            for alike in get_close_matches(normalize_name(name), [*columns, "question", "choices"], 1, LIKENESS):
                warn(
                    f"{{{name}}} is no column, so it is sent as it is typed. Was {{{columns.get(alike, alike)}}} meant?"
                )
    return [name for name in names if normalize_name(name) in columns]


def with_values(questions: Sequence[Question], names: Sequence[str]) -> list[Question]:
    """Return the questions with those columns under the very names that the templates use. All must be there."""
    if not names:
        return list(questions)
    columns = _columns_of(questions)
    for name in names:
        if normalize_name(name) not in columns:
            where = questions[0].source.rpartition(", row")[0] or "the question"
            raise InputError(f"The prompt needs {{{name}}}, but {where} has no such column or value. Add it.")
    spelling = {name: columns[normalize_name(name)] for name in names}

    def renamed(question: Question) -> Question:
        cells = question.columns or {}
        return replace(question, columns={name: cells.get(spelling[name], "") for name in names} | cells)

    return (
        list(questions) if all(name == column for name, column in spelling.items()) else list(map(renamed, questions))
    )


def _columns_of(questions: Sequence[Question]) -> dict[str, str]:
    """Return the other columns that any question has, by their normalized names."""
    spellings = dict.fromkeys(column for question in questions for column in question.columns or ())
    return {normalize_name(column): column for column in spellings}
