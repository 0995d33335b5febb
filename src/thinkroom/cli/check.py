"""thinkroom check"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import thinkroom
from thinkroom.cli.output import Output
from thinkroom.cli.shared import Texts, model_flags, output_flags, with_flags
from thinkroom.cli.spending import call

app = Typer(no_args_is_help=True, help="Measure what hand-offs lose: steps, meaning or findings.")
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
    design: dict[str, Any] = {"reliability": reliability, "full": full, "control": control, "cure": cure}
    result = call(thinkroom.check_steps, lengths=length or (), export=export, **design, **models)
    out.finish(result)


@app.command()
@with_flags(models=model_flags, out=output_flags)
def referents(
    models: dict[str, Any],
    out: Output,
    effort: Annotated[Texts, Option(metavar="LEVEL", help="An effort level to try with every model.")] = None,
    required: Annotated[float, Option(metavar="SHARE", help="The balanced accuracy that you need.")] = 0.9,
    alpha: Annotated[float, Option(help="The chance of a false claim.")] = 0.05,
    variant: Annotated[
        Texts, Option(metavar="NAME", help="primary, ablation, pinned or no_FIELD.  [default: the first two]")
    ] = None,
    expression: Annotated[Texts, Option(metavar="WORD", help="Only this expression, such as previous.")] = None,
    scenarios: Annotated[Path | None, Option(metavar="PATH", help="More scenarios, one to a row.")] = None,
    full: Annotated[bool, Option("--full", help="Every item at every effort level, with no early stop.")] = False,
    judge: Annotated[str | None, Option(metavar="MODEL", help="Classifies the rationales of wrong verdicts.")] = None,
    auditor: Annotated[str | None, Option(metavar="MODEL", help="Checks a sample of --judge's labels.")] = None,
    export: Export = None,
) -> None:
    """Does "previous" mean the same to this judge as to the task?"""
    design: dict[str, Any] = {"efforts": effort or (), "variants": variant or (), "expressions": expression or ()}
    design |= {"required": required, "alpha": alpha, "scenarios": scenarios, "full": full}
    result = call(thinkroom.check_referents, judge=judge, auditor=auditor, export=export, **design, **models)
    out.finish(result)


@app.command()
@with_flags(models=model_flags, out=output_flags)
def retention(
    models: dict[str, Any],
    out: Output,
    size: Annotated[
        list[int] | None, Option(metavar="N", help="Findings to a summary.  [default: 1, 2, 4, … 64]")
    ] = None,
    words: Annotated[int, Option(metavar="N", help="How long a summary may be.")] = 100,
    trees: Annotated[int | None, Option(metavar="N", help="Two-tier trees.  [default: one per 20 items]")] = None,
    export: Export = None,
) -> None:
    """How many findings survive this model's summaries?"""
    result = call(thinkroom.check_retention, sizes=size or (), words=words, trees=trees, export=export, **models)
    out.finish(result)
