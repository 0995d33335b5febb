"""Read the right answer from a gold cell, without the working that leads to it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from thinkroom.questions.cells import as_text, as_text_or_json, cell_value
from thinkroom.questions.literals import python_list, python_value
from thinkroom.questions.table import CellError, quote

_FINAL_ANSWER_MARK = "####"
"""Data sets in the style of GSM8K put this between the working and the answer."""
_KEYS_OF_SPANS = {"text", "answer_start"}
"""Data sets in the style of SQuAD list their accepted answers in an object with these keys."""
_KEYS_OF_ALIASES = {"value", "aliases", "normalized_value"}
"""Those in the style of TriviaQA use these."""
_BRACE_OR_ESCAPE = re.compile(r"\\.|[{}]")
r"""Matches a brace, or a backslash with the next character so that an escaped brace such as `\{` is passed over."""


class Gold(NamedTuple):
    """A question's right answers, as `Question` holds them."""

    text: str | None = None
    accepted: tuple[str, ...] = ()


def read_gold(cell: object, column: str, *, is_solution: bool = False, lists_are_text: bool = False) -> Gold:
    r"""Return the gold in a cell of `column`. An object, or a list that holds any, is one answer in JSON.

    `is_solution` says that the column holds worked solutions, which give their answer in `\boxed{...}`.
    """
    value = cell_value(cell)
    if lists_are_text and isinstance(value, str) and value.startswith(("{'", "[{'")):
        value = python_value(value) or value
    if isinstance(value, Mapping) and set(value) == _KEYS_OF_SPANS:
        value = cell_value(value["text"])
    if (
        isinstance(value, Mapping)
        and _KEYS_OF_ALIASES.issubset(value)
        and isinstance(cell_value(value["aliases"]), list)
    ):
        value = [value["value"], *value["aliases"]]
    if isinstance(value, list) and not any(isinstance(cell_value(entry), list | Mapping) for entry in value):
        answers = (_final_answer(entry, column, is_solution) for entry in value)
        accepted = tuple(answer for answer in answers if answer is not None)
        return Gold(accepted[0], accepted) if accepted else Gold()
    if isinstance(value, list | Mapping):
        return Gold(as_text_or_json(value, column))
    text = _final_answer(value, column, is_solution)
    return Gold(text, _listed_texts(text) if text and lists_are_text else ())


def _listed_texts(text: str) -> tuple[str, ...]:
    """Return the entries of a list of strings, or none for any other text. `[1, 2]` may be an interval."""
    if not text.startswith(('["', "['")):
        return ()
    try:
        entries = msgspec.json.decode(text, type=list[str])
    except ValueError:
        entries = python_list(text) or []
    return tuple(entry.strip() for entry in entries if entry.strip())


def _final_answer(value: object, column: str, is_solution: bool) -> str | None:
    text = as_text(value, f"the answer in {quote(column)}")
    if text is None:
        return None
    if _FINAL_ANSWER_MARK in text:
        final_answer = text.rpartition(_FINAL_ANSWER_MARK)[2].strip()
        if not final_answer:
            raise CellError(f"no answer follows '####' in {quote(column)}. Add it, or leave the cell empty.")
        if "\n" not in final_answer:  # With more lines after it, the mark may be a heading in Markdown.
            return final_answer
    if is_solution:
        return _last_boxed(text) or text
    return text


def _last_boxed(text: str) -> str | None:
    r"""Return what the last `\boxed{...}` holds, or None if there is none or it is not closed."""
    _, opening, rest = text.rpartition("\\boxed{")
    if not opening:
        return None
    depth = 1
    for match in _BRACE_OR_ESCAPE.finditer(rest):
        if match[0] == "{":
            depth += 1
        elif match[0] == "}":
            depth -= 1
        if depth == 0:
            return rest[: match.start()].strip()
    return None
