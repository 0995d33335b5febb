"""One model's rows, out of a table that holds several models' samples."""

from collections.abc import Mapping

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.questions.cells import plain
from thinkroom.questions.columns import listed
from thinkroom.questions.table import Table, first_of, quote


def one_model(table: Table, found: Mapping[str, list[str]]) -> Table:
    """`found` maps our names to the table's columns. In a set of questions, a `model` column means nothing."""
    if "model" not in found or not (table.part or found.keys() & {"answers", "texts", "response", "prediction"}):
        refuse_part(table)
        return table
    cells = (plain(first_of(row, found["model"])) for _, row in table.rows)
    owners = [str(cell).strip() if isinstance(cell, str | int | float) else "" for cell in cells]
    models = list(filter(None, dict.fromkeys(owners)))
    if table.part in models:
        rows = [row for row, owner in zip(table.rows, owners, strict=True) if owner == table.part]
        return replace(table, rows=rows, part="")
    if table.part:
        raise InputError(f"{table.name} has no rows of the model {quote(table.part)}. It has {listed(models)}.")
    if len(models) > 1:
        raise InputError(
            f"{table.name} holds samples of {len(models)} models in {quote(found['model'][0])}: {listed(models)}. "
            f"Name each one that you want as a file of its own, such as '{table.name}#{models[0][:200]}', "
            "or pass --column model= (with no name) to treat them as one."
        )
    return table


def refuse_part(table: Table) -> None:
    if table.part:
        raise InputError(
            f"{table.name} has no sheet or model named {quote(table.part)}. Leave out the '#' and the name."
        )
