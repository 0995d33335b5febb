"""thinkroom audit"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import thinkroom
from thinkroom.cli.output import Output
from thinkroom.cli.shared import output_flags, with_flags


@with_flags(out=output_flags)
def command(
    paths: Annotated[list[Path], Argument(metavar="PATH", help="Agent logs, or folders of them.", show_default=False)],
    out: Output,
    handoffs: Annotated[
        Path | None, Option(metavar="PATH", help="A table of runs with framework, handoffs and failed.")
    ] = None,
    quote: Annotated[bool, Option("--quote", help="Show how the first prompt of each listed run begins.")] = False,
) -> None:
    """Is delegating paying off in your own agent logs?"""
    result = thinkroom.audit(paths, handoffs=handoffs, quote=quote)
    out.finish(result)
