"""The answer that a reply states, for each kind of answer."""

import re
from collections.abc import Sequence

from thinkroom.grading import choices as options
from thinkroom.grading import numerals
from thinkroom.grading.markup import has_commands, is_formula, undress
from thinkroom.grading.reply import LONGEST, Statement, declines, ending, sentences, statements

_HEDGE = re.compile(
    r"^(?:(?:approximately|approx\.?|about|roughly|around|exactly|equal to|just|only) |(?:≈|\\approx) ?)"
)
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_MATH = re.compile(r"\$\$([^$]+)\$\$|(?<!\\)\$(?! )([^$\n]+)(?<![ \\])\$(?!\d)|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.S)
_EXPLANATION = re.compile(r",? (?:because|since)\b|, (?:which|as|so)\b| [-—] (?=[A-Za-z]{2})| \((?=[A-Za-z]{2})")
_YES_OR_NO = re.compile(r"\W{0,3}(yes|no|true|false)\**[,.!\n]", re.I)
_PLEASANTRY = re.compile(r"(?:please )?(?:let me know|feel free|(?:I )?hope (?:this|that))", re.I)
_LINK = re.compile(r"\b(?:is|are|was|were)\b:? ")


def extract(text: str, kind: str, choices: Sequence[str]) -> str | None:
    """The answer in the visible part of a reply."""
    if kind == "choice" or (choices and kind == "auto"):
        return _choice(text, choices)
    said = statements(text)
    for statement in said:
        if declines(statement.text) and statement.form != "supposed" and kind != "text":
            return None
        if answer := _stated(statement, kind):
            return answer
    if kind == "text":
        return _words(text)
    if kind == "auto":
        if letter := options.implied(text, (), sure=False):
            return letter
        if not said and (verdict := _YES_OR_NO.match(text)) and len(sentences(text[:LONGEST])) <= 2:
            return verdict[1]
        for statement in said:
            if statement.form == "prose" and (phrase := _phrase(statement.text)) and len(phrase.split()) <= 4:
                return phrase
    return _unstated(text, kind)


def _choice(text: str, choices: Sequence[str]) -> str | None:
    for statement in statements(text):
        line = undress(statement.text)
        if option := options.named(line, choices):
            return option if len(option) == 1 else None
        if declines(line) and statement.form != "supposed":
            return None
        if option := options.mentioned(sentences(line[:LONGEST])[0], choices):
            return option
        if statement.form in ("box", "label") and (options.alone(line) or numerals.value(line)) and choices:
            return None  # it commits to something that is not on offer
    option = options.implied(text, choices)
    return option if option and len(option) == 1 else None


def _stated(statement: Statement, kind: str) -> str | None:
    if len(statement.text) > LONGEST:
        return statement.text if statement.form == "box" or statement.text.isdigit() else None
    if kind == "text":
        return (undress(statement.text) if statement.form == "box" else _phrase(statement.text)) or None
    line = undress(statement.text)
    if kind == "auto" and (letter := options.named(line, (), sure=False)):
        return line if line.islower() and len(line) == 1 else letter
    if statement.form == "box":
        if kind != "number" and _holds_working(line):
            return numerals.result(line)
        return _tidy(line, kind) or None
    first = sentences(statement.text)[0]
    if kind == "number":
        first = first.rstrip("!")
    if answer := _opening(first, kind):
        return answer
    if statement.form != "label" and not re.match(r"that\b|[^A-Za-z]", line):
        return _short(first) if kind == "math" else None
    if kind != "number" and not re.search(r"(?<![A-Z] )(?<![\w-])\d", _unnamed(line)):
        return _within(first, kind) if has_commands(first) else _phrase(statement.text) or None
    if first.endswith(":") or re.match(r"(?i)\W*(?:first|let|to (?:find|solve)|step|we (?:need|know))\b", first):
        return None  # the label heads the working, not the result
    return _within(first, kind)


def _holds_working(line: str) -> bool:
    """Whether a box holds a sentence that leads to a number, rather than an answer alone."""
    if has_commands(line) or is_formula(line) or numerals.value(line) or numerals.compound(line):
        return False
    return bool(re.search(r"[a-z]{3} .*\d|\d.* \(?[a-z]{3}", line)) and not re.search(r"[\^<>]|\d (?:or|to) ", line)


def _unnamed(line: str) -> str:
    """The line without the numbers that are part of a name, such as Apollo 11."""
    return re.sub(r"^(?!Total|About|Only|Just)(?:[A-Z]\w* ){1,4}\d+$", "", line)


def _opening(sentence: str, kind: str) -> str | None:
    """The number or formula that a sentence consists of, or opens with."""
    sentence = _HEDGE.sub("", sentence.lstrip("* "))
    span = _MATH.match(sentence)
    if span and not re.match(r",? ?(?:and|or|,) ?[$\\]", sentence[span.end() :]):
        inside = undress(span[0])
        if is_formula(inside) and not numerals.value(inside):
            return _tidy(inside, kind)
    line = _HEDGE.sub("", undress(_EXPLANATION.split(sentence)[0]))
    if numerals.value(line):
        return _tidy(line, kind)
    if kind != "number" and numerals.compound(line):
        return line
    if number := numerals.leading(line):
        return number
    return _tidy(line, kind) if is_formula(line) else None


def _tidy(line: str, kind: str) -> str:
    """An undressed answer without its unit, or the working that leads to it."""
    line = re.split(r"(?<=\S) ?(?:≈|\\approx)", line)[0] if not re.match(r"\w ?(?:≈|\\approx)", line) else line
    line = re.sub(r"^\w? ?(?:≈|\\approx) ?", "", line)
    working, _, outcome = line.rpartition("=")
    arithmetic = kind == "number" or not re.search(r"[A-Za-z]", re.sub(r"\\[a-z]+| x ", "", working))
    if working and arithmetic and not re.search(r"=.*(?:,(?!\d{3})| or | and )", working):
        line = outcome.strip()
    number = numerals.leading(line)
    if number and numerals.value(number) == numerals.value(line):
        return number
    if kind == "number" and not numerals.value(line) and not is_formula(line) and not re.search(r"\d (?:or|to) ", line):
        return number or numerals.result(line) or line
    return line


def _within(sentence: str, kind: str) -> str | None:
    """The result given somewhere in a sentence: in bold, as its last formula, or as a number."""
    for bold in reversed(_BOLD.findall(sentence)):
        if numerals.value(line := undress(bold)):
            return _tidy(line, kind)
    spans = list(_MATH.finditer(sentence))
    if spans and not re.search(r"\d", sentence[spans[-1].end() :]):
        line = undress(spans[-1][0]).rpartition("=")[2].strip()
        if is_formula(line):
            return _tidy(line, kind)
    line = undress(sentence)
    last = re.split(r"=|\bis\b:?", line)[-1].strip()
    if is_formula(last) and re.search(r"\\|sqrt|[√π^]|\d:\d\d", last):
        return _tidy(last, kind)
    return numerals.result(line)


def _unstated(text: str, kind: str) -> str | None:
    """The answer of a reply that marks none: all of a bare reply, or else the last result in it."""
    if text.isascii() and text.isdigit():
        return text
    parts = sentences(ending(text))
    if declines(parts[-1]) or re.search(r"\\boxed\{[^}]*$|(?i:answer)(?: is)?:?\**$", text[-100:]):
        return None
    if len(parts) == 1 and len(text) <= LONGEST:
        line = undress(text)
        if numerals.value(line) or is_formula(line) or numerals.compound(line):
            return _tidy(line, kind)
        if kind == "auto" and not re.search(r"(?<![\w-])-?\d", _unnamed(line)):
            return _words(text)
    line = undress(text.partition("\n")[0])
    if numerals.value(line) and line == numerals.leading(line) and not numerals.value(undress(parts[-1])):
        return line  # the answer alone on the first line, then the reasons
    for part in reversed(parts):
        if part.endswith("?") or _PLEASANTRY.match(part):
            continue
        if answer := _within(re.sub(r"^(?:\d{1,2}[.)] |\W*Step \d+\W*)", "", part), kind):
            return answer
    return None if kind == "number" else _short(text) if kind == "math" else _words(text)


def _phrase(line: str) -> str:
    """The words that open a line, without the explanation that follows them."""
    line = line[:LONGEST]
    bold = _BOLD.match(line)
    phrase = bold[1] if bold else _EXPLANATION.split(sentences(line)[0])[0]
    return undress(phrase).strip("\"'“”!. ")


def _short(text: str) -> str | None:
    phrase = _phrase(text)
    return phrase if phrase and len(phrase.split()) <= 2 and len(sentences(text[:LONGEST])) == 1 else None


def _words(text: str) -> str | None:
    """The short text that an unmarked reply gives: a yes or no, its one bold phrase, or how its one sentence ends."""
    if declines(text):
        return None
    if verdict := _YES_OR_NO.match(text):
        return verdict[1]
    parts = sentences(ending(text))
    if len(bold := set(_BOLD.findall(ending(text)))) == 1 and not (only := bold.pop()).endswith(":"):
        return _phrase(only) or None
    for part in (parts[-1], parts[0]):
        phrase = _phrase(part)
        if len(parts) == 1 and len(phrase.split()) > 4:
            phrase = _LINK.split(phrase)[-1]
        phrase = re.sub(r"^(?:It is|It's) ", "", phrase)
        if re.search(r"\w", phrase) and len(phrase.split()) <= (12 if len(parts) == 1 else 3) and part[-1] not in "?:":
            return phrase
    return None
