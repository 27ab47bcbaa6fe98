"""A table in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from generation.presentation.tables import Table, printable


def print_table(table: Table, console: Console) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for i, name in enumerate(table.header):
        shown.add_column(Text(name), justify="left" if i < table.labels else "right", overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text(printable(cell.text) + "*" * cell.strong, "bold" * cell.strong) for cell in row))
    console.print(Text(printable(table.title), "bold"), shown)
    for note in table.notes:
        console.print(Text(printable(note)), soft_wrap=True)
    console.print()
