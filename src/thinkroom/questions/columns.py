"""Which of a file's columns holds what."""

import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from string import ascii_lowercase
from typing import Protocol

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions.table import CellError, quote

# Our name -> groups of usual names, best first. A later group counts only in a file with none from an earlier one.
_USUAL = {
    "question": (
        "question problem question_text problem_statement",
        "prompt query",
        "input instruction",
        "questions q",
    ),
    "answer": (
        "gold gold_answer ground_truth correct_answer expected_answer reference_answer answer final_answer answer_key",
        "answer_index answer_idx",
        "target expected expected_output ideal reference correct_option gold_label",
        "label",
        "solution",
    ),
    "id": ("id", "question_id unique_id problem_id task_id qid uid"),
    "choices": ("choices options answer_choices",),
    "answers": ("answers",),
    "texts": ("texts",),
    "tokens": ("tokens output_tokens completion_tokens",),
    "input_tokens": ("input_tokens prompt_tokens",),
    "finish_reasons": ("finish_reasons finish_reason stop_reason",),
    "response": (
        "response model_response model_output completion",
        "generation generated_text reply output",
    ),
    "prediction": ("prediction predicted_answer model_answer extracted_answer parsed_answer predicted pred",),
    "sample": ("sample_index sample_idx sample_number sample epoch repeat trial attempt",),
    "model": ("model model_name model_id",),
}
_MAIN = ("question", "answers", "texts", "response", "prediction")
_OPTION_SERIES = [
    [prefix + label for label in labels]
    for prefix in ("option", "choice", "answer", "")
    for labels in (ascii_lowercase, [str(n) for n in range(27)], [str(n) for n in range(1, 27)])
    if prefix in ("option", "choice") or labels == ascii_lowercase
]
_OPTIONS = {name for series in _OPTION_SERIES for name in series}


def fold(name: str) -> str:
    """A column's name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name).casefold()


class Layout(Struct, frozen=True):
    """The columns of one row."""

    columns: dict[str, str]
    """Our name -> the row's."""
    options: list[str]
    """Columns that hold one option each."""


class Header(Protocol):
    """What a format needs to know to find a table's header among titles, or its rows within a document."""

    def is_main(self, column: str) -> bool: ...

    def is_known(self, column: str) -> bool: ...

    def missing(self, name: str, columns: list[str]) -> InputError: ...


class Names:
    """The names to look for: the user's, and the usual ones for the rest."""

    def __init__(self, given: Mapping[str, str] | None) -> None:
        self.given = dict(given or {})
        for ours, theirs in self.given.items():
            if ours not in _USUAL or not isinstance(theirs, str):
                raise InputError(f"--column {ours}={theirs}: write NAME=COLUMN, with NAME one of {', '.join(_USUAL)}.")
        self._taken = {fold(theirs) for theirs in self.given.values()}
        self._groups = {ours: self._candidates(ours) for ours in _USUAL}
        self._main = {name for ours in _MAIN for group in self._groups[ours] for name in group}
        self._known = {name for groups in self._groups.values() for group in groups for name in group} | _OPTIONS

    def _candidates(self, ours: str) -> list[list[str]]:
        if ours in self.given:
            return [[fold(self.given[ours])]] if self.given[ours] else []
        return [[name for name in map(fold, group.split()) if name not in self._taken] for group in _USUAL[ours]]

    def is_main(self, column: str) -> bool:
        """Whether this column would hold questions or samples."""
        return fold(column) in self._main

    def is_known(self, column: str) -> bool:
        return fold(column) in self._known

    def all_for(self, ours: str, columns: Iterable[str]) -> list[str]:
        """Every column that could stand for our name, best first."""
        spelled = {fold(column): column for column in columns}
        return [spelled[name] for group in self._groups[ours] for name in group if name in spelled]

    def missing(self, name: str, columns: list[str]) -> InputError:
        return InputError(
            f"{name} has no column of questions or of recorded samples; it has {listed(columns)}. "
            "Name the column with --column question=NAME, or add a header row such as question,answer."
        )

    def select(self, name: str, columns: list[str]) -> dict[str, list[str]]:
        """For a file with these columns: our name -> the folded names that stand for it, best first."""
        present = set(map(fold, columns))
        chosen: dict[str, list[str]] = {}
        for ours, groups in self._groups.items():
            if group := next((group for group in groups if present.intersection(group)), None):
                chosen[ours] = [column for column in group if column in present]
            elif self.given.get(ours):
                raise InputError(
                    f"{name} has no column {quote(self.given[ours])}, which --column {ours}={self.given[ours]} names. "
                    f"It has {listed(columns)}."
                )
        if not any(ours in chosen for ours in _MAIN):
            raise self.missing(name, columns)
        if chosen.get("question") == ["input", "instruction"]:
            raise InputError(
                f"{name} has both 'instruction' and 'input'. Join them in a 'question' column, "
                "or pick one, as with --column question=input."
            )
        if chosen.get("question") == ["q"] and "a" in present and "b" not in present and "answer" not in self.given:
            chosen.setdefault("answer", ["a"])
        return chosen

    def layout(self, chosen: dict[str, list[str]], columns: Iterable[str]) -> Layout:
        """Find the chosen names among one row's columns."""
        spelled: dict[str, list[str]] = {}
        for column in columns:
            spelled.setdefault(fold(column), []).append(column)
        found = {}
        for ours, names in chosen.items():
            if matches := next((spelled[name] for name in names if name in spelled), None):
                exact = self.given.get(ours)
                if len(matches) > 1 and exact not in matches:
                    raise CellError(
                        f"both {quote(matches[0])} and {quote(matches[1])} could be the {ours} column. "
                        f"Pick one, as with --column {ours}={matches[0]}."
                    )
                found[ours] = exact if exact in matches else matches[0]
        if "choices" not in found and "choices" not in self.given:
            for series in _OPTION_SERIES:
                run = list(takewhile(lambda name: name in spelled and name not in self._taken, series))
                if len(run) > 1:
                    return Layout(found, [spelled[name][0] for name in run])
        return Layout(found, [])


def listed(columns: list[str]) -> str:
    return ", ".join(map(quote, columns[:15])) + (", ..." if len(columns) > 15 else "") or "no columns"
