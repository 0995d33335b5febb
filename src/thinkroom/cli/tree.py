"""thinkroom tree"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import thinkroom
from thinkroom.cli.output import Output
from thinkroom.cli.shared import output_flags, with_flags
from thinkroom.core.errors import InputError


def constant_flags(
    error_rate: Annotated[float, Option(metavar="SHARE", help="Items that are silently wrong.")] = 0.0,
    damage: Annotated[float, Option(metavar="SHARE", help="How much of the result one wrong item spoils.")] = 1.0,
    keep: Annotated[float | None, Option(metavar="SHARE", help="A lone finding survives a summary.")] = None,
    crowding: Annotated[float | None, Option(metavar="X", help="The exponent of loss as findings grow.")] = None,
    plateau: Annotated[float | None, Option(metavar="N", help="Findings before any crowding.")] = None,
    alignment: Annotated[float | None, Option(metavar="SHARE", help="A brief is understood.")] = None,
    cost_exponent: Annotated[float | None, Option(metavar="X", help="How the bill grows with rounds.")] = None,
    result_size: Annotated[float | None, Option(metavar="N", help="Characters in a tool result.")] = None,
    delegation_size: Annotated[float | None, Option(metavar="N", help="Characters in a brief and report.")] = None,
) -> dict[str, Any]:
    return locals()


@with_flags(constants=constant_flags, out=output_flags)
def command(
    findings: Annotated[float, Option(metavar="N", help="The results, files or facts that the task takes in.")],
    constants: dict[str, Any],
    out: Output,
    measured: Annotated[
        list[Path] | None, Option("--from", metavar="RESULT.json", help="An audit or a retention check.")
    ] = None,
    shape: Annotated[str | None, Option(metavar="JSON", help="Also give the yield of a tree: [4, [2, 3]].")] = None,
) -> None:
    """How many tiers of agents should a task use, and how wide?"""
    try:
        parsed = shape and json.loads(shape)
    except (ValueError, RecursionError):
        raise InputError(
            "--shape is not JSON. Write each agent as its findings or its subagents: [4, [2, 3]]."
        ) from None
    result = thinkroom.tree(findings, measured=measured or (), shape=parsed, **constants)
    out.finish(result)
