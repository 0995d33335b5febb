"""The options of `ledger`."""

from dataclasses import dataclass

from thinkroom.runtime.declare import MODEL, PATH, File, Kind, Options, option
from thinkroom.runtime.options import DEFAULT_LEDGER


@dataclass(frozen=True)
class LedgerOptions(Options):
    """Which ledger to read, and what to export from it."""

    path: File = option(DEFAULT_LEDGER, PATH, "The ledger to read.", flags="--ledger", positional=True)
    model: str | None = option(None, MODEL, "Show or export only this model.", flags="-m --model")
    calls: File | None = option(None, PATH, "Export every call, as .jsonl or .csv.")
    samples: File | None = option(None, PATH, "Export one model's recorded samples.")
    delete_older_than: str | None = option(
        None, Kind("AGE"), "Delete calls and recorded requests past this age, such as 30d or 12h. 0d deletes all."
    )
