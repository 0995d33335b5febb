"""Read the right answer from a gold cell, without the working that leads to it."""

import re

from thinkroom.questions.cells import as_text, cell_value
from thinkroom.questions.table import CellError, quote

_FINAL_ANSWER_MARK = "####"
"""Data sets in the style of GSM8K put this between the working and the answer."""
_BRACE_OR_ESCAPE = re.compile(r"\\.|[{}]")
r"""Matches a brace, or a backslash with the next character so that an escaped brace such as `\{` is passed over."""


def read_gold(cell: object, column: str, *, is_solution: bool) -> str | None:
    r"""Return the gold answer in a cell of `column`, or None if it is empty.

    `is_solution` says that the column holds worked solutions, which give their answer in `\boxed{...}`.
    """
    text = as_text(_single_answer(cell, column), f"the answer in {quote(column)}")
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


def _single_answer(cell: object, column: str) -> object:
    """Return the cell's value, or the only entry of a list of accepted answers."""
    value = cell_value(cell)
    if not isinstance(value, list):
        return value
    if len(value) > 1:
        raise CellError(
            f"{quote(column)} lists {len(value)} accepted answers, but a question has one gold answer. Keep one."
        )
    return value[0] if value else None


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
