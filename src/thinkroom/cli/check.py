"""thinkroom check"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import thinkroom
from thinkroom.cli.output import Output
from thinkroom.cli.shared import model_flags, output_flags, with_flags
from thinkroom.cli.spending import call

app = Typer(no_args_is_help=True, help="Measure what a model loses at a hand-off: steps, meaning or findings.")
Export = Annotated[Path | None, Option(metavar="PATH", help="Write the items; with no -m, do only that.")]


@app.command()
@with_flags(models=model_flags, out=output_flags)
def steps(
    models: dict[str, Any],
    out: Output,
    reliability: Annotated[float, Option(metavar="SHARE", help="The success rate that defines the horizon.")] = 0.9,
    length: Annotated[list[int] | None, Option(metavar="N", help="Fixed lengths in place of adaptive ones.")] = None,
    full: Annotated[bool, Option("--full", help="The paper's grid of 55,000 items, reconstructed.")] = False,
    control: Annotated[bool, Option("--control", help="Also try few steps of a long prompt.")] = False,
    cure: Annotated[bool, Option("--cure", help="Also run procedures in pieces.")] = False,
    export: Export = None,
) -> None:
    """How long a procedure can this model follow?"""
    from thinkroom.report.steps import steps_page

    design: dict[str, Any] = {"reliability": reliability, "full": full, "control": control, "cure": cure}
    result = call(thinkroom.check_steps, lengths=length or (), export=export, **design, **models)
    out.finish(result, lambda: steps_page(result))
