"""Tables with no header, whose columns the user names by position: `--column question=1 --column answer=2`."""

from thinkroom.questions.columns import ColumnMatcher, QuestionColumns
from thinkroom.questions.formats.header import HeaderRow, NumberedCells

_USUAL = QuestionColumns(None)


def numbered_header(rows: list[NumberedCells], matcher: ColumnMatcher) -> HeaderRow | None:
    """Return a header of numbers for a table's first rows, or None if the user's names are not positions in them.

    Positions count from 1, or from 0 if one of them is 0. The header's row is 0, unless the table has one after all.
    """
    positions = matcher.positions
    if not positions or not rows:
        return None
    number, first_row = rows[0]
    cells = [cell.strip() for cell in first_row]
    if all(str(position) in cells for position in positions):  # These are the names of its columns.
        return None
    start = 0 if 0 in positions else 1
    width = max(len(row) for _, row in rows)
    if max(positions) >= start + width:
        return None
    has_names = any(_USUAL.is_main(cell) and matcher.is_main(str(place)) for place, cell in enumerate(cells, start))
    return HeaderRow(number if has_names else 0, [str(start + place) for place in range(width)])
