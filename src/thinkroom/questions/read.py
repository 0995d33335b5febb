"""Rows -> questions."""

import os
import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.questions import samples
from thinkroom.questions.cells import as_text, plain
from thinkroom.questions.choices import Texts, letter_golds, read_choices
from thinkroom.questions.columns import Layout, Names, fold
from thinkroom.questions.decimals import with_decimal_points
from thinkroom.questions.evals import translated
from thinkroom.questions.formats import memory, read_table
from thinkroom.questions.gold import read_gold
from thinkroom.questions.parts import one_model
from thinkroom.questions.recorded import read_recording, read_sample, refuse_accepted_answers
from thinkroom.questions.table import CellError, Row, Table, place, quote


def read_questions(
    source: str | os.PathLike[str] | Iterable[Mapping[str, object]], columns: Mapping[str, str] | None = None
) -> list[Question]:
    """Read questions or recorded samples from a file, an `hf://` data set, dicts or a data frame.

    `columns` maps our names (question, answer, id, choices, answers, texts, response, prediction and so on) to the
    source's; an empty name says that there is no such column. Bad input raises `InputError`.
    """
    names = Names(columns)
    table = read_table(os.fsdecode(source), names) if isinstance(source, str | os.PathLike) else memory.read(source)
    rows = [(number, row) for number, row in table.rows if any(plain(cell) is not None for cell in row.values())]
    if not rows:
        raise InputError(f"There are no questions in {table.name}: it is empty. Add one row for each question.")
    return _questions(translated(replace(table, rows=rows)), names)


def _questions(table: Table, names: Names) -> list[Question]:
    shapes: dict[tuple[str, ...], int] = {}
    for number, row in table.rows:
        shapes.setdefault(tuple(row), number)
    columns = list(dict.fromkeys(column for shape in shapes for column in shape))
    chosen = names.select(table.name, columns)
    found = {ours: names.all_for(ours, columns) for ours in chosen}
    table = one_model(table, found)
    by_sample = samples.arrangement(table, names, chosen, found)
    if by_sample:
        chosen = by_sample.chosen
    elif not chosen.keys() & {"question", "answers", "texts"}:
        raise names.missing(table.name, columns)
    layouts: dict[tuple[str, ...], Layout] = {}
    questions: list[Question] = []
    labels: list[Texts] = []
    try:
        for shape, number in shapes.items():  # noqa: B007 (the handler below reports `number`)
            layouts[shape] = names.layout(chosen, shape)
        first = next(iter(layouts.values()))
        if table.decimal_commas:
            numeric = filter(None, map(first.columns.get, ("answer", "prediction") if by_sample else ("answer",)))
            table = with_decimal_points(table, [*numeric, *first.options])
        recorded = bool(by_sample) or _filled(table, layouts, "answers") or _filled(table, layouts, "texts")
        record = read_sample if by_sample else read_recording
        has_ids = _filled(table, layouts, "id")
        worked = any("solution" in column for column in chosen.get("answer", ()))
        for position, (number, row) in enumerate(table.rows):
            layout = layouts[tuple(row)]
            choices, own_labels = _choices(row, layout)
            gold = layout.columns.get("answer")
            question = Question(
                id=_id(row, layout) if has_ids else position,
                text=_text(row, layout, required=not recorded),
                gold=read_gold(row[gold], gold, worked=worked) if gold else None,
                choices=choices,
                recording=record(row, layout.columns) if recorded else None,
                source=place(table.name, number),
            )
            questions.append(question)
            labels.append(own_labels)
    except CellError as error:
        raise InputError(f"{place(table.name, number)}: {error}") from None
    # A program that holds ids as floats saves 7 as 7.0, which would no longer join with other files.
    if all(re.fullmatch(r"[0-9]+[.,]0", str(question.id)) for question in questions):
        questions = [replace(question, id=str(question.id)[:-2]) for question in questions]
    _check_last_row(questions[-1])
    indexed = fold(first.columns.get("answer", "")).endswith(("index", "idx"))
    if by_sample:
        questions = letter_golds(questions, labels, indexed=indexed)
        return samples.gather(questions, by_sample.numbers, first.columns, has_ids=has_ids)
    _check_ids(questions)
    if recorded and "answers" not in names.given:
        refuse_accepted_answers(questions, first.columns.get("answers", "answers"))
    return letter_golds(questions, labels, indexed=indexed)


def _filled(table: Table, layouts: dict[tuple[str, ...], Layout], ours: str) -> bool:
    """Whether any row has something in this column."""
    return any(
        (column := layouts[tuple(row)].columns.get(ours)) is not None and plain(row[column]) is not None
        for _, row in table.rows
    )


def _id(row: Row, layout: Layout) -> str | int:
    value = plain(row[layout.columns["id"]]) if "id" in layout.columns else None
    text = as_text(value, "the id")
    if text is None:
        raise CellError("the id is missing, but other rows have one. Add it, or number the rows with --column id=.")
    return value if type(value) is int else text


def _text(row: Row, layout: Layout, *, required: bool) -> str:
    column = layout.columns.get("question")
    text = as_text(row[column], f"the question in {quote(column)}") if column else None
    if text is None and required:
        raise CellError(
            "the question is missing or empty. Fill it in, remove the row, or name its column with "
            "--column question=NAME."
        )
    return text or ""


def _choices(row: Row, layout: Layout) -> tuple[Texts, Texts]:
    if column := layout.columns.get("choices"):
        return read_choices(row[column], column)
    return read_choices([row[column] for column in layout.options], "options") if layout.options else ((), ())


def _check_last_row(last: Question) -> None:
    if {fold(cell).rstrip(":") for cell in (last.text, str(last.id))} & {"total", "totals", "grandtotal"}:
        raise InputError(f"{last.source}: this looks like a row of totals, not a question. Remove it.")


def _check_ids(questions: list[Question]) -> None:
    seen: dict[str, Question] = {}
    for question in questions:
        first = seen.setdefault(str(question.id), question)
        if first is not question:
            raise InputError(
                f"{question.source}: the id {quote(question.id)} is a duplicate of the one in "
                f"{first.source.rpartition(', ')[2]}. Give each question one row and its own id, "
                "or number the rows with --column id= (with no name). If each row is a sample, name the model's "
                "column: --column response=NAME for its reply, or --column prediction=NAME for its answer."
            )
