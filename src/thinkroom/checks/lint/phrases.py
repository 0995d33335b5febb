"""The context-dependent phrases of a text, without those that pin their own referent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from thinkroom.checks.lint.labels import singular
from thinkroom.checks.lint.vocabulary import CALENDAR, DETERMINERS, NOT_NOUNS, ONLY_IN_LABELS, RESTORE, TIMES, USE

REACH = 240
"""The characters that a rule sees on each side of a phrase, which keeps the work linear."""

_GAP = r"(?:[ \t\xa0]{1,40}+(?:\r?\n[ \t]{0,40}+)?|\r?\n[ \t]{0,40}+)"
_WORDS = "|".join(sorted(TIMES.keys() - ONLY_IN_LABELS))
_DEICTIC = re.compile(rf"(?<![\w./$<{{-])(?:most{_GAP}recent|{_WORDS}|your|here)(?![\w/-]|\.\w)", re.I)
_NOUN = re.compile(rf"\*{{0,2}}{_GAP}([^\W\d_][^\W_]{{0,30}}+(?:-[^\W_]{{1,30}}+)?)(?:['’]s)?(?!\w)")
_STOP = re.compile(r"[.!?](?=\s)|\n[ \t\r]*\n|\n[ \t]*(?:[-*#|]|\d+\.)")
_LEAD = re.compile(r"([\w'’]+)[\s*]+$")
_VALUE = r"""[*]{0,2}(?:[\d{$€£"'`“<]|%[s(d]|v\d)"""
_PIN = re.compile(
    rf"""[ *]{{0,3}}(?:
        \s{{0,40}}[(\[](?:[^()\n]{{0,40}}?[\d{{$%`"“]|the\ |i\.e\.)
      | (?:[,=—–]|\ -|\s{{0,40}}(?:of|is|was|at|namely|which\ (?:is|was)))\ ?{_VALUE}
      | (?<=\ ){_VALUE} | :\s{{0,40}}{_VALUE} | ,?\s{{0,40}}(?:i\.e\.|that\ is,|meaning|namely|defined\ as)
      | ,?\s{{0,40}}(?:(?:that|which)\ (?:was|is)\ |the\ one\ )?(?:\w{{1,20}}\s{{1,40}})?
        (?:(?:in\ (?:effect|force|place|use)\s{{1,40}})?(?:(?:just|immediately)\s{{1,40}})?
           (?:before|prior\ to)\s{{1,40}}(?:this|that|the\ (?:change|update))
          |in\ (?:effect|force)\s{{1,40}}(?:just|before|on|at|when)
          |as\ of|labell?ed|dated|(?:on|from|in)\ (?:\w{{3,9}}\ )?\d)
    )""",
    re.I | re.X,
)
_DEFINED = re.compile(
    rf"""\b({_WORDS})((?: \w{{1,30}}){{0,2}}?)["'`”*]{{0,2}},? (?:means?|refers to|(?:I|we) mean)\b""", re.I
)


@dataclass(frozen=True)
class Phrase:
    start: int
    text: str
    word: str
    nouns: tuple[str, ...]
    """Up to three words that follow, in the singular; one of them is the noun."""
    lead: str
    """The word before."""
    before: str
    after: str
    """The two parts of the sentence around the phrase."""
    around: str

    @property
    def time(self) -> str | None:
        return TIMES.get(self.word)


def count(text: str) -> int:
    return len(_DEICTIC.findall(text))


def definitions(text: str) -> set[tuple[str, str]]:
    """Each word and noun that the text defines, as in `"previous dose" means ...`. The noun may be empty."""
    return {(found[1].lower(), singular(found[2].lower().rpartition(" ")[2])) for found in _DEFINED.finditer(text)}


def phrases(text: str) -> Iterator[Phrase]:
    for found in _DEICTIC.finditer(text):
        start, word = found.start(), found[0].split()[-1].lower()
        lead = _LEAD.search(text[max(0, start - 50) : start])
        leader = lead[1].lower() if lead else ""
        if word in TIMES and not _leads_a_reference(leader):
            continue
        nouns, end = ([], found.end()) if word == "here" else _nouns(text, found.end())
        if {"field", "column", "key", "label"}.intersection(nouns) or _PIN.match(text, end, end + REACH):
            continue
        if word in ("last", "next") and nouns and nouns[0] in CALENDAR:
            continue
        left, right = text[max(0, start - REACH) : start], text[end : end + REACH]
        before, after = _STOP.split(left)[-1], _STOP.split(right, maxsplit=1)[0]
        if after.startswith(":") and len(before.split()) <= 3 and not RESTORE.search(before):  # a label
            continue
        yield Phrase(start, " ".join(text[start:end].split()), word, tuple(nouns), leader, before, after, left + right)


def _leads_a_reference(word: str) -> bool:
    if word in DETERMINERS or word in ("to", "with") or word.endswith(("'s", "’s")):
        return True
    return bool(RESTORE.fullmatch(word) or USE.fullmatch(word))


def _nouns(text: str, end: int) -> tuple[list[str], int]:
    nouns: list[str] = []
    while len(nouns) < 3 and (found := _NOUN.match(text, end)):
        word = found[1].lower()
        new_line = "\n" in found[0] and found[1][0].isupper()
        if word in NOT_NOUNS or new_line or (nouns and word.endswith("ed") and word != "speed"):
            break
        nouns.append(singular(word))
        end = found.end()
        if _PIN.match(text, end, end + REACH) and not text.startswith((" field", " column"), end):
            break
    return nouns, end
