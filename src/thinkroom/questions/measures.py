"""Add the measures of recorded samples to their questions: the columns `right`, `scores` and `usd`.

Files use these names for other things too. So a column is judged as a whole, and is left alone if it is plainly
something else, unless the user named it. "Grades, scores and costs" in `docs/files.md` gives the rules.
"""

import math

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.words import counted
from thinkroom.questions.cells import cell_value
from thinkroom.questions.columns import MEASURE_ROLES, QuestionColumns
from thinkroom.questions.measure_cells import READERS, as_number, check_comma_is_clear, parse_measure_cell
from thinkroom.questions.table import CellError, InputTable, first_cell, quote


def with_measures(
    questions: list[Question], table: InputTable, matcher: QuestionColumns, *, row_is_sample: bool
) -> tuple[list[Question], dict[str, str]]:
    """Return the questions with the measures that their rows hold, and the column that each role was read from.

    `questions` has one entry for each row of the table.
    """
    if questions[0].recording is None:
        _check_none_is_named(table, matcher)
        return questions, {}
    all_columns = list(dict.fromkeys(column for _, row in table.rows for column in row))
    role_columns = {}
    for role in MEASURE_ROLES:
        columns = matcher.measure_columns(role, table.name, all_columns)
        if not columns:
            continue
        cells = [first_cell(row, columns) for _, row in table.rows]
        if role not in matcher.given and not _holds_measures(role, cells, questions, row_is_sample):
            continue
        role_columns[role] = columns[0]
        questions = [
            _with_measure(question, role, columns[0], cell, table.decimal_commas)
            for question, cell in zip(questions, cells, strict=True)
        ]
    return questions, role_columns


def _check_none_is_named(table: InputTable, matcher: QuestionColumns) -> None:
    for role in MEASURE_ROLES:
        if column := matcher.given.get(role):
            raise InputError(
                f"--column {role}={column} is for recorded samples, and {table.name} has none. Name their column, as "
                "with --column prediction=NAME, or the gold with --column answer=NAME."
            )


def _holds_measures(role: str, cells: list[object], questions: list[Question], row_is_sample: bool) -> bool:
    """Return whether a column with a role's name has that role. It does if at least half of its values look so."""
    filled = []
    for question, cell in zip(questions, cells, strict=True):
        value = _parsed_or_as_typed(cell)
        if isinstance(value, list) or as_number(value) is not None:
            filled.append((question, value))
    if not filled:
        return False
    lists = [(question, value) for question, value in filled if isinstance(value, list)]
    if not lists and any(_samples(question) > 1 for question, _ in filled):
        return False  # One number for several samples could be their sum, their mean or the grade of their vote.
    if lists and _are_about_options(lists):
        return False
    fitting = sum(_looks_like_measure(role, value, row_is_sample) for _, value in filled)
    return 2 * fitting >= len(filled)


def _parsed_or_as_typed(cell: object) -> object:
    try:
        return parse_measure_cell(cell, "")
    except CellError:
        return cell_value(cell)


def _samples(question: Question) -> int:
    return len(question.recording or ())


def _are_about_options(lists: list[tuple[Question, list[object]]]) -> bool:
    """Return whether the lists have an entry for each option, and not for each sample."""
    fit_options = all(len(entries) == len(question.choices) for question, entries in lists)
    fit_samples = all(len(entries) == _samples(question) for question, entries in lists)
    return fit_options and not fit_samples


def _looks_like_measure(role: str, value: object, row_is_sample: bool) -> bool:
    """Return whether a cell seems meant as this measure, though it may have a mistake in it."""
    if isinstance(value, list):
        if row_is_sample and len(value) != 1:
            return False
        numbers = [number for number in map(as_number, value) if number is not None]
        return 2 * sum(map(math.isnan, numbers)) <= len(numbers)
    number = as_number(value)
    if number is None or math.isnan(number):
        return False
    return role != "right" or 0 <= number <= 1


def _with_measure(question: Question, role: str, column: str, cell: object, decimal_commas: bool) -> Question:
    """Return the question with one measure of its samples."""
    assert question.recording is not None
    try:
        if not decimal_commas:
            check_comma_is_clear(cell, column)
        values = _read_measures(role, column, cell, _samples(question))
    except CellError as error:
        raise InputError(f"{question.source}: {error} To ignore the column, pass --column {role}=.") from None
    return replace(question, recording=replace(question.recording, **{role: values}))


def _read_measures(role: str, column: str, cell: object, samples: int) -> list[float | None]:
    """Return one value for each sample."""
    value = parse_measure_cell(cell, column)
    if isinstance(value, list):
        entries = value
    elif samples == 1 or as_number(value) is None:
        entries = [value] * samples
    else:
        raise CellError(f"{quote(column)} must be a JSON list with one entry per sample, but is {quote(value)}.")
    if len(entries) != samples:
        raise CellError(
            f"{quote(column)} has {counted(len(entries), 'value')} for {counted(samples, 'sample')}. "
            "Give it one entry per sample, null if unknown."
        )
    try:
        return list(map(READERS[role], entries))
    except CellError as error:
        subject = f"each entry of {quote(column)}" if isinstance(value, list) else quote(column)
        raise CellError(f"{subject} {error}") from None
