"""The places where a reply seems to put a question, such as a line that opens with `Q:` or `User:`."""

import re
from itertools import islice
from typing import Literal, NamedTuple

from thinkroom.grading.reply import LONGEST

HeadingKind = Literal["question", "speaker", "input"]

_WORDS: dict[HeadingKind, str] = {
    "question": "question|q|problem|exercise|example|问题|問題|题目|frage|pregunta|pergunta|domanda|вопрос|질문",
    "speaker": "user|human|instruction",
    "input": "input|text|sentence|review|passage|context|premise|ticket|tweet|email|message",
}
"""The words that head a question, a user's turn, and a text to work on. Add a word here to find another heading."""

_WORD = rf"(?P<word>{'|'.join(_WORDS.values())})"
_NUMBER_OR_COLON = r"(?: ?#?(?P<number>\d{1,3})[*\] ]{0,3}[:：.\n]|[*\] ]{0,3}[:：\n])"

_ON_ITS_OWN_LINE = rf"\n[#*\[ ]{{0,8}}(?:(?:next|new) )?{_WORD}{_NUMBER_OR_COLON}"
"""A pattern for the usual heading: `Question:`, `**Q2.**`, `## Problem 2`."""
_AFTER_A_SENTENCE = r"(?<=\.) ?(?P<inline_word>(?-i:Q|Question|Human|User)): "
"""A pattern for one on the line of the answer: the ` Q: ` of `It is 14. Q: What`."""
_BEFORE_OPTIONS = r"\n(?=[^\n]{1,300}\?\s{1,3}(?-i:\(?A[.)] [^\n]{1,300}\n\(?B[.)] ))"
"""A pattern for the start of a question that has no heading, but has lettered options under it."""
_HEADING = re.compile(f"{_ON_ITS_OWN_LINE}|{_AFTER_A_SENTENCE}|{_BEFORE_OPTIONS}", re.I)

_MOST_HEADINGS = 20
"""Only so many are looked at, since a reply that loops can hold thousands."""


class Heading(NamedTuple):
    """One heading in a reply."""

    start: int
    """Its position in the reply."""
    text: str
    """The heading itself, such as `Review:`."""
    kind: HeadingKind
    is_numbered: bool
    line: str
    """The first line of what it heads."""


def find_headings(reply: str) -> list[Heading]:
    """Return the reply's headings, in order."""
    lines = "\n" + reply  # The first line may be a heading too.
    headings = []
    for found in islice(_HEADING.finditer(lines), _MOST_HEADINGS):
        following = lines[found.end() : found.end() + LONGEST].lstrip("*: \n")
        heading = Heading(
            start=max(0, found.start() - 1),
            text=found[0].strip(),
            kind=_kind_of(found["word"] or found["inline_word"] or ""),
            is_numbered=found["number"] is not None,
            line=following.partition("\n")[0],
        )
        headings.append(heading)
    return headings


def _kind_of(word: str) -> HeadingKind:
    for kind, words in _WORDS.items():
        if word.lower() in words.split("|"):
            return kind
    return "question"
