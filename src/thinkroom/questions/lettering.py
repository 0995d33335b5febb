"""Turn the gold answers of multiple-choice questions into letters.

A gold of `2` could be a label, an option's text, or an index from 0 or from 1. One row cannot settle that, so each of
these readings is tried on the whole file. "Gold answers" in `docs/files.md` gives the rules.
"""

import re
from collections.abc import Callable
from string import ascii_uppercase

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.choices import NOT_MULTIPLE_CHOICE_HINT, Choices
from thinkroom.questions.table import quote

_Reading = Callable[[str, Choices], int | None]
"""A reading returns the index of the option that an answer picks, or None if the answer cannot be read that way."""

_LABEL = re.compile(r"\(?(\w+)[.):]?")
"""Matches a label, with or without punctuation: `B`, `(B)` or `2.`."""
_LETTER_AND_TEXT = re.compile(r"[(\[（]?([A-Za-z])(?:(?:[.):\]）：、．]| \)| - )\s*(.*))?", re.DOTALL)
"""Matches a letter and any text after it: `b`, `(b)` or `B. dog`."""
_SEVERAL_LETTERS = re.compile(r"[A-Z](?:(?:,? and |\s*[,;|&/]?\s*)[A-Z])+")
"""Matches the letters of several options: `A, C`, `A and C` or `AC`."""
_INDEX = re.compile(r"([0-9]{1,2})(\.0)?")
"""Matches an index, even one that was saved as a float: `2` or `2.0`."""


def _unique_index(wanted: str, among: tuple[str, ...]) -> int | None:
    """Return the index of `wanted` if it occurs exactly once."""
    return among.index(wanted) if among.count(wanted) == 1 else None


def _default_labels(choices: Choices) -> tuple[str, ...]:
    return tuple(ascii_uppercase[: len(choices.texts)])


def _read_as_label(answer: str, choices: Choices) -> int | None:
    """Read one of the file's own labels, or a capital letter if it has none."""
    match = _LABEL.fullmatch(answer)
    label = match[1] if match else answer
    return _unique_index(label, choices.labels or _default_labels(choices))


def _read_as_letter(answer: str, choices: Choices) -> int | None:
    """Read a letter in either case, alone or before its option's text."""
    match = _LETTER_AND_TEXT.fullmatch(answer)
    if not match:
        return None
    letter, text = match.groups()
    letters = tuple(label.upper() for label in choices.labels if label.isalpha())
    if len(letters) != len(choices.texts):
        letters = _default_labels(choices)
    index = _unique_index(letter.upper(), letters)
    if index is None:
        return None
    if text and text != choices.texts[index]:
        return None
    return index


def _read_as_text(answer: str, choices: Choices) -> int | None:
    """Read an option's text. Case is ignored only if no option matches exactly."""
    if answer in choices.texts:
        return _unique_index(answer, choices.texts)
    return _unique_index(answer.casefold(), tuple(map(str.casefold, choices.texts)))


def _read_as_index(answer: str, choices: Choices, first: int) -> int | None:
    match = _INDEX.fullmatch(answer)
    if not match:
        return None
    index = int(match[1]) - first
    return index if 0 <= index < len(choices.texts) else None


def _read_as_index_from_0(answer: str, choices: Choices) -> int | None:
    return _read_as_index(answer, choices, 0)


def _read_as_index_from_1(answer: str, choices: Choices) -> int | None:
    return _read_as_index(answer, choices, 1)


def _read_as_letter_or_text(answer: str, choices: Choices) -> int | None:
    """Read a file that mixes letters and texts. Where neither fits, or the two disagree, read a label."""
    indexes = {_read_as_letter(answer, choices), _read_as_text(answer, choices)} - {None}
    if len(indexes) == 1:
        return indexes.pop()
    return _read_as_label(answer, choices)


_READINGS: dict[_Reading, str] = {
    _read_as_label: "a label",
    _read_as_letter: "a letter",
    _read_as_text: "an option's text",
    _read_as_index_from_0: "an index from 0",
    _read_as_index_from_1: "an index from 1",
    _read_as_letter_or_text: "a letter or text",
}
"""These are the readings that are tried, each with its name in messages."""


