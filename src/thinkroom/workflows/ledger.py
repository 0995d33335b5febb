"""Show and export the ledger."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from thinkroom.calls import statement
from thinkroom.calls.ledger import Ledger
from thinkroom.calls.statement import ModelSpend
from thinkroom.core.errors import InputError
from thinkroom.core.result import Result
from thinkroom.workflows import files

Target = str | os.PathLike[str] | None


class LedgerResult(Result, kw_only=True):
    path: str
    models: list[ModelSpend]
    open_batches: int


def ledger(path: str | os.PathLike[str], model: str | None, calls: Target, samples: Target) -> LedgerResult:
    for target, other in ((calls, samples), (samples, None)):
        if target:
            files.check_target(Path(target), [path, other])
    with closing(Ledger(Path(path) if Path(path).exists() else None)) as book:
        models = statement.spend_by_model(book)
        if model:
            known = [spend for spend in models if spend.model == model] or [s for s in models if model in s.model]
            if len(known) != 1:
                raise InputError(f"{model} matches {len(known)} of the models in {path}. thinkroom ledger lists them.")
            models = known
        if samples and len(models) != 1:
            raise InputError(f"A file of samples is one model, and {path} has {len(models)}. Name one with -m.")
        if calls:
            rows = statement.calls(book, models[0].model if model else None)
            files.write(calls, _csv(rows)) if Path(calls).suffix.lower() == ".csv" else files.write_rows(calls, rows)
        if samples:
            files.write_rows(samples, statement.samples(book, models[0].model))
        return LedgerResult(path=str(path), models=models, open_batches=statement.open_batches(book))


def _csv(rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    yield b"\xef\xbb\xbf" + _line(statement.COLUMNS)
    for row in rows:
        yield _line(
            json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell for cell in row.values()
        )


def _line(cells: Iterable[object]) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    line = io.StringIO()
    formula = ("=", "+", "-", "@")
    csv.writer(line).writerow(f"'{c}" if isinstance(c, str) and c.lstrip().startswith(formula) else c for c in cells)
    return line.getvalue().encode(errors="replace")
