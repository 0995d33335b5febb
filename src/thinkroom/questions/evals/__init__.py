"""Logs that evaluation tools write. Each module turns one tool's rows into rows whose columns are named by role."""

from thinkroom.questions.evals import harness, inspect
from thinkroom.questions.table import InputTable


def translate_eval_log(table: InputTable) -> InputTable:
    """Return an eval tool's log as an ordinary table of samples. Any other table is returned as it is."""
    _, first_row = table.rows[0]
    if inspect.IDENTIFYING_KEYS.issubset(first_row):
        return inspect.translate(table)
    if harness.IDENTIFYING_KEYS.issubset(first_row):
        return harness.translate(table)
    return table
