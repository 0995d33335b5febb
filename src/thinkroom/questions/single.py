"""Read one question that an application asks."""

from collections.abc import Sequence

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.choices import read_choices
from thinkroom.questions.table import CellError


def read_question(text: str, choices: Sequence[str] = ()) -> Question:
    """Return the question as a row of a file would give it, so that both are asked in the same words."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("The question is empty, or is not a string.")
    try:
        options = read_choices(list(choices) or None, "choices")
    except CellError as error:
        raise InputError(f"In the question, {error}") from None
    return Question(id=0, text=text.strip(), choices=options.texts)
