"""Read BIG-bench's examples, whose options are the keys of `target_scores`. Their `target` may be an explanation."""

from collections.abc import Mapping
from string import ascii_uppercase

from msgspec.structs import replace

from thinkroom.questions.cells import parse_json_cell, plain_value
from thinkroom.questions.table import CellError, InputTable, Row, row_error

SCORES = "target_scores"


def translate(table: InputTable) -> InputTable:
    """Return each example with its options as choices, and those that score highest as its gold."""
    rows = []
    for number, row in table.rows:
        try:
            rows.append((number, _example(row)))
        except CellError as error:
            raise row_error(table.name, number, error) from None
    return replace(table, rows=rows, origins={"target": SCORES, "choices": SCORES}, one_option_is_enough=True)


def _example(row: Row) -> Row:
    scores = plain_value(parse_json_cell(row.get(SCORES), SCORES))
    others = {column: cell for column, cell in row.items() if column != SCORES}
    if not scores:
        return others
    # Parquet gives every row the options of all rows, with no score for those that are not its own.
    known = {key: score for key, score in scores.items() if score is not None} if isinstance(scores, Mapping) else {}
    if not known or not all(isinstance(score, int | float) for score in known.values()):
        raise CellError(f'{SCORES!r} must give each option a number, as in {{"Yes": 1, "No": 0}}.')
    if max(known.values()) <= 0:
        raise CellError(f"no option in {SCORES!r} scores above 0. Give the right one a 1.")
    best = [option for option, score in known.items() if score == max(known.values())]
    if len(known) > len(ascii_uppercase):  # There are too many to letter, so they are asked for as text.
        return {**others, "target": best}
    letters = [letter for letter, option in zip(ascii_uppercase, known, strict=False) if option in best]
    return {**others, "choices": list(known), "target": letters}
