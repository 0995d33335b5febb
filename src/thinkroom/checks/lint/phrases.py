"""Find the deictic phrases of a text: those, like "the previous dose" or "here", whose meaning depends on the reader.

A phrase that pins its own referent is left out. Whether the rest are a risk is for the rules to say.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from thinkroom.checks.lint.pins import PIN
from thinkroom.checks.lint.vocabulary import (
    CALENDAR_NOUNS,
    DETERMINERS,
    KNOWN_NOUNS,
    NOT_NOUNS,
    ONLY_IN_LABELS,
    RESTORE_VERBS,
    TIME_WORDS,
    USE_VERBS,
    singular,
)

_CONTEXT_CHARACTERS = 240
"""How much a rule sees on each side of a phrase: a sentence or two. A fixed amount keeps the work linear."""

_PRECEDING_WORD_CHARACTERS = 50
"""How far back the word before a phrase is looked for, which leaves room for indentation."""

_MAX_NOUNS = 3
"""The most words of a noun phrase, as in "previous daily insulin dose"."""

_MAX_WORDS_BEFORE_LABEL = 3
"""A phrase before a colon is a label if its sentence has no more words than this before it."""

_FIELD_NOUNS = frozenset({"field", "column", "key", "label"})
"""Nouns with which a phrase names a label outright, as in "the Previous dose field"."""

_PARTICIPLE_OR_ADVERB = re.compile(r"(?!speed|string|supply|family)\w{2,}(?:ed|ing|ly)")
"""A word such as "approved", "returning" or "exactly"."""

_GAP = r"(?:[ \t\xa0]{1,40}+(?:\r?\n[ \t]{0,40}+)?|\r?\n[ \t]{0,40}+)"
"""The white space between two words of a phrase. It may hold one line end, but not a blank line."""

_TIME_WORD_IN_PROSE = "|".join(sorted(TIME_WORDS.keys() - ONLY_IN_LABELS))

_DEICTIC_WORD = re.compile(
    rf"(?<![\w./$<{{-])(?:most{_GAP}recent|{_TIME_WORD_IN_PROSE}|your|here)(?![\w/-]|\.\w)", re.IGNORECASE
)
"""A word such as "previous" or "your", unless it is part of a name or path such as `{previous}` or `old/a.txt`."""

_NEXT_WORD = re.compile(rf"\*{{0,2}}{_GAP}([^\W\d_][^\W_]{{0,30}}+(?:-[^\W_]{{1,30}}+)?)(?:['’]s)?(?!\w)")
"""A gap and the word after it, which is the group: `dose` in "** dose", `sub-agent` in " sub-agent's"."""

_PRECEDING_WORD = re.compile(r"([\w'’]+)[\s*]+$")
"""The last word of a text, before white space or bold marks: `the` in "go back to the **"."""

_SENTENCE_BREAK = re.compile(r"[.!?](?=\s)|\n[ \t\r]*\n|\n[ \t]*(?:[-*#|]|\d+\.)")
"""The end of a sentence, a blank line, or a line that opens a list item, heading or table row, such as "- " or "2."."""

_DEFINITION = re.compile(
    rf"""\b({_TIME_WORD_IN_PROSE})((?: \w{{1,30}}){{0,2}}?)["'`”*]{{0,2}},? (?:means?|refers to|(?:I|we) mean)\b""",
    re.IGNORECASE,
)
"""A definition such as `"previous dose" means`. The groups are the time word and up to two words after it."""


@dataclass(frozen=True)
class Phrase:
    """A deictic word, the nouns after it, and the text around them."""

    start: int
    """Its index in the text in which it was found."""
    text: str
    """The phrase on one line, such as "previous dose"."""
    word: str
    """The deictic word, in lower case."""
    written_nouns: tuple[str, ...]
    """The words that follow it, in lower case. One of them is the noun that it is about."""
    before: str
    """Its sentence, up to the phrase."""
    after: str
    """The rest of its sentence."""
    text_before: str
    text_after: str
    """The text on each side, which may run into other sentences."""

    @property
    def context(self) -> str:
        return self.text_before + self.text_after

    @property
    def nouns(self) -> tuple[str, ...]:
        """Those words in the singular."""
        return tuple(singular(noun) for noun in self.written_nouns)

    @property
    def time(self) -> str | None:
        """The time that the word names, such as "past", or None for "your" and "here"."""
        return TIME_WORDS.get(self.word)

    def words_before(self, count: int) -> str:
        """Return up to `count` words of its sentence from just before the phrase."""
        return " ".join(self.before.split()[-count:])


