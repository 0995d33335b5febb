"""Show and export the ledger."""

import os
from contextlib import closing, suppress
from pathlib import Path

from thinkroom.accounting import statement
from thinkroom.accounting.statement import ModelSpend
from thinkroom.calls.ledger import Ledger
from thinkroom.core.errors import InputError
from thinkroom.core.result import Result
from thinkroom.core.words import unpriced
from thinkroom.models.settings import parse_settings
from thinkroom.runtime import files
from thinkroom.runtime.config import spelled_out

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
            model = _as_stored(model)
            known = [spend for spend in models if spend.model == model] or [s for s in models if model in s.model]
            if len(known) != 1:
                raise InputError(f"{model} matches {len(known)} of the models in {path}. thinkroom ledger lists them.")
            models = known
        if samples and len(models) != 1:
            raise InputError(f"A file of samples is one model, and {path} has {len(models)}. Name one with -m.")
        if calls:
            rows = statement.calls(book, models[0].model if model else None)
            files.write_table(calls, statement.COLUMNS, rows)
        if samples:
            files.write_rows(samples, statement.samples(book, models[0].model))
        return LedgerResult(path=str(path), models=models, open_batches=statement.open_batches(book))


def _as_stored(model: str) -> str:
    """A name from thinkroom.toml, or one with settings, as the ledger spells it. Anything else is part of a name."""
    with suppress(InputError):
        head, *pairs = spelled_out(model).split(",")
        model = f"{head}{parse_settings(pairs, head)}"
    return unpriced(model)
