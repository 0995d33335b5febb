"""Decide which of a file's columns holds what.

A role is our name for what a column holds, such as `question` or `answer`. It is the NAME of `--column NAME=COLUMN`.
"Columns" in `docs/files.md` lists the roles, and the usual names of the columns that have them.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from string import ascii_lowercase
from typing import Protocol

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions.chats import SAMPLING_FIELDS, SHAPING_FIELDS
from thinkroom.questions.ids import ID_NAME
from thinkroom.questions.table import CellError, quote, quote_names

RoleNames = dict[str, list[str]]
"""This maps each role to the normalized names that stand for it in one file, best first."""
RoleColumns = dict[str, list[str]]
"""This maps each role to every column that could have it, as the file spells them, best first."""

_USUAL_NAMES = {
    "question": (
        "question problem question_text problem_statement question_stem stem question.stem",
        "prompt query",
        "input instruction",
        "inputs",
        "questions q",
        "messages",
        "text ticket message",
    ),
    "answer": (
        "gold gold_answer ground_truth correct_answer expected_answer reference_answer answer final_answer answer_key",
        "answer_number answer_index answer_idx",
        "target targets expected expected_output ideal reference correct_option gold_label final_decision",
        "label",
        "solution",
    ),
    "id": ("id", "question_id unique_id problem_id task_id qid uid"),
    "passage": (
        "passage context contexts paragraph article story narrative document premise sentence background body",
    ),
    "choices": ("choices options answer_choices multiple_choice_targets question.choices",),
    "answers": ("answers",),
    "texts": ("texts",),
    "tokens": ("tokens output_tokens completion_tokens",),
    "input_tokens": ("input_tokens prompt_tokens",),
    "finish_reasons": ("finish_reasons finish_reason stop_reason",),
    "seconds": ("seconds latency_seconds duration_seconds",),
    "response": (
        "response model_response model_output completion",
        "generation generated_text reply output",
    ),
    "prediction": ("prediction predicted_answer model_answer extracted_answer parsed_answer predicted pred",),
    "sample": ("sample_index sample_idx sample_number sample epoch repeat trial attempt",),
    "model": ("model model_name model_id",),
}
"""Each role has groups of names, best first. A later group counts only in a file with no name from an earlier one."""

SAMPLE_LIST_ROLES = ("answers", "texts")
"""A column with one of these roles holds a list of all of a question's samples."""
SINGLE_SAMPLE_ROLES = ("response", "prediction")
"""A column with one of these roles holds one sample."""
MEASURE_ROLES = ("right", "scores", "usd")
"""A column with one of these roles holds the grades, scores or costs of recorded samples. Each has no other usual
name: `score`, `correct` or `reward` is a grade in most logs, and choosing among samples by it would leak the gold."""
_MAIN_ROLES = ("question", *SAMPLE_LIST_ROLES, *SINGLE_SAMPLE_ROLES)
"""A table needs a column with at least one of these roles."""
REVEALING_ROLES = ("answer", *SAMPLE_LIST_ROLES, *SINGLE_SAMPLE_ROLES)
"""A column that could have one of these roles may give the answer away, so no template gets it."""
_FREE_FOR_TEMPLATES = ("id", "model", "passage", "seconds")

_IGNORED_IN_NAMES = re.compile(r"[\s_\-\ufeff\u200b]+")
"""Matches white space, underscores, hyphens and two invisible marks, such as the space in `Gold Answer`."""


_TRANSLATED_NAMES = re.compile(r"target_scores|__expected\d*|assert|vars|correct")
"""Matches the columns that a later step turns into others."""
_RANGE = re.compile(r"(\d{1,2})-(\d{1,2})")


def columns_behind(name: str) -> list[str]:
    """Return the columns that a name stands for if no column has it: the first of `a.b`, or all of `a,b` or `2-5`."""
    if found := _RANGE.fullmatch(name):
        return [str(position) for position in range(int(found[1]), int(found[2]) + 1)] or [name]
    return [part.strip() for part in name.split(",")] if "," in name else [name.partition(".")[0]]


def _option_column_series() -> list[list[str]]:
    """Return the ways to name one column for each option: `optiona, optionb, ...`, `choice1, choice2, ...` and more."""
    letters = list(ascii_lowercase)
    from_0 = [str(number) for number in range(len(letters) + 1)]
    from_1 = from_0[1:]
    labels_by_prefix = {
        "option": (letters, from_0, from_1),
        "choice": (letters, from_0, from_1),
        "answer": (letters,),
        "": (letters,),
    }
    series = []
    for prefix, label_lists in labels_by_prefix.items():
        for labels in label_lists:
            series.append([prefix + label for label in labels])
    return series


_OPTION_COLUMN_SERIES = _option_column_series()


def normalize_name(name: str) -> str:
    """Return a column's name without its case, spaces, hyphens and underscores."""
    return _IGNORED_IN_NAMES.sub("", name).casefold()


