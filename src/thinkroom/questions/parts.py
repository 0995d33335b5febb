"""Pick one model's rows out of a table that holds several models' samples, as `runs.csv#gpt-5` asks."""

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.questions.cells import cell_value
from thinkroom.questions.columns import SAMPLE_LIST_ROLES, SINGLE_SAMPLE_ROLES, RoleColumns
from thinkroom.questions.table import InputTable, Row, first_cell, quote, quote_names

_MODEL_NAME_CHARACTERS = 200
"""A message suggests a model's name to copy, so it shows any real name whole. It cuts only a cell of other text."""


def select_model(table: InputTable, candidates: RoleColumns) -> InputTable:
    """Return the rows of the model that `table.part` names, or the whole table if it has no more than one model."""
    has_samples = any(role in candidates for role in (*SAMPLE_LIST_ROLES, *SINGLE_SAMPLE_ROLES))
    # In a set of questions, a `model` column means nothing unless the user picks rows by it.
    if "model" not in candidates or not (table.part or has_samples):
        check_no_part(table)
        return table
    model_columns = candidates["model"]
    row_models = [_model_name(row, model_columns) for _, row in table.rows]
    models = [model for model in dict.fromkeys(row_models) if model]
    if table.part in models:
        rows = [row for row, model in zip(table.rows, row_models, strict=True) if model == table.part]
        return replace(table, rows=rows, part="")
    if table.part:
        raise InputError(f"{table.name} has no rows of the model {quote(table.part)}. It has {quote_names(models)}.")
    if len(models) > 1:
        example = f"{table.name}#{models[0][:_MODEL_NAME_CHARACTERS]}"
        raise InputError(
            f"{table.name} holds samples of {len(models)} models in {quote(model_columns[0])}: {quote_names(models)}. "
            f"Name each one that you want as a file of its own, such as '{example}', "
            "or pass --column model= (with no name) to treat them as one."
        )
    return table


def _model_name(row: Row, model_columns: list[str]) -> str:
    """Return the row's model, or "" if it names none."""
    value = cell_value(first_cell(row, model_columns))
    return str(value).strip() if isinstance(value, str | int | float) else ""


def check_no_part(table: InputTable) -> None:
    """Raise `InputError` if the file's name has a `#` part that has picked neither a sheet nor a model."""
    if table.part:
        raise InputError(
            f"{table.name} has no sheet or model named {quote(table.part)}. Leave out the '#' and the name."
        )
