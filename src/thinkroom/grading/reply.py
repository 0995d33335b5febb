"""The parts of a reply: its sentences and its ending."""

import re

LONGEST = 1000
"""The most characters of an answer that are analysed. Longer answers are compared as they stand.

The limit keeps the patterns of this package fast on a reply that loops for pages.
"""
_ENDING_LENGTH = 3 * LONGEST
"""How many characters at the end of a reply are searched for an answer that the reply does not mark."""

_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?。])"
    r"(?<!\b[A-Z]\.)"  # not after an initial: J. K. Rowling
    r"(?<!\b(?:Mr|Dr|St|Ms|Mt|Rs|vs)\.)(?<!Mrs\.)(?<!approx\.)"  # nor after an abbreviation: Dr. Smith
    r"\s|\n|(?<=。)"
)
"""The space after the end of a sentence, or a line break."""

_REFUSAL = re.compile(
    r"[\W_]*+(?:i (?:do not|don.t|cannot|can.t|am not|am unable)\b|i.m not\b|(?:cannot|can.t) be determined|"
    r"not (?:sure|listed|available|among|provided|given|enough|one of|in the|an option)|"
    r"none of the|insufficient (?:information|data))",
    re.I,
)
"""Words that decline to answer: `I don't know`, `Cannot be determined`, `None of the above`."""


def sentences(text: str) -> list[str]:
    """Split a text into its sentences and lines. A blank text gives one empty sentence, so `[0]` is always safe."""
    parts = [part.strip() for part in _SENTENCE_BREAK.split(text)]
    return [part for part in parts if part] or [""]


def ending(text: str) -> str:
    """Return the last few paragraphs of a text, never starting in the middle of a word or number."""
    if len(text) <= _ENDING_LENGTH:
        return text
    cut_word_and_rest = text[-_ENDING_LENGTH:].split(maxsplit=1)
    return cut_word_and_rest[1] if len(cut_word_and_rest) == 2 else ""


def declines(text: str) -> bool:
    """Return whether the text opens by saying that it has no answer."""
    return _REFUSAL.match(text[:LONGEST]) is not None
