"""Yes and no, or true and false, which often come with a reason."""

import re

from thinkroom.grading.languages import NO_WORDS, YES_WORDS

_YES = f"yes|true|{YES_WORDS}"
_NO = f"no|false|{NO_WORDS}"
_WORD = f"(?P<word>{_YES}|{_NO})"

HEDGE = r"(?i:(?:(?:most|very|almost) )?(?:likely|probably|definitely|certainly)(?: to be)?,? )"
"""A pattern for the words that may soften an answer: `most likely `, `probably `."""

_STANDS_APART = (
    r"[*_\"'”]{0,3}(?:\Z|[,;!\n，。！、]|:(?! ?\d)| [✅-❌]|\.(?! ?\d+\W*\Z)| ?[-–—] | ?[–—]| \("
    r"| (?:because|since|as|but|it|he|she|they|the|this|that|there|i|we|you)\b)"
)
"""A pattern for what follows a yes or no that is an answer: `Yes, since`, `No it is not`, but not `No one`, `No. 5`."""

_OPENING = re.compile(
    rf"\W{{0,3}}{HEDGE}?{_WORD}(?={_STANDS_APART}|(?<=yes) (?!and |or ))"
    rf"(?!, or |, (?:and )?(?:{_YES}|{_NO})\W*\Z)",  # `Yes, or no` is neither
    re.I,
)
_CONCLUSION = re.compile(r"(?i)\W*(?:so|therefore|thus|hence|overall|in (?:short|conclusion|summary))[,:]? ")
_VERDICT = re.compile(r"(?i)(?:\b(?:statement|claim) is|, so) \W{0,2}(?P<word>true|false|yes|no)\W*\Z")
_TITLE = re.compile(r"\w+, (?!I\b)(?:[A-Z]\w+\.? ?){1,3}|Yes(?: [A-Z]\w+){1,3}")
"""A name that opens with one of the words: `Yes, Prime Minister`."""
_ENGLISH_YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}


def opening_yes_or_no(text: str) -> str | None:
    """Return the yes, no, true or false that a text opens with, as written, or else None."""
    found = _OPENING.match(text)
    return found["word"] if found and not _TITLE.fullmatch(text) else None


def concluding_yes_or_no(sentence: str) -> str | None:
    """Return the yes or no of a last sentence such as `So, yes, it floats` or `The claim is false`, or else None."""
    if verdict := _VERDICT.search(sentence):
        return verdict["word"]
    conclusion = _CONCLUSION.match(sentence)
    rest = sentence[conclusion.end() :] if conclusion else sentence
    is_scored_in_a_list = ":" in rest[:8]  # `No: 80%`
    return None if is_scored_in_a_list else opening_yes_or_no(rest)


def yes_or_no_key(answer: str) -> str | None:
    """Return `yes` for an answer that opens with yes or true, `no` for one with no or false, and otherwise None.

    The word of another language stands for itself.
    """
    word = opening_yes_or_no(answer)
    return word and _ENGLISH_YES_OR_NO.get(word.lower(), word.lower())
