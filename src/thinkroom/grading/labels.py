"""Answers that are one of a set of labels."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from thinkroom.core.question import Question
from thinkroom.grading import extraction, phrases
from thinkroom.grading.json_values import json_in
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.markup import strip_markup
from thinkroom.grading.reply import LONGEST, ending, sentences
from thinkroom.grading.sections import answering_part
from thinkroom.grading.statements import find_statements
from thinkroom.grading.yes_no import concluding_yes_or_no, opening_yes_or_no, yes_or_no_key

_CACHED_KEYS = 65_536
_MOST_WORDS_IN_LABEL = 12
_MOST_WORDS_IN_PLAIN_LABEL = 4
"""More words than these are likelier a sentence, in which only a known label can be found."""
_PREAMBLE = re.compile(
    r"[:!?]\W*$|^\W*(?:sure|certainly|okay|ok|well|hmm|hello|hi|thanks|thank you|first|so|let|i|here)\b|^[#`]", re.I
)
"""A line that is no label, however short: `Sure!`, `Let me see.`, a heading."""
_REASON = re.compile(r" [-–—] | \(|,? (?:because|since)\b")
"""Where a reason surely begins after an unknown label. A comma or a full stop may be part of it."""

_ORDINARY_WORD = re.compile(r"[aI](?![^\s,;:!?()])|[Nn]o (?!because|since)\w|(?<=\b[Aa] )(?:true|false)")
"""A word that may be spelt as a label is, and is not meant as one: `a`, `I`, the `no` of `no doubt`."""
_SEPARATOR = re.compile(r"(?<=[^\W_])[\s_-]+(?=[^\W\d_])|(?<=[^\W\d_])[\s_-]+(?=\d)")
"""What stands between the words of a label: the `_` of `lost_parcel`, but not the `-` of `A-`, `-1` or `1-2`."""
_ARTICLE = re.compile(r"^the ")
_KIND = "(?:label|category|class(?:ification)?|intent|queue|sentiment|topic|verdict)"
"""The words that say what kind of thing a label is."""
_KIND_AT_END = re.compile(rf" {_KIND}\W*$", re.I)
"""Such a word after a label adds nothing to it: `Positive sentiment.`, `billing queue`."""
_HEADING = re.compile(
    rf"^[#*\- ]{{0,8}}(?:final |predicted )?{_KIND}[* ]{{0,4}}[:=][* ]{{0,4}}(?P<stated>.+)$", re.I | re.M
)
"""A line that gives a label under another heading than "Answer": `**Category:** billing`."""
_END_OF_LABEL = re.compile(r"[,.;:!](?=\s|$)| [-–—] | \(| (?:because|since|as)\b|\n")
"""Where a reason may begin after a label: `billing, since`, `billing - the card`."""
_ALTERNATIVE = re.compile(r"\W*(?:(?:or|and)\b|/)")
"""What follows a label that is only the first of several: `billing, or else`."""
_NEGATION = re.compile(
    r"(?:\b(?:not|cannot|never|neither|nor)|n't)(?: (?!so\b|but\b|because\b|and\b|it's\b)[\w']+){0,6}\W+$"
    r"|\b(?:no|non|than|instead of|far from|hardly|without)\W+(?:\w+ ){0,2}$",
    re.I,
)
"""The words before a label that rule it out: `I don't think that it is `, `far from `, `rather than `."""


@lru_cache(_CACHED_KEYS)
def label_key(label: str) -> str:
    """Return a label without its case, markup and separators. Its digits and signs stay, so `C++` is not `C#`."""
    text = unicodedata.normalize("NFKC", label[:LONGEST]).replace("\\_", "_").strip()
    text = text.strip("*`\"'“”‘’ ").rstrip(".!。").strip("*`\"'“”‘’ ").casefold()
    if text[:1] + text[-1:] in ("[]", "()", "<>"):
        text = text[1:-1]
    return _SEPARATOR.sub("", _ARTICLE.sub("", text)) or label


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Return the labels in order, each as it is first spelt."""
    by_key: dict[str, str] = {}
    for label in labels:
        by_key.setdefault(label_key(label), label)
    return list(by_key.values())


