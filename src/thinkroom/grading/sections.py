"""The part of a visible reply that answers the question, where the reply has other parts too."""

import re

from thinkroom.grading import numerals
from thinkroom.grading.choices import lone_letter
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.reply import LONGEST
from thinkroom.grading.statements import find_statements
from thinkroom.grading.yes_no import opening_yes_or_no

_ANSWER_FIELDS = ("final_answer", "answer", "label", "prediction", "result", "output")
_OTHER_FIELDS = ("reasoning", "rationale", "thought", "explanation", "justification", "confidence", "completed")
"""Names of DSPy's fields that hold the answer, the likeliest first, and words in the names of those that do not."""
_FIELD_MARKER = re.compile(r"\[\[ ?## (\w+) ## ?\]\]")

_OPENING_WORKING = re.compile(r"<(reasoning|scratchpad|analysis|thoughts)>.*?(?:</\1>|(?=<answer>)|\Z)", re.I | re.S)
"""Working in tags that a prompt may have asked for. These are common words, so they count only at a reply's start."""

_QUESTION_HEADINGS = (
    "Question", "Q", "Problem", "Exercise", "Instruction", "Input", "Text", "Sentence", "Review", "Passage", "Ticket",
    "User", "Human", "问题", "問題", "题目", "Frage", "Pregunta", "Pergunta", "Domanda", "Вопрос", "질문",
)  # fmt: skip
_NEXT_QUESTION = re.compile(
    rf"\n[#* ]{{0,8}}(?:(?:Next|New) )?(?i:{'|'.join(_QUESTION_HEADINGS)})(?: ?#?\d{{1,3}})?[* ]{{0,3}}[:：]"
    r"|\n\[Question\]"
    r"|\n(?P<unheaded>)(?=[^\n]{1,300}\?\s{1,3}\(?A[.)] [^\n]{1,300}\n\(?B[.)] )"
)
"""The start of a line that puts a question: `Question 2:`, `**Q:**`, or a question with lettered options under it."""
_MOST_HEADINGS = 20
"""Only so many are looked at, since a reply that loops can hold thousands."""

_INTRODUCTION = re.compile(r"(?i)\A\W*(?:sure|ok|okay|certainly|solution|let|here|first|to \w+)\b|\A[#*]|[:：]\W*\Z")
"""Text that leads up to an answer, and so cannot be one: `Let us split this up.`, `Consider these:`."""
_TELLING_WORD = re.compile(
    r"\b(?!what|which|many|much|does|that|this|with|have|there|answer|following)[^\W\d_]{4,}|\d+"
)
_SAME_QUESTION = 0.8
_OTHER_QUESTION = 0.25
"""With this share of its telling words in the question that was asked, a question is that one, or is another."""


def answering_part(text: str, asked: str) -> str:
    """Return the part of a visible reply in which its answer is to be looked for. `asked` may be empty."""
    text = answer_field(text)
    if working := _OPENING_WORKING.match(text):
        text = text[working.end() :].strip()
    return without_next_question(text, asked)


def answer_field(text: str) -> str:
    """Return the field that holds the answer of a reply with DSPy's markers. Any other reply is returned whole."""
    before, *names_and_values = _FIELD_MARKER.split(text)
    fields = dict(zip(map(str.lower, names_and_values[::2]), names_and_values[1::2], strict=True))
    named = [name for name in _ANSWER_FIELDS if name in fields]
    unknown = [name for name in fields if not any(word in name for word in _OTHER_FIELDS)]
    candidates = named or unknown
    # The prompt may have opened the answer's field, so that only later markers are in the reply.
    return (fields[candidates[0]] if candidates else before).strip()


def without_next_question(text: str, asked: str) -> str:
    """Return a reply up to where it has answered and goes on to a question of its own making.

    A reply that opens with a question's heading may be repeating the prompt, or splitting the question into steps. It
    is cut only at a question that has little to do with the one asked, and never before it has repeated that one.
    """
    lines = "\n" + text
    headings = [heading for heading, _ in zip(_NEXT_QUESTION.finditer(lines), range(_MOST_HEADINGS), strict=False)]
    if not headings:
        return text
    overlaps = [_overlap(lines[heading.end() :][:LONGEST], asked) for heading in headings]
    opens_with_question = headings[0].start() == 0
    repeats = [place for place, overlap in enumerate(overlaps) if overlap is not None and overlap >= _SAME_QUESTION]
    first = (repeats[0] if repeats else 0) + 1 if opens_with_question else 0

    for heading, overlap in zip(headings[first:], overlaps[first:], strict=True):
        before = lines[: heading.start()].strip()
        is_another = overlap is not None and overlap <= _OTHER_QUESTION
        if opens_with_question or heading["unheaded"] is not None:
            runs_on = is_another and _has_answered(before)
        else:
            runs_on = _has_answered(before) or (is_another and not repeats and not _INTRODUCTION.search(before))
        if runs_on:
            return before
    return text


def _overlap(following: str, asked: str) -> float | None:
    """Return the share of the telling words after a heading that the asked question has too, or None if unknown."""
    words = set(_TELLING_WORD.findall(following.lstrip().partition("\n")[0].lower()))
    known = set(_TELLING_WORD.findall(asked[-LONGEST:].lower()))
    return len(words & known) / len(words) if words and known else None


def _has_answered(text: str) -> bool:
    """Return whether a text states an answer, or is a bare one."""
    if any(statement.form != "supposed" for statement in find_statements(text)):
        return True
    line = strip_markup(text)
    is_object = text.startswith("{") and text.endswith("}")
    return bool(is_object or numerals.exact_value(line) or lone_letter(line) or opening_yes_or_no(text))
