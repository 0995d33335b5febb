"""Show and export the ledger."""

import re
import time
from contextlib import closing, suppress
from pathlib import Path

from thinkroom.accounting import statement
from thinkroom.accounting.options import LedgerOptions
from thinkroom.accounting.result import LedgerResult, ModelSpend
from thinkroom.calls.database import Database
from thinkroom.calls.deleting import delete_before, give_space_back
from thinkroom.core.errors import InputError
from thinkroom.core.words import unpriced
from thinkroom.models.settings import parse_settings, split_settings
from thinkroom.runtime import files
from thinkroom.runtime.config import spelled_out

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?)([dh])")
_SECONDS = {"d": 24 * 60 * 60, "h": 60 * 60}


def ledger(options: LedgerOptions) -> LedgerResult:
    """Total the ledger by model, and write the exports that were asked for. Only a deletion changes the ledger."""
    path = Path(options.path)
    if options.calls:
        files.check_target(Path(options.calls), [path, options.samples])
    if options.samples:
        files.check_target(Path(options.samples), [path])
    deleted_calls, deleted_requests = _delete_old(path, options) if options.delete_older_than else (0, 0)

    with closing(Database(path, read_only=True)) as database, database.transaction() as db:
        db.create_function("unpriced", 1, unpriced, deterministic=True)
        models = statement.spend_by_model(db)
        if options.model:
            models = [_the_one_named(options.model, models, path)]
        if options.samples and len(models) != 1:
            raise InputError(f"A file of samples is one model, and {path} has {len(models)}. Name one with -m.")
        if options.calls:
            only = models[0].model if options.model else None
            files.write_table(options.calls, statement.CALL_COLUMNS, statement.calls(db, only))
        if options.samples:
            files.write_rows(options.samples, statement.samples(db, models[0].model))
        return LedgerResult(
            path=str(options.path),
            models=models,
            open_batches=statement.open_batches(db),
            requests=statement.recorded_requests(db),
            deleted_calls=deleted_calls,
            deleted_requests=deleted_requests,
        )


def _delete_old(path: Path, options: LedgerOptions) -> tuple[int, int]:
    """Delete what is older than the options say, and return how many calls and requests that was."""
    age = _AGE.fullmatch(str(options.delete_older_than).strip())
    if not age:
        raise InputError(f"--delete-older-than is {options.delete_older_than!r}. Give days or hours, as in 30d or 12h.")
    if options.model or options.calls or options.samples:
        raise InputError("--delete-older-than deletes for every model, and exports nothing. Run it on its own.")
    if not path.exists():
        return 0, 0
    with closing(Database(path)) as database:
        with database.transaction() as db:
            deleted = delete_before(db, time.time() - float(age[1]) * _SECONDS[age[2]])
        with database.transaction() as db:
            give_space_back(db)
    return deleted


def _the_one_named(name: str, models: list[ModelSpend], path: Path) -> ModelSpend:
    """Return the model that has this name, or else the only one whose name holds it."""
    name = _as_stored(name)
    found = [spend for spend in models if spend.model == name] or [spend for spend in models if name in spend.model]
    if len(found) != 1:
        raise InputError(f"{name} matches {len(found)} of the models in {path}. thinkroom ledger lists them.")
    return found[0]


def _as_stored(model: str) -> str:
    """Return a name from thinkroom.toml, or one with settings, as the ledger spells it. Any other stays as it is."""
    with suppress(InputError):
        name, *settings = split_settings(spelled_out(model))
        model = f"{name}{parse_settings(settings, name)}"
    return unpriced(model)
