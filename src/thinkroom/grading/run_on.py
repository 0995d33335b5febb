"""Replies that answer, and then invent the next question and answer that too.

    Answer: 14

    Question: What is 5 times 6?    <- the reply is cut here
    Answer: 30

A reply may also ask itself questions on the way to its answer, or correct a first try. To cut one of those would be
just as wrong. So a reply is cut only where the text before a heading is an answer, and the heading starts a new task.
"""

import re

from thinkroom.grading.headings import Heading, find_headings
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.phrases import MOST_WORDS_IN_PHRASE
from thinkroom.grading.reply import LONGEST
from thinkroom.grading.statements import find_statements
from thinkroom.grading.yes_no import opening_yes_or_no

_ASKS = re.compile(r"[?？]|(?:^|\. )(?:Find|Compute|Calculate|Solve|Evaluate|Simplify|Determine|Name|Write|Give) ")
"""A sign that a line sets a task: a question mark, or a sentence such as `Find the area`."""

_CHECKS_ITSELF = re.compile(
    r"\b(?:is (?:that|this|it)|am i|are (?:we|you)) (?:really )?(?:right|correct|sure|so)\b", re.I
)
"""A question about the reply's own answer: `Is that right?`."""

_INTRODUCTION = re.compile(
    # It opens as a preamble does, and reaches no result: Let us split this up.
    r"\A\W*(?:sure|ok|okay|certainly|solution|let|here|first|given|to \w+|(?:we|i) (?:need|can|will))\b[^=]*\Z"
    r"|\A#"  # It is a title.
    r"|[:：]\W*\Z",  # It ends in a colon.
    re.I,
)
"""Text that leads up to an answer, and so cannot be one."""

_TENTATIVE = re.compile(
    r"\b(?:initial|first|preliminary|tentative|draft|previous|proposed) answer|\b(?:says|said)\b", re.I
)
"""Words that mark an answer as one that is still to be checked: `Initial answer`, `Agent 1 says`."""

_FINAL = re.compile(r"\b(?:final|corrected|revised) answer", re.I)
"""Words that mark the answer that counts."""

_KEYWORD = re.compile(r"\b(?!what|which|many|much|does|that|this|with|have|there|answer|following)[^\W\d_]{4,}|\d+")
"""A number, or a word that tells one question from another: `weeks`, but not `what` or `the`."""
_FEWEST_KEYWORDS = 3
"""A line with fewer is too short to be called another question."""
_SAME_QUESTION = 0.8
"""A line repeats the asked question if at least this share of its keywords are in that."""
_OTHER_QUESTION = 0.25
"""It is another question if at most this share are."""


def without_next_question(reply: str, asked: str) -> str:
    """Return a reply up to where it goes on to a question of its own making. `asked` may be empty."""
    headings = find_headings(reply)
    if not headings:
        return reply
    if _starts_a_new_task(reply, headings[0], asked):
        return reply[: headings[0].start].strip()
    heading = _new_task_after_echo(reply, headings, asked)
    return reply[: heading.start].strip() if heading else reply


def _starts_a_new_task(reply: str, heading: Heading, asked: str) -> bool:
    """Say whether the reply has answered before its first heading, and goes on to something else there."""
    before = reply[: heading.start].strip()
    is_still_to_answer = _FINAL.search(reply, heading.start) and not _FINAL.search(before)
    if not before or is_still_to_answer:
        return False

    is_introduction = _INTRODUCTION.search(before[:LONGEST]) is not None
    has_stated_answer = _states_an_answer(before) and not _TENTATIVE.search(before[-LONGEST:])
    has_bare_answer = _is_bare_answer(before) and not is_introduction and not _repeats(heading, asked)

    if heading.kind == "speaker":
        return has_stated_answer or not is_introduction
    if heading.kind == "input":
        # A reply may head its own check `Review:`. After a stated answer, only the prompt's own headings count.
        is_in_prompt = heading.text.lower() in asked.lower()
        return has_bare_answer or (has_stated_answer and is_in_prompt)

    sets_a_task = heading.is_numbered or _ASKS.search(heading.line)
    if not sets_a_task or _CHECKS_ITSELF.search(heading.line):
        return False
    if has_stated_answer or has_bare_answer:
        return True
    return not is_introduction and _is_other_question(heading, asked)


def _new_task_after_echo(reply: str, headings: list[Heading], asked: str) -> Heading | None:
    """Return the heading at which a reply runs on, after it has repeated the asked question and answered it."""
    echo = next((heading for heading in headings if _repeats(heading, asked)), None)
    if echo is None:
        return None
    for heading in headings[headings.index(echo) + 1 :]:
        has_answered = _states_an_answer(reply[echo.start : heading.start])
        is_still_to_answer = _FINAL.search(reply, heading.start)
        if has_answered and not is_still_to_answer and _is_other_question(heading, asked):
            return heading
    return None


def _states_an_answer(text: str) -> bool:
    return any(statement.form != "supposed" for statement in find_statements(text))


def _is_bare_answer(text: str) -> bool:
    """Say whether a text is an answer alone: a few words, a yes or no with its reason, or an object."""
    if text.startswith("{") and text.endswith("}"):
        return True
    if "\n" in text:
        return False
    words = strip_markup(text).split()
    is_phrase = len(words) <= MOST_WORDS_IN_PHRASE and "is" not in words
    return is_phrase or opening_yes_or_no(text) is not None


def _repeats(heading: Heading, asked: str) -> bool:
    """Say whether a heading puts the question that was asked."""
    return _share_in_asked(heading.line, asked) >= _SAME_QUESTION


def _is_other_question(heading: Heading, asked: str) -> bool:
    """Say whether a heading puts a question that has little to do with the asked one, where that is known."""
    if not asked or not _ASKS.search(heading.line) or len(_keywords(heading.line)) < _FEWEST_KEYWORDS:
        return False
    return _share_in_asked(heading.line, asked) <= _OTHER_QUESTION


def _share_in_asked(line: str, asked: str) -> float:
    """Return the share of a line's keywords that the asked question has too."""
    keywords = _keywords(line)
    return len(keywords & _keywords(asked[-LONGEST:])) / max(1, len(keywords))


def _keywords(text: str) -> set[str]:
    return set(_KEYWORD.findall(text.lower()))
