"""Keys, the normal forms of answers. Equal keys mean equal answers, so a vote can count keys."""

import re
import unicodedata
from functools import lru_cache

from thinkroom.grading import numerals, units
from thinkroom.grading.choices import lone_letter, named_option
from thinkroom.grading.formulas import normalise_formula
from thinkroom.grading.markup import brace_contents, is_formula, strip_markup
from thinkroom.grading.reply import LONGEST
from thinkroom.grading.yes_no import yes_or_no_key

_CACHED_KEYS = 65_536
"""Votes ask for the same keys again and again. The limit bounds the memory of a process that runs for long."""
_BOX_OPENING = "\\boxed{"

_EXACT_NUMBER = re.compile(r"-?\d+(?:/\d+)?(?:e-?\d+)?")
"""A value as `numerals.exact_value` writes it: `-3`, `1/2`, `3e5000`."""

_NAME = re.compile(
    r"(?:\\?[A-Za-z]+ ?[A-Za-z]*(?:_\{[^{}]*\})?)?"  # x, \angle A, a_{n}
    r"(?:\([\w,]*\))?"  # the arguments of f(x), or a tuple (x,y)
    r"(?:=|\\in(?![a-z]))"
)
r"""The name that a key gives its value, with the sign after it: `x=`, `f(x)=`, `x\in`."""

_ARTICLE = re.compile(r"^(?:the|an?) (?=\w\w)")
"""An article before a word: the `the ` of `the hague`, but not the `a ` of `a b c`."""


def key(answer: str, kind: str, choices: tuple[str, ...]) -> str:
    """Return the normal form of an answer of one of KINDS: a letter, an exact number, a formula or lower-case words."""
    if len(answer) > LONGEST:
        return answer.strip()
    return _cached_key(answer, kind, choices)


@lru_cache(maxsize=_CACHED_KEYS)
def _cached_key(answer: str, kind: str, choices: tuple[str, ...]) -> str:
    answer = _without_box(answer.strip())
    text = strip_markup(answer) or answer
    if kind == "text":
        return _words_key(text)
    if letter := _letter_key(text, kind, choices):
        return letter
    if value := numerals.exact_value(text):
        return value
    formula = units.without_unit(text)
    if is_formula(formula):
        return _formula_key(formula, kind)
    return _words_key(text)


def _without_box(answer: str) -> str:
    """Return what a box holds if the whole answer is one box, and otherwise the answer."""
    if not answer.startswith(_BOX_OPENING):
        return answer
    inside = answer[len(_BOX_OPENING) : -1]
    closes_at_the_end = brace_contents(answer, len(_BOX_OPENING) - 1) == inside
    return inside if closes_at_the_end else answer


def _letter_key(text: str, kind: str, choices: tuple[str, ...]) -> str | None:
    """Return the key of a plain answer that names an option or is one letter, or else None."""
    if kind in ("choice", "auto"):
        is_choice = kind == "choice" or bool(choices)
        if option := named_option(text, choices, is_choice=is_choice):
            return option
    letter = lone_letter(text)
    if letter and kind == "math" and len(text) <= len("(x)"):
        return text.strip("() ")  # A variable keeps its case.
    return letter


def _formula_key(formula: str, kind: str) -> str:
    """Return the standard spelling of a plain formula, or its value if it turns out to be a number."""
    formula = normalise_formula(formula)
    if kind == "number":
        formula = unnamed(formula)
    if "," in formula:
        return formula  # With its spaces gone, the list `1, 200` would be read as one number.
    return numerals.exact_value(formula) or formula


def _words_key(text: str) -> str:
    """Return words without their case, quotes or opening article, and a yes or no without its reason."""
    if yes_or_no := yes_or_no_key(text):
        return yes_or_no
    words = unicodedata.normalize("NFC", text).casefold().strip("\"'“”‘!?. ")
    return _ARTICLE.sub("", words) or text


def is_number(key: str) -> bool:
    """Return whether a key is an exact number."""
    return _EXACT_NUMBER.fullmatch(key) is not None


def unnamed(key: str) -> str:
    """Return the key `x=2` as `2`, and `x=1,x=2` as `1,2`. A key with no name, or with two names, stays as it is."""
    name = _NAME.match(key)
    if name is None:
        return key
    values = key[name.end() :].replace("," + name[0], ",")
    if not values or "=" in values:
        return key
    return values
