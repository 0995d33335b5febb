"""Numbers as people write them: their exact values, and the one that a sentence gives as its result."""

import re
from fractions import Fraction

from thinkroom.grading.reply import LONGEST

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_DECIMAL = r"(?:(?:[1-9]\d{0,2}(?:,\d{3}(?!\d))++|\d++)(?:\.\d++)?|\.\d++)"
_NUMBER = (
    r"(?P<sign>[-+]?[€£¥₹]?-?)"
    rf"(?:(?:(?P<whole>\d++)(?: ?(?=\\)| (?=\d++/)))?"
    rf"(?:\\frac ?\{{(?P<top>-?{_DECIMAL})\}} ?\{{(?P<bottom>-?{_DECIMAL})\}}|\\frac ?(?P<t>\d)(?P<b>\d)"
    rf"|(?P<over>{_DECIMAL}) ?/ ?(?P<under>{_DECIMAL}))"
    rf"|(?P<digits>{_DECIMAL})(?:[eE](?P<e>[-+]?\d++)| ?(?:\\times|\\cdot|[x×*]) ?10\^[{{(]?(?P<ten>[-+]?\d++)[}})]?)?)"
    rf"(?P<scale>(?: (?:{'|'.join(_SCALES)})\b){{0,2}})"
)
_WHOLE = re.compile(_NUMBER)
_IN_TEXT = re.compile(r"(?<![A-Za-z\d_.^])(?<!\^\{)" + _NUMBER)
_UNIT_NAMES = (
    r"[cmk]?m|[mk]g|ml|ft|sq|lbs?|oz|hrs?|mph|st|nd|rd|th(?:grade)?|(?:square|cubic)?(?:(?:centi|kilo)?met(?:er|re)|"
    r"inch|feet|foot|unit|mile|yard)[a-z]*|(?:degree|dollar|cent|hour|minute|second|day|year|pound|gram|percent)s?"
)
_UNIT = re.compile(
    rf"(?: ?(?:%|[€£¢]|(?:°|\^ ?\{{?\\circ\}}?) ?[CF]?)|(?!m$)(?:{_UNIT_NAMES})"
    rf"| (?:{_UNIT_NAMES}|[gsLNJVWK]|m|[^\W\d_]{{3,}}))"
    r"(?:[ /-][^\W\d_]++|\^\{?[23]\}?|[²³]){0,5}"
)
_MONTH = r"(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_COMPOUND = re.compile(
    rf"(?:\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}|{_MONTH}(?: \d\d?(?:st|nd|rd|th)?\b|(?= \d)))(?:,? \d{{4}})?|"
    rf"\d+(?::\d\d)? ?(?:[AaPp]\.?[Mm]|BCE?)|(?:\d+ (?:{_UNIT_NAMES}),? (?:and )?)+\d+ (?:{_UNIT_NAMES})"
)
_NOT_UNIT = re.compile(
    r"\b(?:or|and|to|pi|sqrt|sin|cos|tan|log|squared|cubed|factorial|plus|minus|than|halves|thirds?|fourths?|"
    r"fifths?|tenths?|dozen|bce|[abc]{3}|[xyz]{3})\b",
    re.I,
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:after|(?<!ing )(?<!ts )in|for|over|per|within|during|across|each|every|all|the|these|those|among|out of) $",
    re.I,
)
_ASIDE = re.compile(
    r"<<[^<>]*>>|(?<=\w) \([^()]*\)(?! ?[-+*/=×])|,? \b(?:because|since|which is \d+ (?:more|less))\b.*"
)


def value(text: str) -> str | None:
    """The exact value of undressed text that is one number, with or without a unit: `-3`, `1/2`."""
    if len(text) > LONGEST:
        return None
    text = re.sub(r"^(?:USD|EUR|GBP|Rs\.?) ?|(?<=\d) and(?= \d+/\d+$)", "", text)
    if re.fullmatch(r"[1-9]\d{0,2}(?: \d{3})+", text):
        return text.replace(" ", "")
    found = _WHOLE.match(re.sub(r"^([-+]?[€£¥₹]?) ", r"\1", text))
    if found is None:
        return _spelled(text)
    rest = found.string[found.end() :]
    if rest and (not _UNIT.fullmatch(rest) or _NOT_UNIT.search(rest) or compound(text)):
        return None
    return _exact(found)


def compound(text: str) -> bool:
    """Whether undressed text is a date, a time of day or a mixed measure, for which no one number stands."""
    return _COMPOUND.fullmatch(text) is not None


def unitless(formula: str) -> str:
    """A formula without the common unit that follows it."""
    return re.sub(rf"(?<=[\w}})]) (?:square |cubic )?(?!m$)(?:{_UNIT_NAMES})(?:\^\{{?[23]\}}?)?$", "", formula)


def _exact(found: re.Match[str]) -> str | None:
    def part(*names: str) -> Fraction:
        return Fraction(next((found[name] for name in names if found[name]), "0").replace(",", ""))

    negative = "-" in found["sign"]
    if found["digits"]:
        power = int(part("e", "ten"))
        if abs(power) > LONGEST:  # too large to write out
            return f"{'-' * negative}{part('digits')}e{power}"
        number = part("digits") * Fraction(10) ** power
    elif bottom := part("bottom", "b", "under"):
        number = part("whole") + part("top", "t", "over") / bottom
    else:
        return None
    for scale in found["scale"].split():
        number *= _SCALES[scale]
    return str(-number if negative else number)


def _spelled(text: str) -> str | None:
    """Whole numbers under a hundred, in English words."""
    first, _, second = text.lower().replace("-", " ").partition(" ")
    if not second:
        return None if (number := _WORDS.get(first, _TENS.get(first))) is None else str(number)
    return str(_TENS[first] + _WORDS[second]) if first in _TENS and 0 < _WORDS.get(second, 0) < 10 else None


def leading(text: str) -> str | None:
    """The number that undressed text opens with, unless a calculation or a formula goes on from it."""
    found = _WHOLE.match(text)
    if found is None:
        return None
    rest = text[found.end() :]
    if re.match(r"[\w(!]|[:,]\d|, -?\d+(?:$|,)| ?[-+*/×÷^=\\√π±] ?[^a-z ]| [-+*/x×] | (?:more|less|fewer) than", rest):
        return None
    if re.match(r" (?:(?:or|and|to) -?\d|pi\b|sqrt)| [b-z]$| ?[-+*/][a-z]\b|[²³]|(?: [a-z]+){1,3} [-+*/x×=] \d", rest):
        return None
    return found[0]


def result(sentence: str) -> str | None:
    """The number that an undressed sentence arrives at: the last one that is not an aside or a circumstance."""
    for text in (_ASIDE.sub("", sentence), sentence):
        text = text.rpartition("=")[2]
        numbers = list(_IN_TEXT.finditer(text))
        main = [number for number in numbers if not _incidental(number)]
        if numbers:
            return (main or numbers)[-1][0]
    return None


def _incidental(number: re.Match[str]) -> bool:
    before, after = number.string[: number.start()][-12:], number.string[number.end() :][:12]
    if before.endswith("out of ") or re.match(r"-[a-z]|(?:st|nd|rd|th) | (?:more|less|fewer) than", after):
        return True
    return bool(_CIRCUMSTANCE.search(before) and re.match(r" (?!dollar|cent)[a-z]", after, re.I))
