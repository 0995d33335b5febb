"""thinkroom compare"""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import thinkroom
from thinkroom.cli.output import Output, say
from thinkroom.cli.shared import Files, Texts, arm_flags, model_flags, output_flags, with_flags
from thinkroom.cli.spending import call


@with_flags(models=model_flags, task=arm_flags, out=output_flags)
def command(
    files: Files,
    models: dict[str, Any],
    task: dict[str, Any],
    out: Output,
    strategy: Annotated[Texts, Option(metavar="SPEC", help="An arm for each model.  [default: single]")] = None,
    plan: Annotated[list[Path] | None, Option(metavar="PATH", help="A plan's recommendation as an arm.")] = None,
    alpha: Annotated[float, Option(help="The chance of a false claim.")] = 0.05,
    margin: Annotated[float, Option(metavar="POINTS", help="A gap that is too small to matter.")] = 1.0,
    samples: Annotated[int, Option(metavar="K", help="Runs of each arm on each question.")] = 1,
    control: Annotated[bool, Option("--control", help="Add a vote that spends as much as the dearest arm.")] = False,
    gate: Annotated[bool, Option("--gate", help="Exit 1 if the second arm is worse by more than the margin.")] = False,
    strict: Annotated[bool, Option("--strict", help="A gate that also exits 1 when undecided.")] = False,
) -> None:
    """Prove which option is better, and stop once it is proven."""
    rules: dict[str, Any] = {
        "alpha": alpha,
        "margin": margin,
        "samples": samples,
        "control": control,
        "gate": gate or strict,
    }
    result = call(
        thinkroom.compare,
        files,
        strategies=strategy or (),
        plans=plan or (),
        notice=cache(say),
        **rules,
        **task,
        **models,
    )
    out.finish(result)
    if result.gate == "failed" or (strict and result.gate == "undecided"):
        raise SystemExit(1)
