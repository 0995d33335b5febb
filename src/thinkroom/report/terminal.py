"""A page in the terminal: the decision, a short table, and the next command to type."""

from dataclasses import replace
from string import ascii_uppercase

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from thinkroom.core.mistakes import shortened
from thinkroom.core.words import printable
from thinkroom.report.abbreviations import abbreviations_among, short_forms, with_short_forms
from thinkroom.report.page import Page, Table, failure_heading, failure_rows

_PIPED_WIDTH = 116
"""The least width of output to a pipe or a file, in characters. At Rich's default of 80, tables would fold."""
_UNLIMITED_WIDTH = 10_000
_SHOWN_FAILURES = 2
_SHOWN_END = 46
"""The characters at each end of a failure's text, so that it takes about one line."""


def show(page: Page) -> None:
    """Print a page, without its method and its detail tables. Long names are abbreviated in tables only."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, _PIPED_WIDTH)
    console.print(_plain(page.decision, style="bold"))
    for line in page.lines:
        console.print(_plain(line))
    abbreviations = abbreviations_among(short_forms(page.names))
    for table in page.tables:
        if table.rows and not table.detail:
            console.print(_plain(f"\n{table.title}" if table.title else ""))
            _show_table(console, with_short_forms(table, abbreviations))
    if page.request:
        console.print(_plain("\nThe first request:"))
    for name, text in page.request:
        is_brief = "\n" not in text
        console.print(_plain(f"[{name}] {text}" if is_brief else f"[{name}]\n{text}"), soft_wrap=True)
    for example in page.failures[:_SHOWN_FAILURES]:
        console.print(_plain(f"\n{failure_heading(example)}"))
        for name, text in failure_rows(example):
            console.print(_plain(f"  {name:<9}{shortened(' '.join(text.split()), _SHOWN_END)}"))
    if page.notes:
        console.print(_plain("\n" + "\n".join(page.notes)))
    if page.next_command:
        console.print(_plain(f"\nNext: {page.next_command}"), soft_wrap=True)  # on one line, so that it can be copied


def _plain(text: str, style: str = "") -> Text:
    """Return text that is shown as it is: neither Rich's markup nor a terminal's control codes act in it."""
    return Text(printable(text), style=style)


def _show_table(console: Console, table: Table) -> None:
    """Print a table. Where its names would make it fold, print letters in their place, and then a key."""
    drawn = _rich_table(table)
    natural_width = console.measure(drawn, options=console.options.update_width(_UNLIMITED_WIDTH)).maximum
    column = table.name_column
    if column is None or natural_width <= console.width:
        console.print(drawn)
        return
    names = dict.fromkeys(row[column] for row in table.rows)
    letters = dict(zip(names, ascii_uppercase, strict=False))
    rows = [[*row[:column], letters.get(row[column], row[column]), *row[column + 1 :]] for row in table.rows]
    console.print(_rich_table(replace(table, rows=rows)))
    for name, letter in letters.items():
        console.print(_plain(f"  {letter}: {name}"))


def _rich_table(table: Table) -> RichTable:
    """Return the table as Rich draws it. The marked row is bold and has an arrow, which survives a pipe."""
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        justify: JustifyMethod = "left" if index < table.text_columns else "right"
        is_whole = index == 0 and table.first_column_whole
        shown.add_column(_plain(name), justify=justify, overflow="fold", no_wrap=is_whole)
    for index, row in enumerate(table.rows):
        cells = list(row)
        is_marked = index == table.marked
        if is_marked:
            cells[0] = "> " + cells[0]
        elif table.marked is not None:
            cells[0] = "  " + cells[0]
        shown.add_row(*map(_plain, cells), style="bold" if is_marked else None)
    return shown
