"""Choose by their contents among columns whose names fit one role, where the best name would mislead."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from thinkroom.questions.cells import cell_value
from thinkroom.questions.columns import QuestionColumns, normalize_name
from thinkroom.questions.table import InputTable

_ROLES = ("question", "answer", "choices", "passage", "response", "prediction")
_SIGNS_OF_SAMPLES = ("response", "prediction", "sample", "tokens")
_LOOKED_AT_ROWS = 50
_MOST_WORDS_IN_ANSWER = 8
_SHARE_THAT_EXPLAIN = 0.8
"""A column explains another if it is long, and holds the other's value, in this share of the rows."""


def with_best_columns(table: InputTable, matcher: QuestionColumns, columns: list[str]) -> InputTable:
    """Return the table without the columns that would hide better ones. `columns` has all that any row has."""
    for role in _ROLES:
        rivals = matcher.candidates(role, columns)
        if role == "answer" and _has_model_answers(matcher, columns):
            rivals = [column for place, column in enumerate(rivals) if not place or normalize_name(column) != "answer"]
        if role == "answer":
            rivals += _lettered_column(table, matcher, columns)
        if len(rivals) > 1 or (rivals and not matcher.is_known(rivals[0])):
            table = _settled(table, role, rivals)
    return table


def _has_model_answers(matcher: QuestionColumns, columns: list[str]) -> bool:
    """Say whether `answer`, beside a column such as `gold`, may be a model's, as it is in the rows of `run -o`."""
    return "outcome" in columns or any(matcher.candidates(role, columns) for role in _SIGNS_OF_SAMPLES)


def _lettered_column(table: InputTable, matcher: QuestionColumns, columns: list[str]) -> list[str]:
    """Return the column `correct` if it holds letters of options. Elsewhere that name marks the right replies."""
    if "correct" not in columns or "answer" in matcher.given or not matcher.candidates("choices", columns):
        return []
    are_letters = all(re.fullmatch("[A-Ea-e]", str(row.get("correct"))) for _, row in table.rows)
    return ["correct"] if are_letters else []


def _settled(table: InputTable, role: str, rivals: list[str]) -> InputTable:
    """Return the table with the rivals that are empty or explain another left out, and those that take turns joined."""
    filled = {column: _filled_rows(table, column) for column in rivals}
    kept = [column for column in rivals if filled[column]]
    if role == "answer" and len(kept) > 1 and _explains(table, kept[0], kept[1]):
        kept = kept[1:]
    if not kept:
        return table
    best, *others = kept
    in_turn = [column for column in others if _only_adds(table, best, column, filled)]
    hiding = rivals[: rivals.index(best)]
    if not hiding and not in_turn and best != "correct":
        return table
    return _joined(table, "answer" if best == "correct" else best, [best, *in_turn], hiding)


def _only_adds(table: InputTable, best: str, other: str, filled: dict[str, set[int]]) -> bool:
    """Say whether a column fills rows that a better one leaves empty, and says the same wherever both are filled."""
    both = filled[best] & filled[other]
    if both == filled[other]:
        return False
    return all(str(row[best]) == str(row[other]) for number, row in table.rows if number in both)


def _filled_rows(table: InputTable, column: str) -> set[int]:
    return {number for number, row in table.rows if _is_filled(row.get(column))}


def _is_filled(cell: object) -> bool:
    return cell_value(cell) not in (None, [], "[]")


def _explains(table: InputTable, long: str, short: str) -> bool:
    """Say whether one column holds explanations of the answers in another."""
    explained = 0
    rows = table.rows[:_LOOKED_AT_ROWS]
    for _, row in rows:
        text, answer = row.get(long), cell_value(row.get(short))
        if not isinstance(text, str) or not isinstance(answer, str | int | float) or text.startswith(("{", "[")):
            continue
        is_longer = len(text.split()) > _MOST_WORDS_IN_ANSWER >= len(str(answer).split())
        explained += is_longer and re.search(rf"(?<!\w){re.escape(str(answer))}(?!\w)", text, re.I) is not None
    return explained >= _SHARE_THAT_EXPLAIN * len(rows)


def _joined(table: InputTable, name: str, sources: list[str], left_out: Collection[str]) -> InputTable:
    """Return the table with one column in place of the sources, which holds each row's first cell that is filled."""
    rows = []
    for number, row in table.rows:
        cells = {column: cell for column, cell in row.items() if column not in left_out and column not in sources}
        cells[name] = next((row[column] for column in sources if _is_filled(row.get(column))), None)
        rows.append((number, cells))
    origin = " or ".join(table.origins.get(column, column) for column in sources)
    return replace(table, rows=list(rows), origins=table.origins | {name: origin})