class RowLayout(Struct, frozen=True):
    """The roles of one row's columns. Rows of JSON may differ in their keys, so a table can have several layouts."""

    columns: dict[str, str]
    """This maps each role to its column, as the row spells it."""
    option_columns: list[str]
    """These columns hold one option each, where no single column holds them all."""
    other_columns: list[str]
    """A template may use these."""


class ColumnMatcher(Protocol):
    """What a format needs to know to find a table's header among titles, or its rows within a document."""

    positions: list[int]
    """The columns that the user named by number, if every one was, as for a table with no header."""

    def is_main(self, column: str) -> bool:
        """Return whether a table with this column could be the one that is wanted."""

    def is_known(self, column: str) -> bool:
        """Return whether this column has a meaning of its own."""

    def wanted_columns(self, columns: list[str]) -> list[str]:
        """Return those of a table's columns that have any use, for a format in which others need not be read."""

    def missing_columns_error(self, name: str, columns: list[str]) -> InputError:
        """Return the error for the table `name`, whose columns do not include the ones that are needed."""


class QuestionColumns:
    """The column names to look for in a file of questions: those that the user gave, and usual ones for the rest.

    `given` maps roles to the user's columns. An empty name says that no column has that role. `wanted` names other
    columns that have a use, and None stands for all. A column `in_templates` is never taken for a passage.
    """

    def __init__(
        self, given: Mapping[str, str] | None, wanted: Collection[str] | None = (), in_templates: Collection[str] = ()
    ) -> None:
        self._in_templates = set(map(normalize_name, in_templates))
        self._wanted = (
            None if wanted is None else set(map(normalize_name, [*wanted, *SHAPING_FIELDS, *SAMPLING_FIELDS]))
        )
        self.given = dict(given or {})
        for role, column in self.given.items():
            if role not in (*_USUAL_NAMES, *MEASURE_ROLES) or not isinstance(column, str):
                roles = ", ".join([*_USUAL_NAMES, *MEASURE_ROLES])
                raise InputError(f"--column {role}={column}: write NAME=COLUMN, with NAME one of {roles}.")
        self._given_names = {normalize_name(column) for column in self.given.values()}
        self._groups = {role: self._name_groups(role) for role in _USUAL_NAMES}
        behind = [column for name in self.given.values() if name for column in columns_behind(name)]
        self._behind_given = set(behind)
        are_positions = all(re.fullmatch("[0-9]{1,4}", column) for column in behind)
        self.positions = [int(column) for column in behind] if are_positions else []
        self._main_names: set[str] = set()
        self._known_names: set[str] = set().union(*_OPTION_COLUMN_SERIES)
        for role, groups in self._groups.items():
            self._known_names.update(*groups)
            if role in _MAIN_ROLES:
                self._main_names.update(*groups)

    def _name_groups(self, role: str) -> list[list[str]]:
        """Return the groups of normalized names for a role. A column that the user named has no other role."""
        if role in self.given:
            column = self.given[role]
            return [[normalize_name(column)]] if column else []
        taken = self._given_names | self._in_templates if role == "passage" else self._given_names
        groups = []
        for group in _USUAL_NAMES[role]:
            names = map(normalize_name, group.split())
            groups.append([name for name in names if name not in taken])
        return groups

    def is_main(self, column: str) -> bool:
        """Return whether this column would hold questions or samples."""
        holders = [columns_behind(self.given[role])[0] for role in _MAIN_ROLES if self.given.get(role)]
        return normalize_name(column) in self._main_names or column in holders

    def is_known(self, column: str) -> bool:
        """Return whether this column would have a role, or hold an option."""
        return normalize_name(column) in self._known_names

    def wanted_columns(self, columns: list[str]) -> list[str]:
        """Return those of a table's columns that have any use. Measures have one only beside samples."""
        has_samples = any(self.candidates(role, columns) for role in (*SAMPLE_LIST_ROLES, *SINGLE_SAMPLE_ROLES))
        has_spare_answer = len(self.candidates("answer", columns)) > 1
        measures = set()
        if has_samples or has_spare_answer:
            measures = {normalize_name(self.given.get(role, role)) for role in MEASURE_ROLES}
        return [column for column in columns if self._is_wanted(column) or normalize_name(column) in measures]

    def _is_wanted(self, column: str) -> bool:
        """Return whether this column would have a role, or be a part of a request, an id or a template's value."""
        if self._wanted is None or normalize_name(column) in self._wanted:
            return True
        if column in self._behind_given or _TRANSLATED_NAMES.fullmatch(column):
            return True
        return self.is_known(column) or ID_NAME.fullmatch(column) is not None

    def missing_columns_error(self, name: str, columns: list[str]) -> InputError:
        """Return the error for a table that has neither questions nor samples."""
        return InputError(
            f"{name} has no column of questions or of recorded samples; it has {quote_names(columns)}. "
            "Name the column with --column question=NAME. If there is no header row, give positions, counted from 1: "
            "--column question=1 --column answer=2, and --column choices=2-5 for options."
        )

    def candidates(self, role: str, columns: Iterable[str]) -> list[str]:
        """Return every one of `columns` that could have this role, from all of its groups, best first."""
        spelling = {normalize_name(column): column for column in columns}
        candidates = []
        for group in self._groups[role]:
            candidates += [spelling[name] for name in group if name in spelling]
        return candidates

    def assign_roles(self, name: str, columns: list[str]) -> RoleNames:
        """Return the names that stand for each role in the table `name`, whose rows have these columns among them."""
        present = set(map(normalize_name, columns))
        role_names: RoleNames = {}
        for role in self._groups:
            names = self._best_names(role, present)
            if names:
                role_names[role] = names
            elif self.given.get(role):
                raise self._no_such_column_error(role, name, columns)
        if not any(role in role_names for role in _MAIN_ROLES):
            raise self.missing_columns_error(name, columns)
        if "question" not in role_names:
            role_names.pop("passage", None)
        has_answers_alone = {"answers", "prediction"} & role_names.keys() and not {
            "texts",
            "response",
        } & role_names.keys()
        has_spare_answer = "answer" in role_names.get("answer", [])[1:]
        is_text = role_names.get("question") in (["text"], ["message"]) and "question" not in self.given
        if is_text and (has_answers_alone or has_spare_answer):
            del role_names["question"]  # Beside a model's answer, it may as well be that model's reply.
        if role_names.get("question") == ["input", "instruction"]:
            raise InputError(
                f"{name} has both 'instruction' and 'input'. Join them in a 'question' column, "
                "or pick one, as with --column question=input."
            )
        # Beside `q`, the column `a` is the answer. With a `b` as well, it is the first option.
        is_q_and_a = role_names.get("question") == ["q"] and "a" in present and "b" not in present
        if is_q_and_a and "answer" not in self.given:
            role_names.setdefault("answer", ["a"])
        return role_names

    def measure_columns(self, role: str, name: str, columns: list[str]) -> list[str]:
        """Return the spellings of the column that could have one of `MEASURE_ROLES` in the table `name`."""
        if role in self.given:
            return self._named_measure_columns(role, name, columns)
        other_uses = self._given_names | self._in_templates | set(map(normalize_name, self._behind_given))
        if role in other_uses:
            return []
        if role == "right" and "left" in map(normalize_name, columns):
            return []
        return [column for column in columns if normalize_name(column) == role]

    def _named_measure_columns(self, role: str, name: str, columns: list[str]) -> list[str]:
        given = self.given[role]
        if not given:
            return []
        if given in columns:
            return [given]
        spellings = [column for column in columns if normalize_name(column) == normalize_name(given)]
        if not spellings:
            raise self._no_such_column_error(role, name, columns)
        return spellings

    def _no_such_column_error(self, role: str, name: str, columns: list[str]) -> InputError:
        return InputError(
            f"{name} has no column {quote(self.given[role])}, which --column {role}={self.given[role]} names. "
            f"It has {quote_names(columns)}."
        )

    def _best_names(self, role: str, present: set[str]) -> list[str]:
        """Return the names that are present from the role's first group that has any."""
        for group in self._groups[role]:
            names = [name for name in group if name in present]
            if names:
                return names
        return []

    def row_layout(self, role_names: RoleNames, columns: Collection[str]) -> RowLayout:
        """Return which of one row's columns has each role. Two that differ only in spelling raise `CellError`."""
        spellings: dict[str, list[str]] = {}
        for column in columns:
            spellings.setdefault(normalize_name(column), []).append(column)
        role_columns = {}
        for role, names in role_names.items():
            for name in names:
                if name in spellings:
                    role_columns[role] = self._one_spelling(role, spellings[name])
                    break
        has_choices = "choices" in role_columns or "choices" in self.given
        options = [] if has_choices else self._option_columns(spellings)
        taken = {column for role, column in role_columns.items() if role not in _FREE_FOR_TEMPLATES}.union(options)
        for role in REVEALING_ROLES:
            taken.update(self.candidates(role, columns))
        return RowLayout(role_columns, options, [column for column in columns if column and column not in taken])

    def _one_spelling(self, role: str, columns: list[str]) -> str:
        """Return the one that is meant among columns with the same normalized name, such as `Answer` and `answer`."""
        if self.given.get(role) in columns:
            return self.given[role]
        if len(columns) > 1:
            raise CellError(
                f"both {quote(columns[0])} and {quote(columns[1])} could be the {role} column. "
                f"Pick one, as with --column {role}={columns[0]}."
            )
        return columns[0]

    def _option_columns(self, spellings: dict[str, list[str]]) -> list[str]:
        """Return the row's columns that form the start of a series such as `A, B, C`, if there are two or more."""
        for series in _OPTION_COLUMN_SERIES:
            columns = []
            for name in series:
                if name not in spellings or name in self._given_names:
                    break
                columns.append(spellings[name][0])
            if len(columns) > 1:
                return columns
        return []
