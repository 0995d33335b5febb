"""How to pin a phrase. The rules do not parse, so a suggestion repeats only those nouns that they know."""

from collections.abc import Collection

from thinkroom.checks.lint.phrases import Phrase
from thinkroom.checks.lint.vocabulary import STAGE_NOUNS, VALUE_NOUNS, WORK_NOUNS

_PINNED_MOMENTS = {
    "past": "in effect just before this change",
    "present": "in effect before this change",
    "latest": "with the highest date in the record",
    "first": "in effect on 2 May",
    "future": "in effect from 2 May",
}
"""For each time, the wording to suggest in place of its word."""


def suggest_for(phrase: Phrase) -> str:
    """Return a sentence that says how to pin the work, the stage or the value that a phrase names."""
    if work := _known_noun(phrase, WORK_NOUNS):
        return f'Quote the text, or name its author and round, as in "the writer\'s {work} from round 1".'
    if _known_noun(phrase, STAGE_NOUNS):
        return 'Name the stage by its role or its number, as in "the writer" or "round 1".'
    noun = _known_noun(phrase, VALUE_NOUNS) or "value"
    moment = _PINNED_MOMENTS[phrase.time or "past"]
    return f'Give the value itself, or say which moment you mean, as in "the {noun} {moment}".'


def suggest_author(phrase: Phrase) -> str:
    """Return a sentence that says what to write in place of "your"."""
    return f'Name the author, as in "the writer\'s {_known_noun(phrase, WORK_NOUNS)}".'


def _known_noun(phrase: Phrase, known: Collection[str]) -> str | None:
    """Return the last of the phrase's nouns that is among the known ones, singular or plural as it is written."""
    pairs = zip(reversed(phrase.nouns), reversed(phrase.written_nouns), strict=True)
    return next((written for noun, written in pairs if noun in known), None)
