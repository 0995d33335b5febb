"""Choose by their contents among columns whose names fit one role, where the best name would mislead.

An empty `answer` must not hide a full `label`, nor an explanation the `final_answer` beside it.
"""

import re
from collections.abc import Collection

from msgspec.structs import replace

from thinkroom.grading.detection import MOST_WORDS_IN_LABEL
from thinkroom.questions.cells import cell_value
from thinkroom.questions.columns import QuestionColumns, normalize_name
from thinkroom.questions.table import InputTable

_OTHER_ROLES = ("question", "choices", "passage", "response", "prediction")
"""The roles besides the gold for which rivals are weighed."""
_SIGNS_OF_SAMPLES = ("response", "prediction", "sample", "tokens")
_LOOKED_AT_ROWS = 50
_SHARE_THAT_EXPLAIN = 0.8
"""A column explains another if it is long, and holds the other's value, in this share of the rows."""


def with_best_columns(table: InputTable, matcher: QuestionColumns, columns: list[str]) -> InputTable:
    """Return the table without the columns that would hide better ones. `columns` has all that any row has."""
    for role in _OTHER_ROLES:
        rivals = matcher.candidates(role, columns)
        if len(rivals) > 1:
            table = _with_one_column(table, rivals, _filled_columns(table, rivals))
    rivals = matcher.candidates("answer", columns)
    if len(rivals) > 1:
        table = _with_one_column(table, rivals, _usable_golds(table, rivals, _holds_samples(matcher, columns)))
    return table


def _holds_samples(matcher: QuestionColumns, columns: list[str]) -> bool:
    """Say whether a table seems to hold a model's output, as the rows of `run -o` do."""
    return "outcome" in columns or any(matcher.candidates(role, columns) for role in _SIGNS_OF_SAMPLES)


def _usable_golds(table: InputTable, rivals: list[str], holds_samples: bool) -> list[str]:
    """Return those of the rivals that may give golds, best first."""
    usable = _filled_columns(table, rivals)
    if len(usable) > 1 and _explains(table, usable[0], usable[1]):
        usable = usable[1:]
    # Behind a column such as `gold`, `answer` may be a model's. It must not fill in the golds that are missing.
    outranked_answer = [column for column in rivals[1:] if normalize_name(column) == "answer"]
    if holds_samples or usable[:1] != outranked_answer:
        usable = [column for column in usable if column not in outranked_answer]
    return usable


def _with_one_column(table: InputTable, rivals: list[str], usable: list[str]) -> InputTable:
    """Return the table with the first usable rival as the best one, and its gaps filled from those that agree."""
    if not usable:
        return table
    best, *others = usable
    hiding = rivals[: rivals.index(best)]
    completing = [column for column in others if _completes(table, best, column)]
    if not hiding and not completing:
        return table
    return _joined(table, [best, *completing], left_out=hiding)


def _completes(table: InputTable, best: str, other: str) -> bool:
    """Say whether a column fills rows that a better one leaves empty, and says the same wherever both are filled."""
    fills_a_gap = False
    for _, row in table.rows:
        if not _is_filled(row.get(other)):
            continue
        if not _is_filled(row.get(best)):
            fills_a_gap = True
        elif str(row[best]) != str(row[other]):
            return False
    return fills_a_gap


def _filled_columns(table: InputTable, columns: list[str]) -> list[str]:
    return [column for column in columns if any(_is_filled(row.get(column)) for _, row in table.rows)]


def _is_filled(cell: object) -> bool:
    return cell_value(cell) not in (None, [], "[]")


def _explains(table: InputTable, long: str, short: str) -> bool:
    """Say whether one column holds explanations of the answers in another."""
    rows = table.rows[:_LOOKED_AT_ROWS]
    explained = sum(_is_explanation(row.get(long), cell_value(row.get(short))) for _, row in rows)
    return explained >= _SHARE_THAT_EXPLAIN * len(rows)


def _is_explanation(text: object, answer: object) -> bool:
    """Say whether a cell is prose in which a short answer stands."""
    if not isinstance(text, str) or text.startswith(("{", "[")) or not isinstance(answer, str | int | float):
        return False
    if len(text.split()) <= MOST_WORDS_IN_LABEL or len(str(answer).split()) > MOST_WORDS_IN_LABEL:
        return False
    return re.search(rf"(?<!\w){re.escape(str(answer))}(?!\w)", text, re.I) is not None


def _joined(table: InputTable, sources: list[str], left_out: Collection[str]) -> InputTable:
    """Return the table with only the first of the sources, which gets each row's first cell that is filled."""
    name = sources[0]
    rows = []
    for number, row in table.rows:
        cells = {column: cell for column, cell in row.items() if column not in left_out and column not in sources}
        cells[name] = next((row[column] for column in sources if _is_filled(row.get(column))), None)
        rows.append((number, cells))
    origin = " or ".join(table.origins.get(column, column) for column in sources)
    return replace(table, rows=list(rows), origins=table.origins | {name: origin})
