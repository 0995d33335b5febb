"""Which kind of answer a file of questions asks for. "Kinds" in docs/grading.md gives the rules."""

import re
from collections.abc import Sequence

from thinkroom.core.call import asks_for_json
from thinkroom.core.question import Question
from thinkroom.grading import numerals, units
from thinkroom.grading.assertions import are_assertions
from thinkroom.grading.choices import lone_letter, offered_letters
from thinkroom.grading.json_values import container, is_object_or_objects, tool_calls_in
from thinkroom.grading.labels import label_key
from thinkroom.grading.markup import is_formula, strip_markup
from thinkroom.grading.passages import is_code
from thinkroom.grading.reply import LONGEST

_LEAST_MATH_SHARE = 0.9
"""The share of numbers and formulas that makes a file `math`. Maths sets have the odd word or letter for an answer."""
_MOST_DISTINCT_LABELS = 0.6
"""Golds are labels if there are at most so many distinct ones for each question."""
_LEAST_WORDED_LABELS = 0.3
"""Of labels, at least this share are words. Numbers repeat too."""
MOST_WORDS_IN_LABEL = 8

_SEVERAL_LETTERS = re.compile(r"[A-J](?:(?:,? and |, ?| ?)[A-J])+")
"""The letters of several options: `A, C`, `A and C`, `AC`."""
_IDENTIFIER = re.compile(r"[A-Za-z\d]*[A-Za-z]{2}(?:_[A-Za-z\d]+)+")
"""A name such as `lost_parcel`, but not the `x_1` of a formula."""
_NUMBER_AND_WORDS = re.compile(r"(?P<number>\d+)[ _-](?P<words>[^\W\d_]+(?:[ _-][^\W\d_]+)+)")
"""A number with two words or more after it, which may be a name: `2 factor auth`."""


def detect_kind(questions: Sequence[Question]) -> str:
    """Return the kind that the golds, choices and requests point to, or `auto` if nothing does or the file is mixed."""
    golds = [question.gold if not question.accepted else question.accepted[0] for question in questions]
    known = [gold for gold in golds if gold]
    if are_assertions(known):
        return "assertions"
    if structured := _structured_kind(questions, known):
        return structured
    has_choices = any(question.choices for question in questions)
    if _are_sets(questions, known, has_choices):
        return "set"
    if has_choices:
        return "choice" if all(question.choices for question in questions if question.gold) else "auto"
    if 2 * sum(map(is_code, known)) > len(known):
        return "code"

    kind_of_gold = {gold: _kind_of(gold) for gold in set(known)}
    if _are_labels(known, kind_of_gold):
        return "label"
    kinds = [kind_of_gold[gold] for gold in known]
    if len(set(kinds)) == 1:
        return kinds[0]
    mathematical = kinds.count("math") + kinds.count("number")
    return "math" if "math" in kinds and mathematical >= _LEAST_MATH_SHARE * len(kinds) else "auto"


def kind_of_answers(answers: Sequence[str]) -> str:
    """Return the kind that these answers would point to if they were golds, but `label` for any plain words."""
    kind = detect_kind([Question(place, gold=answer) for place, answer in enumerate(answers)])
    return "label" if kind == "text" else kind


def _structured_kind(questions: Sequence[Question], golds: list[str]) -> str | None:
    """Return `json` or, where tools are called, `json:whole`, if the answers are such."""
    chats = [question.chat for question in questions if question.chat]
    has_tools = any(chat.has_tools for chat in chats)
    if not golds:
        if has_tools:
            return "json:whole"
        return "json" if any(asks_for_json(chat.fields) for chat in chats) else None
    objects = [value for value in map(container, golds) if is_object_or_objects(value)]
    calls = sum(tool_calls_in(value) is not None for value in objects)
    if (calls and has_tools) or 2 * calls > len(golds):
        return "json:whole"
    return "json" if 2 * len(objects) > len(golds) else None


def _are_sets(questions: Sequence[Question], golds: list[str], has_choices: bool) -> bool:
    if has_choices:
        return any(question.choices and "," in (question.gold or "") for question in questions)
    several = [gold for gold in golds if len(gold) > 1]
    return bool(several) and all(map(_names_options, golds))


def _names_options(gold: str) -> bool:
    """Say whether a gold is one letter, or several in their order. `BAD` is a word."""
    letters = re.findall("[A-J]", gold)
    return gold in letters or (_SEVERAL_LETTERS.fullmatch(gold) is not None and letters == sorted(set(letters)))


def _are_labels(golds: list[str], kind_of_gold: dict[str, str]) -> bool:
    distinct = list(kind_of_gold)
    if not distinct or any(len(gold.split()) > MOST_WORDS_IN_LABEL for gold in distinct):
        return False
    if _share_a_number(distinct):
        return True
    if sum(_IDENTIFIER.fullmatch(gold) is not None for gold in distinct) >= _LEAST_WORDED_LABELS * len(distinct):
        return True
    numbers = [gold for gold in golds if kind_of_gold[gold] == "number"]
    if len(set(numbers)) > max(2, _MOST_DISTINCT_LABELS * len(numbers)):
        return False  # These are quantities, among a few answers such as `unanswerable`.
    worded = sum(kind_of_gold[gold] == "text" for gold in golds)
    labels = len(set(map(label_key, distinct)))
    return worded >= _LEAST_WORDED_LABELS * len(golds) and 1 < labels <= _MOST_DISTINCT_LABELS * len(golds)


def _share_a_number(golds: list[str]) -> bool:
    """Say whether golds differ only in the words after a number, and none is a bare number, so that words count."""
    if any(numerals.leading_number(gold) == gold for gold in golds):
        return False
    named = [
        found for found in map(_NUMBER_AND_WORDS.fullmatch, golds) if found and not units.is_common(found["words"])
    ]
    return len({found["number"] for found in named}) < len({label_key(found[0]) for found in named})


def _kind_of(gold: str) -> str:
    gold = strip_markup(gold[:LONGEST])
    letter = lone_letter(gold)
    if letter and letter in offered_letters(()):
        return "choice"
    opens_with_word = gold[:1].isalpha()  # A gold answer such as `seven` is left to be compared as text.
    if not opens_with_word and numerals.exact_value(gold):
        return "number"
    return "math" if is_formula(gold) and not re.fullmatch(r"[A-Za-z]+\++", gold) else "text"  # `C++` is a name
