"""The units that may follow a number, and the dates, times and mixed measures that are more than one number."""

import re

_UNIT_NAME = (
    r"[cmk]?m|[mk]g|ml|ft|sq|lbs?|oz|hrs?|mph|st|nd|rd|th(?:grade)?|(?:square|cubic)?(?:(?:centi|kilo)?met(?:er|re)|"
    r"inch|feet|foot|unit|mile|yard)[a-z]*|(?:degree|dollar|cent|hour|minute|second|day|year|pound|gram|percent)s?"
)
"""A pattern for common units and the endings of ordinals: `km`, `inches`, `dollars`, `th`."""

_UNIT = re.compile(
    r"(?: ?(?:%|[€£¢]|(?:°|\^ ?\{?\\circ\}?) ?[CF]?)"  # a sign: 25%, 20 °C
    rf"|(?!m$)(?:{_UNIT_NAME})"  # a name with no space before it: 5km, but not 5m, where m may be a variable
    r"| ?(?![十百千万萬亿億만억或到至])[\u3040-\u9fff\uac00-\ud7af]{1,4}"  # 45分钟, but not 45万, which is 450,000
    rf"| (?:{_UNIT_NAME}|[gsLNJVWK]|m|[^\W\d_]{{3,}}))"  # after a space, also a symbol or any word: 5 g, 5 apples
    r"(?:[ /-][^\W\d_]++|\^\{?[23]\}?|[²³]){0,5}"  # further words and powers: 5 km/h, 5 cm^2, 5 red apples
)
"""Everything after a number, if it has the shape of a unit."""

_CHANGES_THE_NUMBER = re.compile(
    r"\b(?:or|and|to|pi|sqrt|sin|cos|tan|log|squared|cubed|factorial|plus|minus|than|halves|thirds?|fourths?|"
    r"(?:fif|six|seven|eigh|nin|ten|twelf|hundred|thousand)ths?|dozen|bce|[abc]{3}|[xyz]{3})\b",
    re.I,
)
"""A word that has the shape of a unit but cannot be dropped: `5 squared`, `2 thirds`, `5 or more`, `2 xyz`."""

_UNIT_AFTER_FORMULA = re.compile(rf"(?<=[\w}})]) (?:square |cubic )?(?!m$)(?:{_UNIT_NAME})(?:\^\{{?[23]\}}?)?$")
r"""A common unit at the end of a formula: the ` cm^2` of `4\pi cm^2`."""

_MONTH = r"(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_COMPOUND = re.compile(
    rf"(?:\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}"  # 4th of July
    rf"|{_MONTH}(?: \d\d?(?:st|nd|rd|th)?\b|(?= \d)))"  # July 4, or July before a year
    r"(?:,? \d{4})?"  # the year of either
    r"|\d+(?::\d\d)? ?(?:[AaPp]\.?[Mm]|BCE?)"  # 10:30 am, 44 BC
    rf"|(?:\d+ (?:{_UNIT_NAME}),? (?:and )?)+\d+ (?:{_UNIT_NAME})"  # 2 hours and 30 minutes
)
"""A date, a time of day or a mixed measure."""


def is_unit(text: str) -> bool:
    """Return whether all that follows a number, with its leading space if any, is a unit that can be dropped."""
    return _UNIT.fullmatch(text) is not None and not _CHANGES_THE_NUMBER.search(text)


def is_common(words: str) -> bool:
    """Return whether some words are a common unit and nothing more: `square meters`, but not `day shipping`."""
    return re.fullmatch(_UNIT_NAME, words.replace(" ", "")) is not None


def without_unit(formula: str) -> str:
    """Return a plain formula without the common unit that follows it."""
    return _UNIT_AFTER_FORMULA.sub("", formula)


def is_compound(text: str) -> bool:
    """Return whether plain text is a date, a time of day or a mixed measure, for which no one number stands."""
    return _COMPOUND.fullmatch(text) is not None
