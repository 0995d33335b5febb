"""The kinds of answer, and which one a file of questions asks for."""

from collections.abc import Sequence

from thinkroom.core.question import Question
from thinkroom.grading import numerals
from thinkroom.grading.choices import lone_letter, offered_letters
from thinkroom.grading.markup import is_formula, strip_markup
from thinkroom.grading.reply import LONGEST

KINDS = ("auto", "number", "choice", "math", "text")
"""The built-in graders, which docs/grading.md describes."""
_LEAST_MATH_SHARE = 0.9
"""The share of numbers and formulas that makes a file `math`. Maths sets have the odd word or letter for an answer."""


def detect_kind(questions: Sequence[Question]) -> str:
    """Return the kind that the gold answers and choices point to, or `auto` if there are none or the file is mixed."""
    kinds = [_kind_of(question) for question in questions if _shows_its_kind(question)]
    if len(set(kinds)) == 1:
        return kinds[0]
    if "math" not in kinds or any(question.choices for question in questions):
        return "auto"
    mathematical = kinds.count("math") + kinds.count("number")
    return "math" if mathematical >= _LEAST_MATH_SHARE * len(kinds) else "auto"


def _shows_its_kind(question: Question) -> bool:
    gold = question.gold or ""
    return bool(question.choices or gold.strip())


def _kind_of(question: Question) -> str:
    if question.choices:
        return "choice"
    gold = strip_markup((question.gold or "")[:LONGEST])
    letter = lone_letter(gold)
    if letter and letter in offered_letters(()):
        return "choice"
    opens_with_word = gold[:1].isalpha()  # A gold answer such as `seven` is left to be compared as text.
    if not opens_with_word and numerals.exact_value(gold):
        return "number"
    return "math" if is_formula(gold) else "text"
