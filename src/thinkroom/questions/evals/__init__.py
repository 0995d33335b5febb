"""Files of evaluation tools. Each module turns one tool's rows into rows whose columns are named by role."""

from collections.abc import Mapping

from thinkroom.questions.evals import aqua, bigbench, harness, inspect, openai_files, promptfoo
from thinkroom.questions.table import InputTable


def translate_eval_log(table: InputTable, given: Mapping[str, str]) -> InputTable:
    """Return an eval tool's log as an ordinary table. Any other table is returned as it is.

    `given` maps roles to the columns that the user named. A gold that is named there is read as it stands.
    """
    _, first_row = table.rows[0]
    if inspect.IDENTIFYING_KEYS.issubset(first_row):
        return inspect.translate(table)
    if harness.IDENTIFYING_KEYS.issubset(first_row):
        return harness.translate(table)
    if openai_files.BATCH_KEYS.issubset(first_row) and isinstance(first_row["body"], Mapping):
        return openai_files.translate_batch(table)
    if openai_files.is_item(first_row):
        return openai_files.translate_items(table)
    if "answer" in given:
        return table
    if bigbench.SCORES in first_row:
        return bigbench.translate(table)
    if aqua.is_in_style(table):
        return aqua.translate(table)
    if promptfoo.is_test(first_row):
        return promptfoo.translate(table)
    return table