def count_deictic_words(text: str) -> int:
    return len(_DEICTIC_WORD.findall(text))


def find_definitions(text: str) -> set[tuple[str, str]]:
    """Return each time word and noun that the text defines. The noun is empty where the word is defined alone."""
    definitions = set()
    for match in _DEFINITION.finditer(text):
        last_word = match[2].lower().rpartition(" ")[2]
        definitions.add((match[1].lower(), singular(last_word)))
    return definitions


def find_phrases(text: str) -> Iterator[Phrase]:
    """Yield the phrases that refer to something and do not say what it is."""
    for match in _DEICTIC_WORD.finditer(text):
        start = match.start()
        word = match[0].split()[-1].lower()  # "most recent" counts as "recent"
        if word in TIME_WORDS and not _starts_a_reference(text, start):
            continue
        nouns, end = ([], match.end()) if word == "here" else _read_nouns(text, match.end())
        singulars = [singular(noun) for noun in nouns]
        if _FIELD_NOUNS.intersection(singulars) or _is_pinned(text, end):
            continue
        if word in ("last", "next") and nouns and singulars[0] in CALENDAR_NOUNS:
            continue
        left = text[max(0, start - _CONTEXT_CHARACTERS) : start]
        right = text[end : end + _CONTEXT_CHARACTERS]
        phrase = Phrase(
            start=start,
            text=" ".join(text[start:end].split()),
            word=word,
            written_nouns=tuple(nouns),
            before=_SENTENCE_BREAK.split(left)[-1],
            after=_SENTENCE_BREAK.split(right, maxsplit=1)[0],
            text_before=left,
            text_after=right,
        )
        if not _is_a_label(phrase):
            yield phrase


def _starts_a_reference(text: str, start: int) -> bool:
    """Return whether the word before `start` makes a reference of a time word, as "the", "Ann's" or "restore" does."""
    match = _PRECEDING_WORD.search(text[max(0, start - _PRECEDING_WORD_CHARACTERS) : start])
    if match is None:
        return False
    word = match[1].lower()
    if word in DETERMINERS or word in ("to", "with") or word.endswith(("'s", "’s")):
        return True
    return bool(RESTORE_VERBS.fullmatch(word) or USE_VERBS.fullmatch(word))


def _read_nouns(text: str, start: int) -> tuple[list[str], int]:
    """Return the words of the noun phrase that follows `start`, in lower case, and the index at which it ends."""
    nouns: list[str] = []
    end = start
    while len(nouns) < _MAX_NOUNS:
        match = _NEXT_WORD.match(text, end)
        if match is None:
            break
        word = match[1].lower()
        starts_a_sentence = "\n" in match[0] and match[1][0].isupper()
        if word in NOT_NOUNS or starts_a_sentence or (nouns and not _continues(nouns[-1], word)):
            break
        nouns.append(word)
        end = match.end()
        if _is_pinned(text, end) and not text.startswith((" field", " column"), end):
            break
    return nouns, end


def _continues(last_word: str, word: str) -> bool:
    """Return whether a word goes on with a noun phrase, as in "latest approved dose" and not "latest dose approved"."""
    if singular(word) in KNOWN_NOUNS | _FIELD_NOUNS:
        return True
    return singular(last_word) not in KNOWN_NOUNS and not _PARTICIPLE_OR_ADVERB.fullmatch(word)


def _is_pinned(text: str, end: int) -> bool:
    """Return whether the words from `end` on say what the phrase before them refers to."""
    return PIN.match(text, end, end + _CONTEXT_CHARACTERS) is not None


def _is_a_label(phrase: Phrase) -> bool:
    """Return whether the phrase introduces a value, as in "The previous answer: ...", and so refers to none."""
    return (
        phrase.after.startswith(":")
        and len(phrase.before.split()) <= _MAX_WORDS_BEFORE_LABEL
        and not RESTORE_VERBS.search(phrase.before)
    )
