"""How wide a screen a table needs. On a narrower one, the style sheet sets each row as a block of its own."""

from thinkroom.report.page import Table

LONG_TEXT = 24
"""A cell or a header of more characters than this may be broken anywhere. Others break only between words."""
_LONG_TEXT_WIDTH = 16
"""The least width that the style sheet gives to such a text, in characters."""
_PADDING = 2
"""The space between two columns, in characters."""
_COLUMNS_THAT_ALWAYS_FIT = 2
_WIDTHS = (("narrow", 36), ("medium", 68))
"""The most characters across a table of each class: what fits on a phone, and what fits on a tablet."""


def width_class(table: Table) -> str:
    """Return `narrow`, `medium` or `wide`, by the least width in which the table can be read."""
    if len(table.header) <= _COLUMNS_THAT_ALWAYS_FIT:
        return "narrow"
    width = sum(_least_width(table, column) + _PADDING for column in range(len(table.header)))
    return next((name for name, most in _WIDTHS if width <= most), "wide")


def _least_width(table: Table, column: int) -> int:
    width_of = _width_of_words if column < table.text_columns else len  # a figure is never broken
    cells = [width_of(row[column]) for row in table.rows]
    return max(_width_of_words(table.header[column]), *cells)


def _width_of_words(text: str) -> int:
    if len(text) > LONG_TEXT:
        return _LONG_TEXT_WIDTH
    return max(map(len, text.split()), default=0)
