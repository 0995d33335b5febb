"""Replies that answer, and then invent the next question and answer that.

Cutting a reply that only corrects itself would be as wrong as not cutting, so both sides of a cut must look the part.
"""

import re
from itertools import islice

from thinkroom.grading.markup import strip_markup
from thinkroom.grading.phrases import MOST_WORDS_IN_PHRASE
from thinkroom.grading.reply import LONGEST
from thinkroom.grading.statements import find_statements
from thinkroom.grading.yes_no import opening_yes_or_no

_QUESTIONS = "question|q|problem|exercise|example|问题|問題|题目|frage|pregunta|pergunta|domanda|вопрос|질문"
_SPEAKERS = "user|human|instruction"
_INPUTS = "input|text|sentence|review|passage|context|premise|ticket|tweet|email|message"
"""The headings of a question, of a user's turn, and of a text to work on. The last are common in answers too."""

_HEADING = re.compile(
    rf"\n[#*\[ ]{{0,8}}(?:(?:next|new) )?(?:(?P<question>{_QUESTIONS})|(?P<speaker>{_SPEAKERS})|(?P<input>{_INPUTS}))"
    r"(?: ?#?(?P<number>\d{1,3})[*\] ]{0,3}[:：.\n]|[*\] ]{0,3}[:：\n])"
    r"|(?<=\.) ?(?-i:Q|Question|Human|User): "  # on the line of the answer
    r"|\n(?=[^\n]{1,300}\?\s{1,3}(?-i:\(?A[.)] [^\n]{1,300}\n\(?B[.)] ))",  # a question with options, and no heading
    re.I,
)
_MOST_HEADINGS = 20
"""Only so many are looked at, since a reply that loops can hold thousands."""

_ASKS = re.compile(r"[?？]|(?:^|\. )(?:Find|Compute|Calculate|Solve|Evaluate|Simplify|Determine|Name|Write|Give) ")
_CHECKS_ITSELF = re.compile(
    r"(?i)\b(?:is (?:that|this|it)|am i|are (?:we|you)) (?:really )?(?:right|correct|sure|so)\b"
)
_INTRODUCTION = re.compile(
    r"(?i)\A\W*(?:sure|ok|okay|certainly|solution|let|here|first|given|to \w+|(?:we|i) (?:need|can|will))\b[^=]*\Z"
    r"|\A#|[:：]\W*\Z"
)
"""Text that leads up to an answer, and so cannot be one: `Let us split this up.`, `Consider these:`."""
_TENTATIVE = re.compile(
    r"(?i)\b(?:initial|first|preliminary|tentative|draft|previous|proposed) answer|\b(?:says|said)\b"
)
"""Words that mark an answer as one that is still to be checked."""
_FINAL = re.compile(r"(?i)\b(?:final|corrected|revised) answer")
_TELLING_WORD = re.compile(
    r"\b(?!what|which|many|much|does|that|this|with|have|there|answer|following)[^\W\d_]{4,}|\d+"
)
_FEWEST_TELLING_WORDS = 3
_SAME_QUESTION = 0.8
_OTHER_QUESTION = 0.25
"""With this share of its telling words in the question that was asked, a question is that one, or is another."""


def without_next_question(text: str, asked: str) -> str:
    """Return a reply up to where it goes on to a question of its own making. `asked` may be empty."""
    lines = "\n" + text
    headings = list(islice(_HEADING.finditer(lines), _MOST_HEADINGS))
    if not headings:
        return text
    before = lines[: headings[0].start()].strip()
    if _runs_on(before, headings[0], asked):
        return before

    # The reply may repeat the prompt's examples and its question before it answers. Other questions are its steps.
    repeats = [heading for heading in headings if _overlap(heading, asked) >= _SAME_QUESTION]
    for heading in headings[headings.index(repeats[0]) + 1 :] if repeats else ():
        is_new = _is_other_question(heading, asked) and _states_an_answer(lines[repeats[0].end() : heading.start()])
        if is_new and not _FINAL.search(lines, heading.end()):
            return lines[: heading.start()].strip()
    return text


def _runs_on(before: str, heading: re.Match[str], asked: str) -> bool:
    """Say whether the text before a reply's first heading is all of its answer."""
    after = heading.string[heading.end() :]
    saves_its_answer = _FINAL.search(after) and not _FINAL.search(before)
    if not before or saves_its_answer:
        return False
    is_stated = _states_an_answer(before) and not _TENTATIVE.search(before[-LONGEST:])
    is_introduction = _INTRODUCTION.search(before[:LONGEST]) is not None
    is_bare = _is_bare(before) and not is_introduction and _overlap(heading, asked) < _SAME_QUESTION
    if heading["speaker"] or heading[0].strip() in ("Human:", "User:"):
        return is_stated or not is_introduction
    if heading["input"]:
        return is_bare or (is_stated and heading[0].strip().lower() in asked.lower())
    question = _question_after(heading)
    if not (heading["number"] or _ASKS.search(question)) or _CHECKS_ITSELF.search(question):
        return False
    return is_stated or is_bare or (not is_introduction and _is_other_question(heading, asked))


def _states_an_answer(text: str) -> bool:
    return any(statement.form != "supposed" for statement in find_statements(text))


def _is_bare(text: str) -> bool:
    """Say whether a text is an answer alone: a few words, a yes or no with its reason, or an object."""
    if text.startswith("{") and text.endswith("}"):
        return True
    words = strip_markup(text).split()
    is_short = len(words) <= MOST_WORDS_IN_PHRASE and "is" not in words
    return "\n" not in text and (is_short or opening_yes_or_no(text) is not None)


def _question_after(heading: re.Match[str]) -> str:
    """Return the line that follows a heading."""
    return heading.string[heading.end() :][:LONGEST].lstrip("*: \n").partition("\n")[0]


def _telling_words(text: str) -> set[str]:
    return set(_TELLING_WORD.findall(text.lower()))


def _overlap(heading: re.Match[str], asked: str) -> float:
    """Return the share of the telling words after a heading that the asked question has too."""
    words = _telling_words(_question_after(heading))
    return len(words & _telling_words(asked[-LONGEST:])) / max(1, len(words))


def _is_other_question(heading: re.Match[str], asked: str) -> bool:
    """Say whether a heading puts a question that has little to do with the asked one, where that is known."""
    question = _question_after(heading)
    is_telling = asked and _ASKS.search(question) and len(_telling_words(question)) >= _FEWEST_TELLING_WORDS
    return bool(is_telling) and _overlap(heading, asked) <= _OTHER_QUESTION
