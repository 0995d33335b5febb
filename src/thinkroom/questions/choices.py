"""Read the options of a multiple-choice question."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any

from msgspec import Struct

from thinkroom.questions.cells import as_text, cell_value, parse_json_cell
from thinkroom.questions.table import CellError, quote

NOT_MULTIPLE_CHOICE_HINT = "If the questions are not multiple choice, pass --column choices= (with no name)."

_OWN_LETTER = re.compile(
    r"(?:[(\[（]\s?([A-Z])\s?[)\]）][.:]?|([A-Z])(?: ?\)|[:：、．]|\.(?![A-Z]\.)| -(?= )))\s*(?=\S)", re.I
)
"""Matches the letter that an option's text opens with: `(A)`, `b ) `, `C. `, but not the `A.` of `A.D.`."""


class Choices(Struct, frozen=True):
    """The options of one question, in order. An open question has none."""

    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """These are the file's own labels for the options, such as "A" or "1". Many files give none."""


NO_CHOICES = Choices()


def read_choices(cell: object, column: str) -> Choices:
    """Return the options in a cell of `column`, or raise `CellError` if it holds something else."""
    value = parse_json_cell(cell, column)
    if value is None:
        return NO_CHOICES
    options, labels = _options_and_labels(value)
    if not isinstance(options, list) or not isinstance(labels, list):
        raise CellError(
            f'{quote(column)} must be a list such as ["yes", "no"], but is {quote(options)}. {NOT_MULTIPLE_CHOICE_HINT}'
        )
    if labels and len(labels) != len(options):
        raise CellError(f"{quote(column)} has {len(labels)} labels for {len(options)} options. Give each option one.")
    texts = _without_letters(_option_texts(options))
    label_texts = [as_text(label, "a label") or "" for label in labels[: len(texts)]]
    return Choices(texts, tuple(label_texts))


def _options_and_labels(value: object) -> tuple[object, object]:
    """Separate the options from their labels. Both are lists if the cell is well formed."""
    # {"label": ["A", "B"], "text": ["yes", "no"]}
    if isinstance(value, Mapping) and "text" in value:
        return cell_value(value["text"]), cell_value(value.get("label", []))
    # {"A": "yes", "B": "no"}
    if isinstance(value, Mapping):
        labels = _ordered_labels(value)
        return [value[label] for label in labels], labels
    # [{"label": "A", "text": "yes"}, {"label": "B", "text": "no"}]
    if isinstance(value, list) and all(isinstance(option, Mapping) and "text" in option for option in value):
        labels = [option["label"] for option in value if "label" in option]
        return [option["text"] for option in value], labels
    # ["yes", "no"]
    return value, []


def _ordered_labels(options: Mapping[Any, object]) -> list[Any]:
    """Return the keys, sorted if they are single letters or digits, and otherwise in the file's order."""
    if all(len(str(label)) == 1 for label in options):
        return sorted(options, key=str)
    return list(options)


def _without_letters(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Return the options without their own letters if they all have them in order, since the prompt letters them."""
    while len(texts) > 1:
        matches = [match for text in texts if (match := _OWN_LETTER.match(text))]
        if "".join(match[1] or match[2] for match in matches).upper() != ascii_uppercase[: len(texts)]:
            break
        texts = tuple(match.string[match.end() :] for match in matches)
    return texts


def _option_texts(options: list[object]) -> tuple[str, ...]:
    """Return each option as text. Empty ones at the end are dropped, since questions differ in how many they have."""
    texts = [as_text(option, "an option") for option in options]
    while texts and texts[-1] is None:
        texts.pop()
    if len(texts) > len(ascii_uppercase):
        raise CellError(f"there are {len(texts)} options, and the limit is 26 (A to Z). {NOT_MULTIPLE_CHOICE_HINT}")
    if None in texts:
        letter = ascii_uppercase[texts.index(None)]
        raise CellError(f"option {letter} is empty, but a later one is not. Fill it in.")
    return tuple([text for text in texts if text])
