"""The steps that turn a file, or rows in memory, into questions."""

import os
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions.cells import cell_value
from thinkroom.questions.columns import SAMPLE_LIST_ROLES, QuestionColumns, RoleNames, RowLayout, normalize_name
from thinkroom.questions.decimals import with_decimal_points
from thinkroom.questions.evals import translate_eval_log
from thinkroom.questions.formats import memory, read_table
from thinkroom.questions.gather import gather_samples
from thinkroom.questions.ids import check_unique_ids, own_id_column, restore_whole_ids, with_ids_from
from thinkroom.questions.lettering import letter_golds
from thinkroom.questions.measures import with_measures
from thinkroom.questions.nested import unwrapped, with_named_cells
from thinkroom.questions.parts import select_model
from thinkroom.questions.reading import Reading, reading_of
from thinkroom.questions.recorded import check_not_accepted_answers, read_sample_lists, read_single_sample
from thinkroom.questions.rivals import with_best_columns
from thinkroom.questions.rows import Layouts, any_row_fills, read_rows, with_other_cells
from thinkroom.questions.sample_rows import SampleRows, detect_sample_rows
from thinkroom.questions.table import CellError, InputTable, Row, row_error

_Shapes = dict[tuple[str, ...], int]
"""A row's shape is the columns that it has, in order. This maps each shape to the number of the first row with it."""

_TOTALS_LABELS = {"total", "totals", "grandtotal"}
"""Spreadsheets give a last row of sums one of these labels, which are normalized here as column names are."""


def read_questions(
    source: str | os.PathLike[str] | Iterable[Mapping[str, object]],
    columns: Mapping[str, str] | None = None,
    wanted: Collection[str] | None = (),
) -> list[Question]:
    """Read questions or recorded samples. `docs/files.md` describes the formats and the columns.

    Args:
        source: A file's path, an `hf://` data set, a list of dicts or a data frame.
        columns: The source's column for any role (question, answer, id, choices, answers, texts, response, prediction
            and so on) that does not go by a usual name. An empty name says that no column has the role.
        wanted: The other columns that a Parquet file is read for, or None for all. Other formats give them all.

    Returns:
        The questions, in the source's order. There is at least one.

    Raises:
        InputError: The source cannot be read, or is ambiguous. The message says where, and what to do.

    Example:
        >>> (question,) = read_questions([{"frage": "What is 2 + 2?", "answer": 4}], {"question": "frage"})
        >>> question.text, question.gold
        ('What is 2 + 2?', '4')
    """
    return read_source(source, QuestionColumns(columns, wanted)).questions


def read_source(source: str | os.PathLike[str] | Iterable[Mapping[str, object]], matcher: QuestionColumns) -> Reading:
    """Return the questions as `read_questions` does, with the columns that they came from."""
    table = read_table(os.fsdecode(source), matcher) if isinstance(source, str | os.PathLike) else memory.read(source)
    rows = [(number, row) for number, row in table.rows if not _is_blank(row)]
    if not rows:
        raise InputError(f"There are no questions in {table.name}: it is empty. Add one row for each question.")
    table = translate_eval_log(replace(table, rows=rows), matcher.given)
    table = unwrapped(with_named_cells(table, matcher.given), matcher.given)
    table = with_best_columns(table, matcher, _all_columns(_row_shapes(table)))
    return _read_table_of_questions(table, matcher)


def _is_blank(row: Row) -> bool:
    return all(cell_value(cell) is None for cell in row.values())


def _read_table_of_questions(table: InputTable, matcher: QuestionColumns) -> Reading:
    """Give the columns their roles, and read the table as one row for each sample or for each question."""
    shapes = _row_shapes(table)
    columns = _all_columns(shapes)
    role_names = matcher.assign_roles(table.name, columns)
    candidates = {role: matcher.candidates(role, columns) for role in role_names}
    if role_names.get("answer") == ["a"]:
        candidates["answer"] += [column for column in columns if normalize_name(column) == "a"]
    table = select_model(table, candidates)

    sample_rows = detect_sample_rows(table, matcher.given, role_names, candidates)
    if sample_rows is not None:
        layouts = _layouts(table.name, shapes, matcher, sample_rows.role_names)
        questions, measure_columns = _read_row_per_sample(table, layouts, sample_rows, matcher)
    elif any(role in role_names for role in ("question", *SAMPLE_LIST_ROLES)):
        layouts = _layouts(table.name, shapes, matcher, role_names)
        questions, measure_columns = _read_row_per_question(table, layouts, role_names, matcher)
    else:
        raise matcher.missing_columns_error(table.name, columns)
    has_ids = "id" in matcher.given or any_row_fills(table, layouts, "id")
    reading = reading_of(questions, table, layouts.values(), measure_columns)
    id_column = None if has_ids else own_id_column(questions)
    if id_column is None:
        return reading
    return replace(reading, questions=with_ids_from(questions, id_column), columns=reading.columns | {"id": id_column})


