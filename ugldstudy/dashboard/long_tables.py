"""Cutting a table that would make a page too heavy for a browser."""

from dataclasses import replace

from generation.presentation.tables import Table

MAX_ROWS = 100


def is_long(table: Table) -> bool:
    return len(table.rows) > MAX_ROWS


def shortened(table: Table, whole: str) -> Table:
    """`whole` names what has all the rows."""
    if not is_long(table):
        return table
    note = f"These are the first {MAX_ROWS} of {len(table.rows):,} rows. {whole} has them all."
    return replace(table, rows=table.rows[:MAX_ROWS], notes=[note, *table.notes])
