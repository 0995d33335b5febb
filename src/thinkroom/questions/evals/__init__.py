"""Logs that evaluation tools write. Each module turns a tool's rows into rows with our own column names."""

from thinkroom.questions.evals import harness, inspect
from thinkroom.questions.table import Table


def translated(table: Table) -> Table:
    """Any other table is returned as it is."""
    columns = table.rows[0][1].keys()
    if columns >= inspect.KEYS:
        return inspect.read(table)
    return harness.read(table) if columns >= harness.KEYS else table
