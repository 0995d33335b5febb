"""What is done to a file's questions once it is known how they will be graded."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from thinkroom.core.errors import InputError
from thinkroom.core.mistakes import EXAMPLE_FOLLOWS
from thinkroom.core.words import counted
from thinkroom.grading.assertions import CHECKS, AssertionAnswers, unsupported_types
from thinkroom.grading.detection import detect_kind
from thinkroom.grading.pattern import PREFIX
from thinkroom.grading.steps import Grading
from thinkroom.grading.whole_texts import reasoned_yes_or_no, with_answers_as_replies, with_stated_golds
from thinkroom.questions.table import quote
from thinkroom.runtime.question_files import QuestionFile
from thinkroom.runtime.tasks import AskedTask

_SHORT_KINDS = ("auto", "number", "math", "choice", "text", "label")


def with_short_golds(
    file: QuestionFile, asked: AskedTask, is_judged: bool, warn: Callable[[str], None]
) -> QuestionFile:
    """Return the file with explanations cut to their answers, unless something will read the golds whole."""
    task = asked.task
    is_pattern = task.grader.startswith(PREFIX)
    if is_judged or task.judge or task.is_structured or not (task.grader in _SHORT_KINDS or is_pattern):
        return file
    questions = with_stated_golds(file.questions)
    reasoned = reasoned_yes_or_no(file.questions)
    if reasoned and (questions or (task.grader != "label" and detect_kind(file.questions) != "label")):
        warn(
            f"In {file.name}, only the yes or no is graded of {counted(len(reasoned), 'gold')} with more after it. "
            f"If the rest matters, use --judge MODEL or --grader whole.{EXAMPLE_FOLLOWS}{quote(reasoned[0])}."
        )
    return replace(file, questions=questions, golds_were_explanations=True) if questions else file


def with_replies(file: QuestionFile, grading: Grading) -> QuestionFile:
    """Return the file with its recorded answers as replies, if that is what they are."""
    is_left_to_us = grading.is_short and grading.compares_with_gold
    questions = with_answers_as_replies(file.questions) if is_left_to_us else None
    if questions is None:
        return file
    roles = {"prediction": "response", "answers": "texts"}
    return replace(
        file, questions=questions, columns={roles.get(role, role): name for role, name in file.columns.items()}
    )


def without_unsupported(file: QuestionFile, grading: Grading, warn: Callable[[str], None]) -> QuestionFile:
    """Return the file without the questions whose assertions cannot all be applied, and warn of those."""
    if not isinstance(grading.kind, AssertionAnswers):
        return file
    unsupported = [unsupported_types(question) for question in file.questions]
    kept = [question for question, types in zip(file.questions, unsupported, strict=True) if not types]
    if len(kept) == len(file.questions):
        return file
    first = next(question for question, types in zip(file.questions, unsupported, strict=True) if types)
    names = ", ".join(Counter(name for types in unsupported for name in types))
    problem = (
        f"{first.source}: these assertions are unsupported: {names}. Only {', '.join(CHECKS)} are applied. "
        "Have a model score by them with --judge MODEL, or your own function with --grader."
    )
    if not kept:
        raise InputError(problem)
    warn(f"{problem} That leaves out {counted(len(file.questions) - len(kept), 'question')}.")
    return replace(file, questions=kept)