def letter_golds(
    questions: list[Question], choices: list[Choices], *, gold_is_index: bool, one_is_enough: bool
) -> list[Question]:
    """Return the questions with their multiple-choice golds as letters, by the one reading that fits them all.

    `choices` has one entry for each question. `gold_is_index` says that the column's name calls it an index, which by
    custom counts from 0. `one_is_enough` says that any of several right options is right by itself.

    If no reading fits, or two that fit disagree, this raises `InputError`.
    """
    with_gold = []
    golds = []
    for question, own_choices in zip(questions, choices, strict=True):
        for gold in _right_options(question, own_choices):
            with_gold.append(question)
            golds.append((gold, own_choices))
    if not with_gold:
        return questions
    indexes = {}
    for reading in _READINGS:
        indexes[reading] = [reading(gold, own_choices) for gold, own_choices in golds]
    reading = _choose_reading(with_gold, indexes, gold_is_index)
    return [_lettered(question, own, reading, one_is_enough) for question, own in zip(questions, choices, strict=True)]


def _right_options(question: Question, choices: Choices) -> tuple[str, ...]:
    """Return each right option as the gold names it. `A, C` and `AC` are two, unless one option reads so."""
    gold = question.gold
    if not question.choices or gold is None:
        return ()
    if _read_as_text(gold, choices) is not None and len(question.accepted) < 2:
        return (gold,)
    if question.accepted:
        return question.accepted
    if _SEVERAL_LETTERS.fullmatch(gold) and gold not in choices.labels:
        return tuple(re.findall("[A-Z]", gold))
    return (gold,)


def _choose_reading(
    questions: list[Question], indexes: dict[_Reading, list[int | None]], gold_is_index: bool
) -> _Reading:
    """Return the reading to use, given the option that each reading picks for each question."""
    fitting = [reading for reading in indexes if None not in indexes[reading]]
    if not fitting:
        raise _no_reading_error(questions, indexes)
    if gold_is_index and _read_as_index_from_0 in fitting:
        return _read_as_index_from_0
    if _read_as_label in fitting:
        return _read_as_label
    first, *others = fitting
    for other in others:
        for question, first_index, other_index in zip(questions, indexes[first], indexes[other], strict=True):
            if first_index != other_index:
                raise InputError(
                    f"{question.source}: the answer {quote(question.gold)} is ambiguous: "
                    f"it could be {_READINGS[first]} or {_READINGS[other]}. "
                    "Write the answers as capital letters, or name the column answer_index if they count from 0."
                )
    return first


def _no_reading_error(questions: list[Question], indexes: dict[_Reading, list[int | None]]) -> InputError:
    """Return an error about the first question that fails under the reading that fits the most."""
    nearest = min(indexes.values(), key=lambda picked: picked.count(None))
    question = questions[nearest.index(None)]
    count = len(question.choices)
    return InputError(
        f"{question.source}: the answer {quote(question.gold)} does not pick one of the {count} options. "
        f"Give its letter, A to {ascii_uppercase[count - 1]}. {NOT_MULTIPLE_CHOICE_HINT}"
    )


def _lettered(question: Question, choices: Choices, reading: _Reading, one_is_enough: bool) -> Question:
    """Return the question with a letter for its gold, and for each recorded answer that is written like the gold."""
    if not question.choices:
        return question
    recording = question.recording
    if recording is not None and recording.answers is not None:
        recording = replace(recording, answers=_lettered_answers(recording.answers, choices, reading))
    letters = {_to_letter(option, choices, reading) or option for option in _right_options(question, choices)}
    if one_is_enough and len(letters) > 1:
        return replace(question, gold=min(letters), accepted=tuple(sorted(letters)), recording=recording)
    return replace(question, gold=", ".join(sorted(letters)) or None, accepted=(), recording=recording)


def _lettered_answers(answers: list[str | None], choices: Choices, reading: _Reading) -> list[str | None]:
    """Return recorded answers as letters. One that is a letter already stays, unless it is a label in the file."""
    unchanged = set(_default_labels(choices)).difference(choices.labels)
    letters = {}
    for answer in set(answers):
        letters[answer] = answer if answer in unchanged else _to_letter(answer, choices, reading)
    return [letters[answer] for answer in answers]


def _to_letter(answer: str | None, choices: Choices, reading: _Reading) -> str | None:
    """Return the letter of the option that the answer picks, or the answer itself if it picks none."""
    if answer is None:
        return None
    index = reading(answer, choices)
    return answer if index is None else ascii_uppercase[index]
