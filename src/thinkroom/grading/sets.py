"""Multiple choice with several right options. An answer is right if it picks just those."""

import re
from collections.abc import Sequence

from thinkroom.core.question import Question
from thinkroom.grading import extraction
from thinkroom.grading.choices import named_option, offered_letters
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.phrases import before_explanation
from thinkroom.grading.reply import LONGEST, declines, ending
from thinkroom.grading.sections import answering_part
from thinkroom.grading.statements import find_statements

_BETWEEN_OPTIONS = re.compile(r"\s*(?:[,;，、&+|和]\s*(?:and\s)?|\sand\s)\s*")
"""What separates the options of a list: the `, and ` of `A, B, and D`."""
_OPENING = re.compile(r"(?i)^(?:both |(?:the )?(?:options|choices|letters):? )|^[\[{]|[\]}]$")
"""What may stand around such a list: `Both `, `options `, brackets."""
_LETTERS_ALONE = re.compile(r"(?:\(?[A-Z]\)?[ /]?){2,}")
"""Letters with nothing between them but spaces: `AC`, `(A) (C)`."""
_PLURAL_MARKER = re.compile(r"\b(?:answers|(?:correct|right) (?:options|choices))\**(?: are:?|:)\**\s*(.+)", re.I)
"""Words that announce several options, and the rest of their line."""
_END_OF_LIST = re.compile(r"(?<=[\w)])\.\s+(?=[A-Z][a-z]+ )| (?:are|is) ")
"""Where a sentence about the options begins: `A, C. Both burn`, `A and C are right`."""


def letters_in(text: str, choices: Sequence[str] = ()) -> str | None:
    """Return the options that a whole text lists, as in `A, C`, or None if any part of it names none."""
    text = _OPENING.sub("", strip_markup(text[:LONGEST]))
    if _LETTERS_ALONE.fullmatch(text) and text not in choices:
        letters = set(re.findall("[A-Z]", text))
    else:
        named = [named_option(part.strip("\"' "), choices) for part in _BETWEEN_OPTIONS.split(text)]
        if text in choices or not all(named):
            return None
        letters = {letter for letter in named if letter}
    return ", ".join(sorted(letters)) if letters <= set(offered_letters(choices)) else None


class SetAnswers(AnswerKind):
    """An answer is its letters in order, as in `A, C`."""

    def find(self, text: str, question: Question) -> str | None:
        text = answering_part(text, question.text)
        stated = [(statement.start, statement.text) for statement in find_statements(text)[:1]]
        stated += [(found.start(1), found[1]) for found in _PLURAL_MARKER.finditer(text)]
        lines = [line for _, line in sorted(stated, reverse=True)]
        for line in lines or [*ending(text).splitlines()[-1:], text.partition("\n")[0]]:
            if declines(line):
                return None
            listed = _END_OF_LIST.split(line[:LONGEST])[0]
            for candidate in (listed, before_explanation(listed)):
                if letters := letters_in(candidate, question.choices):
                    return letters
        closing = strip_markup(text[-LONGEST:]).rpartition(" is ")[2]  # `Its type is AB.`
        letters = letters_in(closing, question.choices)
        return letters or extraction.extract(text, "choice", question.choices)

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        return letters_in(answer, choices) or named_option(strip_markup(answer), choices) or answer
