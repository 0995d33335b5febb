"""Numbers as people write them: their exact values, and the one that a sentence gives as its result."""

import re
from fractions import Fraction

from thinkroom.grading import units
from thinkroom.grading.reply import LONGEST

_LARGEST_EXPONENT = 1000
"""A number with a larger power of ten keeps its exponent, since writing out `1e999999999` would fill the memory."""
_CONTEXT_LENGTH = 12
"""How many characters on each side of a number are read to tell if it is incidental: room for ` fewer than`."""

_ONES = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}
_TEENS = {
    "ten": 10,
    "eleven": 11,
    "twelve": 12,
    "thirteen": 13,
    "fourteen": 14,
    "fifteen": 15,
    "sixteen": 16,
    "seventeen": 17,
    "eighteen": 18,
    "nineteen": 19,
}
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_NUMBER_WORDS = {"zero": 0} | _ONES | _TEENS | _TENS
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_DECIMAL = r"(?:(?:[1-9]\d{0,2}(?:,\d{3}(?!\d))++|\d++)(?:\.\d++)?|\.\d++)"
"""A pattern for digits with no sign: `1200`, `1,200.50`, `.5`."""

_FRACTION = (
    r"(?:(?P<whole>\d++)(?: ?(?=\\)| (?=\d++/)))?"  # the 2 of 2 1/2
    rf"(?:\\frac ?\{{(?P<braced_top>-?{_DECIMAL})\}} ?\{{(?P<braced_bottom>-?{_DECIMAL})\}}"  # \frac{1}{2}
    r"|\\frac ?(?P<digit_top>\d)(?P<digit_bottom>\d)"  # \frac12
    rf"|(?P<slash_top>{_DECIMAL}) ?/ ?(?P<slash_bottom>{_DECIMAL}))"  # 1/2
)
"""A pattern for a fraction or a mixed number."""

_POWER_OF_TEN = (
    r"(?:[eE](?P<e_power>[-+]?\d++)"  # the e4 of 3e4
    r"| ?(?:\\times|\\cdot|[x×*]) ?10\^[{(]?(?P<ten_power>[-+]?\d++)[})]?)"  # the end of 3 \times 10^{4}
)
"""A pattern for the exponent of scientific notation."""

_NUMBER = re.compile(
    r"(?P<sign>[-+]?[€£¥₹]?-?)"  # -€5 or €-5
    rf"(?:{_FRACTION}|(?P<decimal>{_DECIMAL}){_POWER_OF_TEN}?)"
    rf"(?P<scales>(?: (?:{'|'.join(_SCALES)})\b){{0,2}})"  # the words of 2 hundred thousand
)
"""One number in digits: `-7`, `2 1/2`, `3e4`, `1.5 million`."""

_NUMBER_IN_TEXT = re.compile(r"(?<![A-Za-z\d_.^])(?<!\^\{)" + _NUMBER.pattern)
"""A number that is no part of a name, a subscript or an exponent: not the 2 of `H2O`, `x_2` or `x^{2}`."""

_NEEDLESS_WORD = re.compile(r"^(?:USD|EUR|GBP|Rs\.?) ?|(?<=\d) and(?= \d+/\d+$)")
"""A word that leaves the value as it is: the `USD ` of `USD 5`, the ` and` of `2 and 1/2`."""

_SPACED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?: \d{3})+")
"""Digits that are grouped by spaces: `1 000 000`."""

_SPACED_SIGN = re.compile(r"^([-+]?[€£¥₹]?) ")
"""An opening sign with a space after it: the `- ` of `- 5`."""

_NUMBER_GOES_ON = re.compile(
    r"[\w(!]"  # 2x, 2(a+b), 5!
    r"|[:,]\d|, -?\d+(?:$|,)"  # a time or a list: 5:06 or 1, 2
    r"| ?[-+*/×÷^=\\√π±] ?[^a-z ]| [-+*/x×] "  # an operator: 5-6, 5\sqrt{6}, 3 x 4
    r"| (?:more|less|fewer) than"
    r"| (?:(?:or|and|to) -?\d|pi\b|sqrt)"  # 5 or 6, 2 pi
    r"| [b-z]$| ?[-+*/][a-z]\b|[²³]"  # a variable or a power: 2 x, 2+x, 5²
    r"|(?: [a-z]+){1,3} [-+*/x×=] \d"  # a sum with units: 3 apples + 4
)
"""What follows a number that is only the start of an answer."""

