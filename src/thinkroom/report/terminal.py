"""A page in the terminal: the decision, a short table, and the next command to type."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from thinkroom.core.words import printable
from thinkroom.report.page import Page, Table


def show(page: Page) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 110)
    console.print(Text(printable(page.decision), style="bold"))
    for line in page.lines:
        console.print(Text(printable(line)))
    for table in page.tables:
        if table.rows and not table.detail:
            console.print(Text(f"\n{printable(table.title)}" if table.title else ""))
            console.print(_table(table))
    if page.notes:
        console.print(Text("\n" + printable("\n".join(page.notes))))
    if page.next_command:
        console.print(Text(f"\nNext: {printable(page.next_command)}"), soft_wrap=True)


def _table(table: Table) -> RichTable:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, name in enumerate(table.header):
        shown.add_column(
            Text(printable(name)), justify="left" if column < table.text_columns else "right", overflow="fold"
        )
    for index, (first, *rest) in enumerate(table.rows):
        mark = "" if table.marked is None else "> " if index == table.marked else "  "
        cells = (Text(printable(cell)) for cell in (mark + first, *rest))
        shown.add_row(*cells, style="bold" if index == table.marked else None)
    return shown
