"""The kinds of answer, and which one a file of questions asks for."""

from collections.abc import Sequence

from thinkroom.core.question import Question
from thinkroom.grading import choices as options
from thinkroom.grading import numerals
from thinkroom.grading.markup import is_formula, undress
from thinkroom.grading.reply import LONGEST

KINDS = ("auto", "number", "choice", "math", "text")


def detect_kind(questions: Sequence[Question]) -> str:
    """The kind that the gold answers and choices point to; "auto" where nothing does, or the file is mixed."""
    kinds = [_kind(question) for question in questions if question.choices or (question.gold or "").strip()]
    found = set(kinds)
    if len(found) == 1:
        return found.pop()
    mathematical = kinds.count("math") + kinds.count("number")
    if "math" in found and mathematical >= 0.9 * len(kinds) and not any(question.choices for question in questions):
        return "math"  # sets of maths problems have the odd word or letter for an answer
    return "auto"


def _kind(question: Question) -> str:
    if question.choices:
        return "choice"
    gold = undress((question.gold or "")[:LONGEST])
    if (letter := options.alone(gold)) and letter in options.letters(()):
        return "choice"
    if not gold[:1].isalpha() and numerals.value(gold):
        return "number"
    return "math" if is_formula(gold) else "text"
