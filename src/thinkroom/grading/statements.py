r"""The places where a reply states its answer, such as `\boxed{7}` or `Answer: 7`, whatever kind of answer it is."""

import re
from collections import deque
from typing import Literal, NamedTuple

from thinkroom.grading import languages
from thinkroom.grading.markup import brace_contents
from thinkroom.grading.reply import LONGEST, sentences
from thinkroom.grading.yes_no import HEDGE

_MOST_STATEMENTS = 40
"""Only the last so many boxes, and as many markers, are read, since a reply that loops can hold thousands."""
_SUPPOSITION_REACH = 150
"""How many characters before a marker are searched for an `if`: about one long sentence."""
_CUT_AFTER = LONGEST - 100
"""A line that is too long to analyse is cut at the first space from here on, which leaves room to end the word."""

_BOX = re.compile(r"(?:\\|\x08|\b)(?:b?oxed|fbox)[ ]{0,2}\{")
r"""The opening of a box: `\boxed{`, `\fbox{`. The `\b` of `\boxed` may have been decoded as a backspace."""

_BRACKETED_ASIDE = r"(?:[*_]{0,2} ?[(\[](?![a-j][)\]]|[-\d., ]+[)\]])[^()\[\]\n]{1,60}[)\]])"
"""A pattern for what may stand between `answer` and its colon or verb: ` (in minutes)`, but not ` (B)` or ` (42)`."""
_WORDED_ASIDE = (
    r"(?:,? (?:in(?! (?:th|each|question|part|step|option|choice))|as an?"
    r"|rounded|expressed|to (?:the nearest|\w+ decimal))"
    r"\b[^\n:.=,]{1,40}?,?)"
)
"""A pattern for the same without brackets: ` in minutes`, `, rounded to a cent,`."""

_LABELS = (
    # Answer:    **Answer**:    "final_answer":    but `Long answer:` heads an explanation
    rf"(?:\b|(?<=_))(?=answer)(?<!long )(?<!detailed )answer{_BRACKETED_ASIDE}?[*_ \"]{{0,4}}[:：=]",
    rf"^[#* ]{{0,8}}(?:final )?answer{_WORDED_ASIDE}[* ]{{0,4}}:",  # Answer in minutes:
    r"^answer [-—] ",  # Answer - 7
    r"<answer>",
    r"^[#* ]{0,8}(?:final )?answer[* ]{0,4}$",  # a heading: ## Final Answer
    r"^#### (?=[-−$\\]{0,3}\d(?:[\d.,/$%]|\\[,!%]|\{,\}| (?=\d{3})){0,99} {0,9}$)",  # as in GSM8K: #### 7
    r"^#### (?=[^\n]{1,60}\s{0,9}\Z)",  # A last line is no heading: #### 7 apples
    r"^(?-i:A): (?=[^\n]{1,40}\s{0,9}\Z)",  # a short last line: A: 7
)
"""Patterns for the labels that an answer follows. Add one here to read another."""

_LAST_CORRECTION = (
    r"\b(?:wait|no|sorry|oops|correction)[,.:!]? (?:no, )?(?:actually,? )?it(?:.s| is| should be)"
    r"(?= [^ \n]{1,20}\s{0,9}\Z)"
)
"""A pattern for a correction that ends the reply: `Wait, actually it's 8.`"""

_PROSE = (
    r"\b(?:answer|(?:correct|best|right) (?:option|choice))"  # the subject
    r"(?: to (?:the|this|your) (?:question|problem)| here| therefore)?"
    rf"(?P<aside>{_BRACKETED_ASIDE}|{_WORDED_ASIDE})?[*_]{{0,2}} {HEDGE}?"
    rf"(?:is|remains|(?:should|must|will|(?:has|seems|appears) to|(?P<doubt>would|could|might|may)) {HEDGE}?be)\b"
)
"""A pattern for a sentence that gives the answer: `the answer is`, `the correct option would most likely be`."""

