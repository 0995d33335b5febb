"""Tell a table with one row for each sample from a set of questions.

"One row for each sample" in `docs/files.md` gives the rules. `gather` later joins the rows of each question.
"""

from collections.abc import Mapping

from msgspec import Struct

from thinkroom.questions.cells import as_count, cell_value
from thinkroom.questions.columns import (
    MEASURE_ROLES,
    SAMPLE_LIST_ROLES,
    SINGLE_SAMPLE_ROLES,
    RoleColumns,
    RoleNames,
    normalize_name,
)
from thinkroom.questions.table import CellError, InputTable, first_cell, row_error

_MAX_ROWS_PER_REPEAT = 3
"""Rows are joined by their text if at least one in this many repeats an earlier question. With two samples of each
question, one in two does. A set of questions repeats only the odd one."""


class SampleRows(Struct, frozen=True):
    """How to read a table in which each row is one sample."""

    role_names: RoleNames
    """These replace the names that were assigned before the table was known to hold samples."""
    sample_numbers: list[int] | None
    """These give each row's number among its question's samples, if the table has such a column."""


def detect_sample_rows(
    table: InputTable, given: Mapping[str, str], role_names: RoleNames, candidates: RoleColumns
) -> SampleRows | None:
    """Return how to read the table if each of its rows is a sample, and otherwise None.

    `given` maps roles to the columns that the user named.
    """
    sample_roles = [role for role in SINGLE_SAMPLE_ROLES if role in candidates]
    has_spare_answer = _has_spare_answer_column(given, role_names)
    if not sample_roles and not has_spare_answer:
        return None
    if any(_is_filled(table, candidates.get(role, [])) for role in SAMPLE_LIST_ROLES):
        return None

    sample_numbers = _sample_numbers(table, candidates.get("sample", []), strict="sample" in given)
    role_names = dict(role_names)
    id_column = _repeating_column(table, candidates.get("id", []))
    if id_column:
        role_names["id"] = [normalize_name(id_column)]
    elif _question_texts_repeat(table, candidates.get("question", []), sample_numbers):
        if "id" not in given:
            role_names.pop("id", None)  # It numbers the rows, and not the questions.
    else:
        # Nothing repeats, so this is a set of questions unless each has exactly one sample.
        is_named_by_user = any(role in given for role in sample_roles)
        if is_named_by_user or _has_one_sample_each(table, sample_roles, candidates, sample_numbers):
            return SampleRows(role_names, sample_numbers)
        if sample_roles and _has_measures(table, given, role_names):
            return SampleRows(role_names, sample_numbers)
        return None

    if has_spare_answer:
        role_names["prediction"] = ["answer"]
        role_names["answer"] = [name for name in role_names["answer"] if name != "answer"]
    return SampleRows(role_names, sample_numbers)


def _has_spare_answer_column(given: Mapping[str, str], role_names: RoleNames) -> bool:
    """Return whether a column called `answer` could be the model's, because one such as `gold` holds the gold."""
    if "prediction" in role_names or "prediction" in given:
        return False
    outranked_names = role_names.get("answer", [])[1:]
    return "answer" in outranked_names


def _has_one_sample_each(
    table: InputTable, sample_roles: list[str], candidates: RoleColumns, sample_numbers: list[int] | None
) -> bool:
    """Return whether a table in which nothing repeats holds samples all the same.

    A column such as `output` may be a reference answer. It is a sample only beside a gold or a sample's number.
    """
    values = []
    for role in sample_roles:
        values += [value for value in _values(table, candidates[role]) if value is not None]
    if not values or any(isinstance(value, list) for value in values):
        return False
    return sample_numbers is not None or _is_filled(table, candidates.get("answer", []))


def _has_measures(table: InputTable, given: Mapping[str, str], role_names: RoleNames) -> bool:
    """Return whether the user named a measure of samples, or a table that has no questions has a `right` column."""
    if any(given.get(role) for role in MEASURE_ROLES):
        return True
    if "question" in role_names or "right" in given:
        return False
    return any(normalize_name(column) == "right" for _, row in table.rows for column in row)


def _repeating_column(table: InputTable, columns: list[str]) -> str | None:
    """Return the first of these columns in which some value occurs twice."""
    for column in columns:
        if _count_repeats(table, [column]):
            return column
    return None


def _question_texts_repeat(table: InputTable, columns: list[str], sample_numbers: list[int] | None) -> bool:
    """Return whether the questions repeat as often as they do in a table of samples."""
    if sample_numbers and len(set(sample_numbers)) == 1:
        return False  # Every row has the same number, so no question has a second sample.
    return _count_repeats(table, columns) * _MAX_ROWS_PER_REPEAT >= len(table.rows)


def _count_repeats(table: InputTable, columns: list[str]) -> int:
    """Return how many rows have the same value as an earlier row."""
    texts = [str(value).strip() for value in _values(table, columns) if value is not None]
    return len(texts) - len(set(texts))


def _values(table: InputTable, columns: list[str]) -> list[object]:
    """Return each row's value in the first of these columns that it has."""
    return [cell_value(first_cell(row, columns)) for _, row in table.rows]


def _is_filled(table: InputTable, columns: list[str]) -> bool:
    """Return whether any row has a value in the first of these columns that it has."""
    if not columns:
        return False
    return any(cell_value(first_cell(row, columns)) is not None for _, row in table.rows)


def _sample_numbers(table: InputTable, columns: list[str], *, strict: bool) -> list[int] | None:
    """Return each row's number among its question's samples, or None if the table does not number them.

    A column such as `sample` may hold something else. That is an error if `strict`, and otherwise it is ignored.
    """
    if not columns:
        return None
    sample_numbers = []
    for row_number, row in table.rows:
        try:
            sample_numbers.append(_sample_number(first_cell(row, columns)))
        except CellError as error:
            if strict:
                raise row_error(table.name, row_number, error) from None
            return None
    return sample_numbers


def _sample_number(cell: object) -> int:
    number = as_count(cell, "the sample's number")
    if number is None:
        raise CellError("the sample's number is missing. Fill it in.")
    return number
