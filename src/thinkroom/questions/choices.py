"""The options of multiple-choice questions, and which of them a gold answer means."""

import re
from collections.abc import Callable, Mapping
from string import ascii_uppercase

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.cells import as_text, plain, unpack
from thinkroom.questions.table import CellError, quote

Texts = tuple[str, ...]
Reading = Callable[[str, Texts, Texts], int | None]
"""(gold, options, the file's labels for them) -> the option's position, if the gold can be read this way."""

_NO_CHOICES = "If the questions are not multiple choice, pass --column choices= (with no name)."


def read_choices(value: object, column: str) -> tuple[Texts, Texts]:
    """The options, and the labels that the file gives them, if any."""
    value = unpack(value, column)
    labels: object = []
    if value is None:
        return (), ()
    if isinstance(value, Mapping):
        if "text" in value:
            labels, value = plain(value.get("label", [])), plain(value["text"])
        else:
            keys = sorted(value, key=str) if all(len(str(key)) == 1 for key in value) else list(value)
            labels, value = keys, [value[key] for key in keys]
    elif isinstance(value, list) and all(isinstance(item, Mapping) and "text" in item for item in value):
        labels, value = [item["label"] for item in value if "label" in item], [item["text"] for item in value]
    if not isinstance(value, list) or not isinstance(labels, list):
        raise CellError(f'{quote(column)} must be a list such as ["yes", "no"], but is {quote(value)}. {_NO_CHOICES}')
    if labels and len(labels) != len(value):
        raise CellError(f"{quote(column)} has {len(labels)} labels for {len(value)} options. Give each option one.")
    texts = [as_text(item, "an option") for item in value]
    while texts and texts[-1] is None:
        texts.pop()
    if len(texts) > len(ascii_uppercase):
        raise CellError(f"there are {len(texts)} options, and the limit is 26 (A to Z). {_NO_CHOICES}")
    if None in texts:
        raise CellError(f"option {ascii_uppercase[texts.index(None)]} is empty, but a later one is not. Fill it in.")
    return tuple(filter(None, texts)), tuple(as_text(label, "a label") or "" for label in labels[: len(texts)])


def _only(wanted: str, among: Texts) -> int | None:
    return among.index(wanted) if among.count(wanted) == 1 else None


def _label(gold: str, options: Texts, labels: Texts) -> int | None:
    match = re.fullmatch(r"\(?(\w+)[.):]?", gold)
    return _only(match[1] if match else gold, labels or tuple(ascii_uppercase[: len(options)]))


def _letter(gold: str, options: Texts, labels: Texts) -> int | None:
    """A letter in either case, alone or before its option's text."""
    match = re.fullmatch(r"\(?([A-Za-z])(?:[.):]\s*(.*))?", gold, re.DOTALL)
    if not match:
        return None
    lettered = tuple(label.upper() for label in labels if label.isalpha())
    index = _label(match[1].upper(), options, lettered if len(lettered) == len(options) else ())
    return index if index is not None and (match[2] or options[index]) == options[index] else None


def _text(gold: str, options: Texts, labels: Texts) -> int | None:
    return _only(gold, options) if gold in options else _only(gold.casefold(), tuple(map(str.casefold, options)))


def _index(first: int) -> Reading:
    def reading(gold: str, options: Texts, labels: Texts) -> int | None:
        match = re.fullmatch(r"([0-9]{1,2})(\.0)?", gold)
        return int(match[1]) - first if match and 0 <= int(match[1]) - first < len(options) else None

    return reading


def _letter_or_text(gold: str, options: Texts, labels: Texts) -> int | None:
    found = {_letter(gold, options, labels), _text(gold, options, labels)} - {None}
    return found.pop() if len(found) == 1 else _label(gold, options, labels)


_LABEL, _FROM_0 = "a label", "an index from 0"
_READINGS: dict[str, Reading] = {
    _LABEL: _label,
    "a letter": _letter,
    "an option's text": _text,
    _FROM_0: _index(0),
    "an index from 1": _index(1),
    "a letter or text": _letter_or_text,
}


def letter_golds(questions: list[Question], labels: list[Texts], *, indexed: bool) -> list[Question]:
    """Turn multiple-choice golds into letters, by the one reading that fits the whole file.

    `indexed` says that the column's name calls it an index, which by custom counts from 0.
    """
    rows = [(q, q.gold, own) for q, own in zip(questions, labels, strict=True) if q.choices and q.gold is not None]
    if not rows:
        return questions
    results = {way: [read(gold, q.choices, own) for q, gold, own in rows] for way, read in _READINGS.items()}
    fits = [way for way, indexes in results.items() if None not in indexes]
    if not fits:
        nearest = min(results.values(), key=lambda indexes: indexes.count(None))
        question = rows[nearest.index(None)][0]
        raise InputError(
            f"{question.source}: the answer {quote(question.gold)} does not pick one of the {len(question.choices)} "
            f"options. Give its letter, A to {ascii_uppercase[len(question.choices) - 1]}. {_NO_CHOICES}"
        )
    if indexed and _FROM_0 in fits:
        fits = [_FROM_0]
    elif _LABEL in fits:
        fits = [_LABEL]
    for other in fits[1:]:
        for (question, gold, _), one, two in zip(rows, results[fits[0]], results[other], strict=True):
            if one != two:
                raise InputError(
                    f"{question.source}: the answer {quote(gold)} is ambiguous: it could be {fits[0]} or {other}. "
                    "Write the answers as capital letters, or name the column answer_index if they count from 0."
                )
    return [_lettered(q, own, _READINGS[fits[0]]) for q, own in zip(questions, labels, strict=True)]


def _lettered(question: Question, labels: Texts, reading: Reading) -> Question:
    """Recorded answers that are written like the gold change with it, so that the two still match."""
    if not question.choices:
        return question
    letters = set(ascii_uppercase[: len(question.choices)])

    def letter(answer: str | None) -> str | None:
        index = None if answer is None else reading(answer, question.choices, labels)
        return answer if index is None else ascii_uppercase[index]

    recording = question.recording
    if recording is not None and recording.answers is not None:
        new = {old: old if old in letters and old not in labels else letter(old) for old in set(recording.answers)}
        recording = replace(recording, answers=[new[old] for old in recording.answers])
    return replace(question, gold=letter(question.gold), recording=recording)