_NOT_WITHIN_A_WORD = r"(?:(?<![a-z])|(?=<))"
"""No marker starts within a word. Testing that first makes the search much quicker."""

_MARKER = re.compile(
    rf"{_NOT_WITHIN_A_WORD}(?:(?P<label>{'|'.join(_LABELS)})|{_LAST_CORRECTION}|{_PROSE})", re.I | re.M
)
"""Words that announce an answer. The group `label` is set unless they are prose, and `doubt` if they hedge."""

_FILLER = re.compile(
    r"(?:[\s:：]|[*_]++(?=[\s:])|(?:therefore|thus|indeed|actually|simply|clearly|still"
    r"|(?:(?:most )?likely|going) to be|I (?:think|believe|would say)(?: it is| it's)?)\b,?"
    r"|\((?:in|rounded|to the nearest) [^()\n]{1,40}\))*+",
    re.I,
)
"""What may stand between a marker and its answer: the `** I think ` of `**Answer:** I think B`."""

_DISPLAY_MATH = re.compile(r"\\\[.{1,1000}?\\\]|\$\$.{1,1000}?\$\$", re.S)
r"""A displayed formula, which may span lines: `\[ x \]`, `$$ x $$`."""

_JSON_VALUE = re.compile(r'"(?P<string>(?:[^"\\]|\\.)*+)"|(?P<bare>[^,}]*)')
"""The value that opens the rest of a JSON object: the `"Paris"` of `"Paris", "rank": 1}`, the `12` of `12}`."""

_PLACEHOLDER = re.compile(r"<[A-Za-z ]+>|[\s._…*]+")
"""A gap to fill in, as when a reply repeats the prompt's format: `<number>`, `___`, `...`."""

_REMARK = re.compile(r"not (?:[$(]?\d|\(?[A-Z]\b)|\S+ (?:more|less|fewer) than")
"""What follows `the answer is` when it only says something about the answer: `not 5`, `2 more than before`."""

_SUPPOSITION = re.compile(
    r"\b(?:if|unless|whether|suppose|(?:may|might) (?:think|say))\b[^.!?\n]*$|\b(?:wrong|incorrect|tempting) $", re.I
)
"""The words before a marker that the reply does not stand by: `If she had 2 more, the `, `a tempting `."""

_LETTER_BEFORE_BOX = re.compile(r"[*(]*[A-J](?:[*)]+|[,.:;]| (?:since|because|as|with)\b)")
"""An option that is chosen before its formula is boxed: the `C,` of `C, since `."""

_BETWEEN_LISTED_BOXES = re.compile(
    r"\}[\s$]*(?:\\[)\]])?\s*(?P<joint>,|,? ?(?:\\text\{)? ?(?:and|or) ?\}?)\s*(?:\\[(\[])?[\s$]*"
)
"""What joins two boxes that are one list, from the first one's closing brace on: `}$ and $`."""

_CORRECTION = re.compile(r"\b(?:wait|actually|correction|mistake|oops|sorry|wrong|incorrect|instead|no,)", re.I)
"""A word that takes back what came before: `Wait`, `mistake`."""


class Statement(NamedTuple):
    """One place where a reply states an answer."""

    start: int
    """Its position in the reply."""
    text: str
    """What the box holds, or the rest of the line after the marker."""
    form: Literal["box", "label", "prose", "supposed"]
    """`Answer: 7` is a label, `the answer is 7` is prose, and `the answer would be 7` is supposed."""


def find_statements(text: str) -> list[Statement]:
    """Return the reply's statements of an answer, the one that counts most first.

    Later beats earlier, except that prose beats a box only by correcting it, and that suppositions come last.
    """
    boxes = _boxes(text)
    firm = list(boxes)
    restated: list[Statement] = []
    supposed: list[Statement] = []
    for marker in _last_markers(text):
        statement = _statement_after(marker)
        if statement is None:
            continue
        # `The answer in hours is 0.75` only restates an earlier `Answer: 45`.
        has_aside = marker.groupdict().get("aside")
        earlier = [each for each in firm if each.form != "prose"] if has_aside else boxes
        if statement.form == "supposed":
            supposed.append(statement)
        elif statement.form == "prose" and earlier and not _corrects(statement, earlier[-1], text):
            restated.append(statement)
        else:
            firm.append(statement)
    return _latest_first(firm) + _latest_first(restated) + _latest_first(supposed)


