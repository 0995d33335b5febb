"""The field labels of a prompt that place a value in time: `Previous dose:`, `{prev_dose}`, `"currentDose"`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from thinkroom.checks.lint.passages import ParsedPrompt
from thinkroom.checks.lint.vocabulary import DETERMINERS, NOT_NOUNS, TIME_WORDS, singular

NO_NOUN = ""
"""The noun of a label that is a time word alone, such as `Previous:`."""

_MAX_LABEL_WORDS = 5
_MAX_KEY_CHARACTERS = 80
"""Text that is longer than either of these is taken for a sentence, and not for a label."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
"""One word of a name in any style: `prevDose`, `prev_dose` and `PREV DOSE` each have two."""

_ANY_TIME_WORD = "|".join(TIME_WORDS)
_TIME_WORD = re.compile(_ANY_TIME_WORD, re.IGNORECASE)
"""A time word anywhere, even inside a name such as `myPrevDose`. Text without one is passed over quickly."""

_LABEL = re.compile(
    rf"""
    # A field at the start of a line or after punctuation, with any bullet or markup: `- **Previous dose:** 10`
      (?:^|[|;,.:{{(\[]) [ \t>*#"'`+•-]{{0,40}}+ (?:\d{{1,3}}[.)]\ )?
      (?P<field> [A-Za-z] (?:[\w ()'/-]|\.(?=\w)){{0,60}}+ ) [*"`]{{0,3}} \ ? [:=]
    # A Markdown heading or a table's cell: `## Previous dose`, `| Previous dose |`
    | (?:^\#{{1,6}}\ |\|) [ *]{{0,40}}+ (?P<heading> [A-Za-z] [\w ().'/-]{{0,60}}+ ) [ *]{{0,40}}+ (?=\||$)
    # A template's placeholder: `{{previous_dose}}`, `%(previous_dose)s`
    | (?:\{{|%\() [ {{]{{0,3}}+ (?P<placeholder> [A-Za-z_] [\w.\[\]'"(-]{{0,80}}+ )
    # A tag or a shell variable: `<previous_dose>`, `$PREVIOUS_DOSE`
    | [<$] (?P<tag> [A-Za-z] [\w-]{{0,60}}+ )
    # A field in the middle of a line: `Previous dose: 10`, `previousDose=10`
    | \b (?P<inline> [A-Z][a-z]{{2,9}} \ [A-Za-z]{{1,30}}+ (?=:) | \w{{1,60}}+ (?=\ ?[=:]) )
    # A value that is stated in a sentence: `the previous dose was 10`
    | \b (?P<stated> (?i:{_ANY_TIME_WORD}) (?:\ [a-z]{{1,30}}){{1,2}} ) \ (?:is|was) \ (?=[\d{{$])
    """,
    re.MULTILINE | re.VERBOSE,
)
"""Anything shaped like a label, whose name is in the one group that took part. Bounded repeats keep it linear."""


class FieldLabel(NamedTuple):
    """A label as it is written, the time that it names, and its offset in the file."""

    text: str
    time: str
    offset: int


LabelsByTime = dict[str, FieldLabel]


class FieldLabels:
    """The labels of one prompt, by the noun that each is about. The first label of each noun and time is kept."""

    def __init__(self, prompt: ParsedPrompt) -> None:
        self._by_noun: dict[str, LabelsByTime] = defaultdict(dict)
        for text, offset in sorted(_possible_labels(prompt), key=lambda possible: possible[1]):
            self._add(text, offset)
        self.first_past_and_present = self._find_past_and_present()
        """The labels of the first field that has both a past and a present value, if any has."""

    def about(self, noun: str) -> LabelsByTime:
        """Return the labels that hold a noun, which is in lower case and in the singular."""
        return self._by_noun.get(noun, {})

    def _add(self, text: str, offset: int) -> None:
        """File a label under each of its nouns, unless it names no time or reads as a sentence."""
        words = [word.lower() for word in _WORD.findall(text)]
        times = [TIME_WORDS[word] for word in words if word in TIME_WORDS]
        if not times or len(words) > _MAX_LABEL_WORDS or DETERMINERS.intersection(words[1:]):
            return
        label = FieldLabel(text, times[0], offset)
        nouns = [singular(word) for word in words if word not in TIME_WORDS and word not in NOT_NOUNS]
        for noun in nouns or [NO_NOUN]:
            self._by_noun[noun].setdefault(label.time, label)

    def _find_past_and_present(self) -> LabelsByTime:
        for labels in self._by_noun.values():
            if "past" in labels and "present" in labels:
                return labels
        return {}


def _possible_labels(prompt: ParsedPrompt) -> Iterator[tuple[str, int]]:
    """Yield the text and the offset in the file of each key, and each name shaped like a label, with a time word."""
    for key in prompt.keys:
        text = key.text
        if len(text) <= _MAX_KEY_CHARACTERS and _TIME_WORD.search(text):
            yield text, key.offset_in_file(0)
    for passage in prompt.passages:
        text = passage.text
        if not _TIME_WORD.search(text):
            continue
        for match in _LABEL.finditer(text):
            group = match.lastgroup or 0
            if _TIME_WORD.search(match[group]):
                yield match[group].strip(), passage.offset_in_file(match.start(group))
