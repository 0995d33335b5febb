"""The ids of questions."""

import re

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.table import quote, without_file

ID_NAME = re.compile(r"(?i:.*[\s_-]id)|.*[a-z](?:Id|ID)")
"""Matches the name of a column that may hold ids of the user's own: `ticket_id`, `Order ID`, `invoiceId`."""
_FLOAT_ID = re.compile(r"[0-9]+[.,]0")
"""Matches a whole number that was saved as a float: `7.0` or `7,0`."""


def own_id_column(questions: list[Question]) -> str | None:
    """Return the first column such as `ticket_id` that tells all the questions apart, if there is one."""
    for name in filter(ID_NAME.fullmatch, questions[0].columns or ()):
        ids = [question.values([name])[name] for question in questions]
        if all(ids) and len(set(ids)) == len(ids):
            return name
    return None


def with_ids_from(questions: list[Question], column: str) -> list[Question]:
    """Return the questions with the values of one of their other columns as ids."""
    return restore_whole_ids([replace(question, id=question.values([column])[column]) for question in questions])


def restore_whole_ids(questions: list[Question]) -> list[Question]:
    """Turn ids such as `7.0` back into `7` if all are like that, so that they still join with those of other files."""
    if not all(_FLOAT_ID.fullmatch(str(question.id)) for question in questions):
        return questions
    return [replace(question, id=str(question.id)[: -len(".0")]) for question in questions]


def check_unique_ids(questions: list[Question]) -> None:
    """Raise `InputError` if two questions share an id. `7` and `"7"` are the same id."""
    by_id: dict[str, Question] = {}
    for question in questions:
        first = by_id.setdefault(str(question.id), question)
        if first is not question:
            raise InputError(
                f"{question.source}: the id {quote(question.id)} is a duplicate of the one in "
                f"{without_file(first.source)}. Give each question one row and its own id, "
                "or number the rows with --column id= (with no name). If each row is a sample, name the model's "
                "column: --column response=NAME for its reply, or --column prediction=NAME for its answer."
            )