_ASIDE = re.compile(
    r"<<[^<>]*>>"  # a calculator note, as in GSM8K: <<3+4=7>>
    r"|(?<=\w) \([^()]*\)(?! ?[-+*/=×])"  # brackets that are no part of a sum: 18 (over 3 days)
    r"|,? \b(?:because|since|which is \d+ (?:more|less))\b.*"  # a reason: 18, because 2 were eaten
)
"""A part of a sentence whose numbers are not its result."""

_ENDS_INCIDENTAL = re.compile(r"-[a-z]|(?:st|nd|rd|th) | (?:more|less|fewer) than")
"""What follows a number that only describes something: `a 3-day trip`, `the 2nd day`, `3 less than Tom`."""

_OPENS_CIRCUMSTANCE = re.compile(
    r"\b(?:after|(?<!ing )(?<!ts )in|for|over|per|within|during|across|each|every|all|the|these|those|among|out of) $",
    re.I,
)
"""The word before a number that sets the scene: the `after ` of `after 3 days`, but not the `in ` of `results in 3`."""

_NOUN_BUT_NOT_MONEY = re.compile(r" (?!dollar|cent)[a-z]", re.I)
"""The start of the word after a number, as in `for 3 days`. Money is left out, since `for 3 dollars` is a result."""


def exact_value(text: str) -> str | None:
    """Return the value of plain text that is one number, with or without a unit, or else None.

    Equal numbers give equal strings, such as `-3` or `1/2`. Zero gives `0`, so every value is truthy.
    """
    if len(text) > LONGEST:
        return None
    text = _NEEDLESS_WORD.sub("", text)
    if _SPACED_THOUSANDS.fullmatch(text):
        return text.replace(" ", "")
    number = _NUMBER.match(_SPACED_SIGN.sub(r"\1", text))
    if number is None:
        return _value_of_words(text)
    rest = number.string[number.end() :]
    if rest and (not units.is_unit(rest) or units.is_compound(text)):
        return None
    return _value_of_digits(number)


def _value_of_digits(number: re.Match[str]) -> str | None:
    """Return the value of a match of _NUMBER, or None if it divides by zero."""
    is_negative = "-" in number["sign"]
    if number["decimal"]:
        decimal = _parse_decimal(number["decimal"])
        exponent = int(number["e_power"] or number["ten_power"] or 0)
        if abs(exponent) > _LARGEST_EXPONENT:
            sign = "-" if is_negative else ""
            return f"{sign}{decimal}e{exponent}"
        value = decimal * Fraction(10) ** exponent
    else:
        top = _parse_decimal(number["braced_top"] or number["digit_top"] or number["slash_top"])
        bottom = _parse_decimal(number["braced_bottom"] or number["digit_bottom"] or number["slash_bottom"])
        if bottom == 0:
            return None
        value = int(number["whole"] or 0) + top / bottom
    for scale in number["scales"].split():
        value *= _SCALES[scale]
    return str(-value if is_negative else value)


def _parse_decimal(digits: str) -> Fraction:
    return Fraction(digits.replace(",", ""))


def _value_of_words(text: str) -> str | None:
    """Return the value of a whole number under a hundred in English words, such as `forty-two`, or else None."""
    first, _, second = text.lower().replace("-", " ").partition(" ")
    if not second and first in _NUMBER_WORDS:
        return str(_NUMBER_WORDS[first])
    if first in _TENS and second in _ONES:
        return str(_TENS[first] + _ONES[second])
    return None


def leading_number(text: str) -> str | None:
    """Return the number that plain text opens with, as written, unless a calculation or a formula goes on from it."""
    number = _NUMBER.match(text)
    if number is None or _NUMBER_GOES_ON.match(text[number.end() :]):
        return None
    return number[0]


def final_number(sentence: str) -> str | None:
    """Return the number that a plain sentence arrives at, as written: the 18 of `She has 18 left after 3 days`.

    That is the last number after any equals sign. Asides and incidental numbers count only if there is no other.
    """
    for text in (_ASIDE.sub("", sentence), sentence):
        after_equals = text.rpartition("=")[2]
        numbers = list(_NUMBER_IN_TEXT.finditer(after_equals))
        if numbers:
            results = [number for number in numbers if not _is_incidental(number)]
            last = results[-1] if results else numbers[-1]
            return last[0]
    return None


def _is_incidental(number: re.Match[str]) -> bool:
    """Return whether a number only describes the result, as the 3 does in `after 3 days` and `2 out of 3`."""
    before = number.string[: number.start()][-_CONTEXT_LENGTH:]
    after = number.string[number.end() :][:_CONTEXT_LENGTH]
    if before.endswith(("out of ", "第")) or "每" in before[-3:] or _ENDS_INCIDENTAL.match(after):
        return True
    return bool(_OPENS_CIRCUMSTANCE.search(before) and _NOUN_BUT_NOT_MONEY.match(after))
