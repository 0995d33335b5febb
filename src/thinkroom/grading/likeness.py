"""Loose comparisons of a reply with its gold. They grade nothing, and only show where grading may have gone wrong."""

import re
from collections.abc import Sequence

from thinkroom.core.question import Question
from thinkroom.grading import numerals
from thinkroom.grading.choices import lone_letter, named_option
from thinkroom.grading.detection import MOST_WORDS_IN_LABEL
from thinkroom.grading.json_values import container, is_object_or_objects
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.labels import LabelAnswers
from thinkroom.grading.markup import is_formula, strip_markup
from thinkroom.grading.passages import CodeAnswers, is_code
from thinkroom.grading.reply import LONGEST, ending, sentences
from thinkroom.grading.sets import letters_in
from thinkroom.grading.statements import find_statements
from thinkroom.grading.structured import FieldAnswers
from thinkroom.grading.yes_no import yes_or_no_key

_FEW_VALUES = ("letters", "yes or no", "labels")
"""A reply that weighs the possible answers names most of these, so only its first and last sentence tell anything."""


def shape_of(answer: str, kind: AnswerKind, choices: Sequence[str]) -> str:
    """Return what an answer or a gold looks like, in words that a warning can use."""
    inner = kind.inner if isinstance(kind, FieldAnswers) else kind
    if isinstance(inner, LabelAnswers):
        return "labels" if inner.label_for(answer) else "other words"
    if is_object_or_objects(container(answer)):
        return "JSON"
    if isinstance(inner, CodeAnswers) or is_code(answer):
        return "code"
    text = strip_markup(answer[:LONGEST])
    if lone_letter(text) or letters_in(text, choices) or (choices and named_option(text, choices)):
        return "letters"
    if numerals.exact_value(text) or is_formula(text):
        return "numbers or formulas"
    if yes_or_no_key(text):
        return "yes or no"
    return "long text" if len(text.split()) > MOST_WORDS_IN_LABEL else "words"


def gold_stands_in(reply: str, answer: str | None, question: Question, kind: AnswerKind) -> bool:
    """Say whether a reply that was not marked right holds its gold, where an answer would stand."""
    gold = question.gold or ""
    shape = shape_of(gold, kind, question.choices)
    if shape in _FEW_VALUES or (shape == "numbers or formulas" and len(gold) == 1):
        is_alike = answer is not None and shape_of(answer, kind, question.choices) == shape
        if is_alike and any(statement.form in ("box", "label") for statement in find_statements(reply)):
            return False  # The reply plainly gives another of the few values.
        parts = sentences(ending(reply))
        opening = reply.partition("\n")[0]
        reply = f"{parts[-1]}\n{opening if len(opening.split()) <= MOST_WORDS_IN_LABEL else ''}"
    pattern = re.escape(gold[:LONGEST])
    if gold in ("A", "I"):
        pattern += "(?! [a-z])"  # It is an English word too.
    flags = re.NOFLAG if shape == "letters" else re.I
    return re.search(rf"(?<![A-Za-z\d])(?<!\d[.,]){pattern}(?![A-Za-z\d]|[.,]\d)", reply, flags) is not None
