"""Answers in words: the few words of a reply that are its answer, without the explanation around them."""

import re

from thinkroom.grading.languages import REASON_WORDS
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.reply import LONGEST, declines, ending, sentences
from thinkroom.grading.yes_no import concluding_yes_or_no, opening_yes_or_no

# The limits on words trade missing a long answer against taking a piece of reasoning for one.
MOST_WORDS_IN_PHRASE = 4
"""More words than this are read as a sentence about the answer, rather than as the answer."""
_MOST_WORDS_IN_TERM = 2
"""The longest answer in words to a maths question, such as `even` or `no solution`."""
_MOST_WORDS_IN_ONLY_SENTENCE = 12
"""The longest answer taken from a reply of one sentence, where nothing else could be the answer."""
_MOST_WORDS_AMONG_SENTENCES = 3
"""The longest first or last sentence that is taken for the answer of a longer reply."""

BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
"""A bold span, with its text captured: `**Paris**`."""

_EXPLANATION = re.compile(
    r",? (?:because|since)\b|, (?:which|as|so)\b| [-—] (?=[A-Za-z]{2})| \((?=[A-Za-z]{2})|" + REASON_WORDS
)
"""Where the explanation after an answer begins: `Paris, because`, `Paris - the capital`, `Paris (the capital)`."""

_LINKING_VERB = re.compile(r"\b(?:is|are|was|were)\b:? ")
"""The verb before the answer in a full sentence: the `is ` of `The capital is Paris`."""

_IT_IS = re.compile(r"^(?:It is|It's) ")
"""The opening of `It is Paris`."""


def before_explanation(sentence: str) -> str:
    """Return a sentence up to where it starts to explain itself."""
    return _EXPLANATION.split(sentence)[0]


def opening_phrase(line: str) -> str:
    """Return the plain words that open a line, without the explanation that follows them. They may be empty."""
    line = line[:LONGEST]
    if yes_or_no := opening_yes_or_no(line):
        return yes_or_no
    bold = BOLD.match(line)
    phrase = bold[1] if bold else before_explanation(sentences(line)[0])
    return strip_markup(phrase).strip("\"'“”!. ")


def math_term(text: str) -> str | None:
    """Return the word or two that a text of one sentence amounts to, such as `no solution`, or else None."""
    phrase = opening_phrase(text)
    if not phrase or len(phrase.split()) > _MOST_WORDS_IN_TERM:
        return None
    return phrase if len(sentences(text[:LONGEST])) == 1 else None


def unmarked_phrase(text: str) -> str | None:
    """Return the words that a reply gives without marking them: a yes or no, its one bold span or a short sentence."""
    if declines(text):
        return None
    last_paragraphs = ending(text)
    parts = sentences(last_paragraphs)
    if yes_or_no := concluding_yes_or_no(parts[-1]) or opening_yes_or_no(text):
        return yes_or_no
    if bold := _only_bold_span(last_paragraphs):
        return opening_phrase(bold) or None
    if len(parts) == 1:
        return _phrase_of_sentence(parts[0], is_whole_reply=True)
    return _phrase_of_sentence(parts[-1], is_whole_reply=False) or _phrase_of_sentence(parts[0], is_whole_reply=False)


def _only_bold_span(text: str) -> str | None:
    """Return what is bold, if only one thing is and it is no heading such as `**Reasoning:**`."""
    spans: set[str] = set(BOLD.findall(text))
    if len(spans) != 1:
        return None
    span = spans.pop()
    return None if span.endswith(":") else span


def _phrase_of_sentence(sentence: str, *, is_whole_reply: bool) -> str | None:
    """Return the words of a sentence if they are few enough to be an answer, and it neither asks nor introduces."""
    if sentence.endswith(("?", ":")):
        return None
    phrase = opening_phrase(sentence)
    if is_whole_reply and len(phrase.split()) > MOST_WORDS_IN_PHRASE:
        phrase = _LINKING_VERB.split(phrase)[-1]
    phrase = _IT_IS.sub("", phrase)
    most_words = _MOST_WORDS_IN_ONLY_SENTENCE if is_whole_reply else _MOST_WORDS_AMONG_SENTENCES
    has_letter_or_digit = re.search(r"\w", phrase) is not None
    return phrase if has_letter_or_digit and len(phrase.split()) <= most_words else None
