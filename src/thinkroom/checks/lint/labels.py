"""The field labels of a prompt that place a value in time: `Previous dose:`, `{prev_dose}`, `"currentDose"`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.vocabulary import DETERMINERS, NOT_NOUNS, TIME_WORDS, singular, words_of_name

NO_NOUN = ""
"""The noun of a label that is a time word alone, such as `Previous:`."""

_MAX_LABEL_WORDS = 5
_MAX_KEY_CHARACTERS = 80
"""Text that is longer than either of these is taken for a sentence, and not for a label."""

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


_LABEL_TO_VALUE = re.compile(r"""[\s*:=>"'`{$%(]{1,20}""")
"""What stands between a label and the name of the placeholder that is its value: `: {` in `Old dose: {prev_dose}`."""

_CUE = re.compile(r"[*]{0,2}:[*\s]{0,40}\Z")
"""What follows a label that ends a prompt, and so heads the model's reply: `New summary:`."""

_SUPPLIED_TEXT = re.compile(r"(?:(\w{1,30}+)[*]{0,2}:[*\s]{0,40}+)?(?:\{{1,2} ?|%\(|\$\{?)([A-Za-z_][\w.]{0,80}+)")
"""A placeholder, with the last word of its label if it has one: `Summary: {text}` or `{summary}`."""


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

    def may_answer_to(self, nouns: Iterable[str]) -> bool:
        """Return whether a phrase with these nouns could be taken to mean one of these labels."""
        return bool(self.first_past_and_present) or any(self.about(noun) for noun in (NO_NOUN, *nouns))

    def _add(self, text: str, offset: int) -> None:
        """File a label under each of its nouns, unless it names no time or reads as a sentence."""
        words = words_of_name(text)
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


def count_supplied(passage: Passage) -> Counter[str]:
    """Return how many different placeholders of a passage have each noun in their name or label."""
    names_by_noun = defaultdict(set)
    for label, name in _SUPPLIED_TEXT.findall(passage.text):
        for word in words_of_name(f"{label} {name}"):
            names_by_noun[singular(word)].add(name)
    return Counter({noun: len(names) for noun, names in names_by_noun.items()})


def _possible_labels(prompt: ParsedPrompt) -> Iterator[tuple[str, int]]:
    """Yield the text and the offset in the file of each key, and each name shaped like a label, with a time word."""
    for key in prompt.keys:
        text = key.text
        if len(text) <= _MAX_KEY_CHARACTERS and _TIME_WORD.search(text):
            yield text, key.offset_in_file(0)
    for passage in prompt.passages + prompt.fragments:
        yield from _possible_labels_in(passage)


def _possible_labels_in(passage: Passage) -> Iterator[tuple[str, int]]:
    """Yield one label for each field: `Old dose: {current_dose}` is one field, and a cue for the reply is none."""
    text = passage.text
    if not _TIME_WORD.search(text):
        return
    end_of_label = None
    for match in _LABEL.finditer(text):
        group = match.lastgroup or 0
        start, end = match.span(group)
        if not _names_a_time(match[group]):
            continue
        is_placeholder = group == "placeholder"
        is_its_value = is_placeholder and end_of_label and _LABEL_TO_VALUE.fullmatch(text, end_of_label, start)
        is_cue = _CUE.match(text, end) and "\n" in text[:start]
        end_of_label = None if is_placeholder else end
        if not is_its_value and not is_cue:
            yield match[group].strip(), passage.offset_in_file(start)


def _names_a_time(label: str) -> bool:
    return any(word in TIME_WORDS for word in words_of_name(label))