def _read_row_per_sample(
    table: InputTable, layouts: Layouts, sample_rows: SampleRows, matcher: QuestionColumns
) -> tuple[list[Question], dict[str, str]]:
    """Return the questions, and the column of each measure that their samples have."""
    first_layout = _first_layout(layouts)
    with_points = _convert_decimal_commas(table, first_layout, ("answer", "prediction"))
    has_ids = any_row_fills(table, layouts, "id")
    rows, choices = read_rows(
        with_points,
        layouts,
        read_recording=read_single_sample,
        has_ids=has_ids,
        gold_is_solution=_gold_is_solution(sample_rows.role_names),
    )
    rows = restore_whole_ids(rows)
    _check_not_totals(rows[-1])
    rows, measure_columns = with_measures(rows, table, matcher, row_is_sample=True)
    rows = with_other_cells(rows, with_points, layouts, measure_columns.values())
    rows = letter_golds(
        rows, choices, gold_is_index=_gold_is_index(first_layout), one_is_enough=table.one_option_is_enough
    )
    return gather_samples(rows, sample_rows.sample_numbers, first_layout.columns, has_ids=has_ids), measure_columns


def _read_row_per_question(
    table: InputTable, layouts: Layouts, role_names: RoleNames, matcher: QuestionColumns
) -> tuple[list[Question], dict[str, str]]:
    """Return the questions, and the column of each measure that their samples have."""
    first_layout = _first_layout(layouts)
    with_points = _convert_decimal_commas(table, first_layout, ("answer",))
    has_samples = any(any_row_fills(table, layouts, role) for role in SAMPLE_LIST_ROLES)
    questions, choices = read_rows(
        with_points,
        layouts,
        read_recording=read_sample_lists if has_samples else None,
        has_ids=any_row_fills(table, layouts, "id"),
        gold_is_solution=_gold_is_solution(role_names),
    )
    questions = restore_whole_ids(questions)
    _check_not_totals(questions[-1])
    check_unique_ids(questions)
    questions, measure_columns = with_measures(questions, table, matcher, row_is_sample=False)
    questions = with_other_cells(questions, with_points, layouts, measure_columns.values())
    if has_samples and "answers" not in matcher.given:
        check_not_accepted_answers(questions, first_layout.columns.get("answers", "answers"))
    questions = letter_golds(
        questions, choices, gold_is_index=_gold_is_index(first_layout), one_is_enough=table.one_option_is_enough
    )
    return questions, measure_columns


def _row_shapes(table: InputTable) -> _Shapes:
    shapes: _Shapes = {}
    for number, row in table.rows:
        shapes.setdefault(tuple(row), number)
    return shapes


def _all_columns(shapes: _Shapes) -> list[str]:
    """Return every column that any row has, once, in order of appearance."""
    return list(dict.fromkeys(column for shape in shapes for column in shape))


def _layouts(name: str, shapes: _Shapes, matcher: QuestionColumns, role_names: RoleNames) -> Layouts:
    """Return the layout of each shape of row. Most tables have one shape, so this is far quicker than going by row."""
    layouts = {}
    for shape, number in shapes.items():
        try:
            layouts[shape] = matcher.row_layout(role_names, shape)
        except CellError as error:
            raise row_error(name, number, error) from None
    return layouts


def _first_layout(layouts: Layouts) -> RowLayout:
    """Return the first row's layout, which stands for the table wherever one name is needed for a column."""
    return next(iter(layouts.values()))


def _convert_decimal_commas(table: InputTable, layout: RowLayout, roles: tuple[str, ...]) -> InputTable:
    """Return the table with decimal points in the options, and in the columns with these roles."""
    if not table.decimal_commas:
        return table
    columns = [layout.columns[role] for role in roles if layout.columns.get(role)]
    return with_decimal_points(table, columns + layout.option_columns)


def _gold_is_solution(role_names: RoleNames) -> bool:
    return any("solution" in name for name in role_names.get("answer", ()))


def _gold_is_index(layout: RowLayout) -> bool:
    return normalize_name(layout.columns.get("answer", "")).endswith(("index", "idx"))


def _check_not_totals(last_row: Question) -> None:
    for cell in (last_row.text, str(last_row.id)):
        if normalize_name(cell).rstrip(":") in _TOTALS_LABELS:
            raise InputError(f"{last_row.source}: this looks like a row of totals, not a question. Remove it.")
