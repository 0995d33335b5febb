"""thinkroom ledger"""

from pathlib import Path
from typing import Annotated

from typer import Option

import thinkroom
from thinkroom.cli.output import Output, say
from thinkroom.cli.shared import LEDGER, LedgerPath, output_flags, with_flags


@with_flags(out=output_flags)
def command(
    out: Output,
    ledger: LedgerPath = LEDGER,
    model: Annotated[str | None, Option("-m", "--model", metavar="MODEL", help="Only this model.")] = None,
    calls: Annotated[Path | None, Option(metavar="PATH", help="Export every call, as .jsonl or .csv.")] = None,
    samples: Annotated[Path | None, Option(metavar="PATH", help="Export one model's recorded samples.")] = None,
) -> None:
    """Show what each model has cost, and export the stored calls."""
    result = thinkroom.ledger(ledger, model=model, calls=calls, samples=samples)
    for path in filter(None, (calls, samples)):
        say(f"Wrote {path}.")
    out.finish(result)
