"""Answers that are quantities: the number or formula that a sentence gives, without its unit or its working.

Where a function takes `kind`, the kind of answer, `number` makes it press on to a number where other kinds would keep
a formula or a list whole.
"""

import re

from thinkroom.grading import numerals, phrases, units
from thinkroom.grading.markup import has_commands, is_formula, strip_markup
from thinkroom.grading.yes_no import HEDGE

_HEDGE = re.compile(
    rf"^{HEDGE}?(?:(?:approximately|approx\.?|about|roughly|around|exactly|equal to|just|only) |(?:≈|\\approx) ?)?"
)
"""A word or sign that may open a quantity: the `about ` of `about 7`."""

_MATH_SPAN = re.compile(
    r"\$\$([^$]+)\$\$"  # $$x$$
    r"|(?<!\\)\$(?! )([^$\n]+)(?<![ \\])\$(?!\d)"  # $x$, but not the prices in: $5 and $6
    r"|\\\((.+?)\\\)"  # \(x\)
    r"|\\\[(.+?)\\\]",  # \[x\]
    re.S,
)
"""Mathematics between delimiters."""

_ANOTHER_SPAN = re.compile(r",? ?(?:and|or|,) ?[$\\]")
"""What follows a span of mathematics that is the first of a list: the ` and $` of `$1$ and $2$`."""

_EQUALS_OR_IS = re.compile(r"=|\bis\b:?")
"""What comes before the result in `the area is 4π` and `A = 4π`."""

_MORE_THAN_A_NUMBER = re.compile(r"\\|sqrt|[√π^]|\d:\d\d")
"""A sign that a result would be spoilt by taking one number from it: `4π`, `2^n`, `5:06`."""

_VARIABLE_APPROXIMATELY = re.compile(r"\w ?(?:≈|\\approx)")
"""The opening of `x ≈ 1.41`, where the approximation is the only value given."""

_LATER_APPROXIMATELY = re.compile(r"(?<=\S) ?(?:≈|\\approx)")
"""The sign between an exact value and its approximation: the ` ≈` of `√2 ≈ 1.41`."""

_OPENING_APPROXIMATELY = re.compile(r"^\w? ?(?:≈|\\approx) ?")
"""All that precedes the value in `x ≈ 1.41` or `≈ 1.41`."""

_OPERATOR_IN_LETTERS = re.compile(r"\\[a-z]+| x ")
r"""Letters that are no variable: `\times`, the `x` of `3 x 4`."""

_EARLIER_EQUATION = re.compile(r"=.*(?:,(?!\d{3})| or | and )")
"""An equation that another follows in a list: the `= 1 or ` of `x = 1 or x = 2`."""

_ALTERNATIVE_OR_RANGE = re.compile(r"\d (?:or|to) ")
"""The start of `5 or 6` or `5 to 6`, which neither number stands for."""

_WORD_AND_DIGIT = re.compile(r"[a-z]{3} .*\d|\d.* \(?[a-z]{3}")
"""A word before or after a digit: `Ann plants 130`, `130 in total`."""

_POWER_OR_INEQUALITY = re.compile(r"[\^<>]")
"""A sign of a formula among words: `all x > 2`."""


def opening_quantity(sentence: str, kind: str) -> str | None:
    """Return the number or formula that a sentence consists of or opens with. The sentence still has its markup."""
    sentence = _HEDGE.sub("", sentence.lstrip("* "))
    if formula := _opening_formula(sentence):
        return bare_quantity(formula, kind)
    line = strip_markup(phrases.before_explanation(sentence))
    line = _HEDGE.sub("", line)
    if numerals.exact_value(line):
        return bare_quantity(line, kind)
    if kind != "number" and units.is_compound(line):
        return line
    if number := numerals.leading_number(line):
        return number
    return bare_quantity(line, kind) if is_formula(line) else None


def _opening_formula(sentence: str) -> str | None:
    """Return the delimited formula that a sentence opens with, unless it is a mere number or the first of a list."""
    span = _MATH_SPAN.match(sentence)
    if span is None or _ANOTHER_SPAN.match(sentence[span.end() :]):
        return None
    formula = strip_markup(span[0])
    return formula if is_formula(formula) and not numerals.exact_value(formula) else None


def quantity_within(sentence: str, kind: str) -> str | None:
    """Return the result given anywhere in a sentence: a bold number, or else its last formula or number.

    The sentence still has its markup.
    """
    for bold in reversed(phrases.BOLD.findall(sentence)):
        emphasised = strip_markup(bold)
        if numerals.exact_value(emphasised):
            return bare_quantity(emphasised, kind)
    if formula := _closing_formula(sentence):
        return bare_quantity(formula, kind)
    line = strip_markup(sentence)
    result = _EQUALS_OR_IS.split(line)[-1].strip()
    if is_formula(result) and _MORE_THAN_A_NUMBER.search(result):
        return bare_quantity(result, kind)
    return numerals.final_number(line)


def _closing_formula(sentence: str) -> str | None:
    """Return the right-hand side of a sentence's last delimited formula, unless a number comes after it."""
    spans = list(_MATH_SPAN.finditer(sentence))
    if not spans:
        return None
    after = sentence[spans[-1].end() :]
    if re.search(r"\d", after):
        return None
    formula = strip_markup(spans[-1][0]).rpartition("=")[2].strip()
    return formula if is_formula(formula) else None


def bare_quantity(line: str, kind: str) -> str:
    """Return a plain answer without its unit or the working that leads to it: the 7 of `3 + 4 = 7 apples`."""
    line = _without_approximation(line)
    line = _without_working(line, kind)
    value = numerals.exact_value(line)
    number = numerals.leading_number(line)
    if number and numerals.exact_value(number) == value:
        return number
    if kind != "number" or value or is_formula(line) or _ALTERNATIVE_OR_RANGE.search(line):
        return line
    return number or numerals.final_number(line) or line


def _without_approximation(line: str) -> str:
    """Return the exact value of `√2 ≈ 1.41`, and the only value of `x ≈ 1.41`."""
    if not _VARIABLE_APPROXIMATELY.match(line):
        line = _LATER_APPROXIMATELY.split(line)[0]
    return _OPENING_APPROXIMATELY.sub("", line)


def _without_working(line: str, kind: str) -> str:
    """Return the 7 of `3 + 4 = 7`. A list of equations stays whole, as does `y = 2x` unless a number is wanted."""
    working, _, result = line.rpartition("=")
    if not working or _EARLIER_EQUATION.search(working):
        return line
    has_variable = re.search(r"[A-Za-z]", _OPERATOR_IN_LETTERS.sub("", working)) is not None
    if has_variable and kind != "number":
        return line
    return result.strip()


def is_sentence_with_number(line: str) -> bool:
    """Return whether plain text is a sentence that leads to a number, rather than an answer alone."""
    if has_commands(line) or is_formula(line) or numerals.exact_value(line) or units.is_compound(line):
        return False
    if _POWER_OR_INEQUALITY.search(line) or _ALTERNATIVE_OR_RANGE.search(line):
        return False
    return _WORD_AND_DIGIT.search(line) is not None