class LabelAnswers(AnswerKind):
    """An answer is spelt as its label is. One that is stated and is no label stays as it was written, and is wrong."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._by_key = {label_key(label): label for label in reversed(labels)}
        meanings = [yes_or_no_key(label) for label in self._by_key.values()]
        self._by_meaning = {
            meaning: label
            for meaning, label in zip(meanings, self._by_key.values(), strict=True)
            if meaning and meanings.count(meaning) == 1
        }
        """The one label that means yes, and the one that means no, where there are such."""

    def label_for(self, text: str) -> str | None:
        """Return the label that a whole text is, if it is one."""
        if label := self._by_key.get(label_key(text)) or self._by_key.get(label_key(strip_markup(text))):
            return label
        return self._by_key.get(label_key(_KIND_AT_END.sub("", text[:LONGEST])))

    def find(self, text: str, question: Question) -> str | None:
        text = answering_part(text, question.text)
        if not text:
            return None
        if label := self.label_for(text) or self._label_in_json(text):
            return label
        for stated, is_explicit in _stated(text):
            if label := self._opening_label(stated):
                return label
            phrase = phrases.opening_phrase(stated)
            is_sentence = len(phrase.split()) > phrases.MOST_WORDS_IN_PHRASE
            if is_sentence and (label := self._mentioned_label(phrase)):
                return label
            if phrase and is_explicit:
                return phrase
        return self._unstated_label(text) or extraction.extract(text, "text", ())

    def recorded(self, answer: str, question: Question) -> str | None:
        return self.label_for(answer) or self._yes_or_no_label(answer) or answer

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        return label_key(answer)

    def _yes_or_no_label(self, text: str) -> str | None:
        """Return the label that a text such as `Yes, it floats` means, which may be `true`."""
        return self._by_meaning.get(yes_or_no_key(text) or "")

    def _label_in_json(self, text: str) -> str | None:
        """Return the label among the values of the reply's object, if just one is there."""
        values = json_in(text) if "{" in text else []
        if not values or not isinstance(values[0], dict):
            return None
        found = {self.label_for(value) for value in values[0].values() if isinstance(value, str)} - {None}
        return found.pop() if len(found) == 1 else None

    def _opening_label(self, line: str) -> str | None:
        """Return the longest label that a line opens with, unless more words run on from it or another follows."""
        line = line[:LONGEST]
        if label := self.label_for(line):
            return label
        for end in reversed(list(_END_OF_LABEL.finditer(line))):
            if label := self.label_for(line[: end.start()]):
                rest = line[end.end() :]
                has_rival = _ALTERNATIVE.match(rest) or self.label_for(rest.partition(",")[0]) not in (None, label)
                return None if has_rival else label
        bold = phrases.BOLD.match(line)
        if bold and not _ALTERNATIVE.match(line[bold.end() :]) and (label := self.label_for(bold[1])):
            return label
        return self._yes_or_no_label(line)

    def _unstated_label(self, text: str) -> str | None:
        """Return the label that a reply ends or opens with, or else the only one that it speaks for."""
        last_part = ending(text)
        last_sentence = sentences(last_part)[-1]
        label = self.label_for(last_sentence) or self._yes_or_no_label(concluding_yes_or_no(last_sentence) or "")
        headed = {self.label_for(line.partition(":")[0]) for line in last_part.splitlines() if ":" in line}
        goes_through_labels = len(headed - {None}) > 1
        if goes_through_labels and ":" in last_sentence:
            return label
        if not goes_through_labels:
            label = label or self._opening_label(text.partition("\n")[0])
        if label or len(text.split()) <= 2:  # `very positive` is a label of its own, and not `positive`
            return label
        return self._mentioned_label(last_sentence) or self._mentioned_label(last_part)

    def _mentioned_label(self, text: str) -> str | None:
        """Return the only label that a text names and does not rule out. Of two that overlap, the longer counts."""
        words = list(re.finditer(r"[^\s,;:!?()\"“”]+", text))
        mentioned = set()
        start = 0
        while start < len(words):
            length = 1
            for length in range(min(_MOST_WORDS_IN_LABEL, len(words) - start), 0, -1):
                span = text[words[start].start() : words[start + length - 1].end()]
                label = self._by_key.get(label_key.__wrapped__(span))
                if label and not (length == 1 and _ORDINARY_WORD.match(text, words[start].start())):
                    before = sentences(text[: words[start].start()][-LONGEST:] + "…")[-1].removesuffix("…")
                    if not _NEGATION.search(before):
                        mentioned.add(label)
                    break
            start += length
        return mentioned.pop() if len(mentioned) == 1 else None


class OpenLabelAnswers(LabelAnswers):
    """Labels of which only some are known, or none. One that a reply gives plainly counts, whether known or not."""

    def find(self, text: str, question: Question) -> str | None:
        stated = plain_label(answering_part(text, question.text))
        if stated is None:
            return super().find(text, question)
        return self.recorded(stated, question)


def plain_label(text: str) -> str | None:
    """Return the few words that a reply gives under a heading, or else opens or ends with. It needs no known label."""
    speaks_of_an_answer = "answer" in text.lower()  # else a loose statement may be a reason: `it is urgent`
    if stated := [stated for stated, is_explicit in _stated(text) if is_explicit or speaks_of_an_answer]:
        return _few_words(stated[0]) or _few_words(phrases.opening_phrase(stated[0]))
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not lines:
        return None
    first, last = ("" if _PREAMBLE.search(line) else line for line in (lines[0], lines[-1]))
    before_reason = _REASON.split(first[:LONGEST], maxsplit=1)[0]
    return opening_yes_or_no(lines[0]) or _few_words(before_reason) or _few_words(last)


def _few_words(text: str) -> str | None:
    words = text.strip(" .*`\"'“”")
    return words if "{" not in words and 0 < len(words.split()) <= _MOST_WORDS_IN_PLAIN_LABEL else None


def _stated(text: str) -> Iterator[tuple[str, bool]]:
    """Yield what a reply gives as its label, the weightiest first, and whether it does so under a heading."""
    for statement in find_statements(text):
        yield statement.text, statement.form in ("box", "label")
    for heading in reversed(list(_HEADING.finditer(ending(text)))):
        yield heading["stated"], True