def _last_markers(text: str) -> list[re.Match[str]]:
    english = deque(_MARKER.finditer(text), maxlen=_MOST_STATEMENTS)
    return [*english, *deque(languages.markers_in(text), maxlen=_MOST_STATEMENTS)]


def _latest_first(statements: list[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda statement: statement.start, reverse=True)


def _corrects(statement: Statement, earlier: Statement, text: str) -> bool:
    """Return whether the reply takes something back between two statements."""
    between = text[earlier.start : statement.start]
    return _CORRECTION.search(between[-LONGEST:]) is not None


def _boxes(text: str) -> list[Statement]:
    """Return the boxes that are closed and hold more than dots, in the reply's order. A list of boxes is one."""
    boxes: list[Statement] = []
    last_brace = 0
    for opening in deque(_BOX.finditer(text), maxlen=_MOST_STATEMENTS):
        contents = brace_contents(text, opening.end() - 1)
        if not contents or not contents.strip(" ."):
            continue
        box = Statement(opening.start(), contents.strip(), "box")
        between = _BETWEEN_LISTED_BOXES.fullmatch(text, last_brace, opening.start()) if boxes else None
        if between and box.text != boxes[-1].text:
            joint = " or " if "or" in between["joint"] else ", "
            box = box._replace(text=boxes.pop().text + joint + box.text)
        boxes.append(box)
        last_brace = opening.end() + len(contents)
    return boxes


def _statement_after(marker: re.Match[str]) -> Statement | None:
    """Return the statement that a marker announces, or None if no answer follows it."""
    text = marker.string
    filler = _FILLER.match(text, marker.end())
    start = filler.end() if filler else marker.end()
    line = languages.with_english_or(_answer_line(marker, start))
    if not line or _PLACEHOLDER.fullmatch(line):
        return None
    if box := _BOX.search(sentences(line)[0]):
        line = line[: box.start()]  # The box is a statement of its own.
        if not _LETTER_BEFORE_BOX.match(line):
            return None
    if marker["label"]:
        return Statement(start, line, "label")
    if _REMARK.match(line):
        return None
    before = text[max(0, marker.start() - _SUPPOSITION_REACH) : marker.start()]
    if marker.groupdict().get("doubt") or _SUPPOSITION.search(before):
        return Statement(start, line, "supposed")
    return Statement(start, line, "prose")


def _answer_line(marker: re.Match[str], start: int) -> str:
    """Return the text that a marker announces, which begins at `start` in the reply."""
    text = marker.string
    line = _rest_of_line(text, start)
    is_json_key = '"' in marker[0]
    is_on_later_line = "\n" in text[marker.end() : start]
    if is_json_key:
        line = _json_value(line)
    elif is_on_later_line and line.startswith(("- ", "• ")):
        line = line[2:]  # It is a bullet, not a minus sign.
    if len(line) > LONGEST:
        space = line.find(" ", _CUT_AFTER)
        if space >= 0:
            return line[:space]
    return line


def _rest_of_line(text: str, start: int) -> str:
    """Return the text from `start` to the end of its line or <answer> tag. A displayed formula counts as one line."""
    if formula := _DISPLAY_MATH.match(text, start):
        return " ".join(formula[0].split())
    end = text.find("\n", start)
    line = text[start:] if end < 0 else text[start:end]
    return line.partition("</answer>")[0].strip()


def _json_value(line: str) -> str:
    """Return the JSON value that opens a line, without its quotes and with LaTeX's backslashes single again."""
    found = _JSON_VALUE.match(line)
    assert found  # The pattern matches the empty string too.
    value = found["string"] or found["bare"] or ""
    return value.replace("\\\\", "\\")
