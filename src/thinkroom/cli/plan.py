"""thinkroom plan"""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import thinkroom
from thinkroom.cli.output import Output
from thinkroom.cli.shared import Files, Texts, model_flags, output_flags, task_flags, with_flags
from thinkroom.cli.spending import call


@with_flags(models=model_flags, task=task_flags, out=output_flags)
def command(
    files: Files,
    models: dict[str, Any],
    task: dict[str, Any],
    out: Output,
    budget: Annotated[str | None, Option(metavar="AMOUNT", help="The most to spend on a mean question.")] = None,
    tolerance: Annotated[float, Option(metavar="POINTS", help="Accuracy to give up for a lower cost.")] = 0.5,
    max_calls: Annotated[int | None, Option(metavar="N", help="The most calls a question.  [default: 40]")] = None,
    strategy: Annotated[Texts, Option(metavar="SPEC", help="Forecast these candidates only.")] = None,
    samples: Annotated[int | None, Option(metavar="K", help="The probe's samples a question.")] = None,
    cap: Annotated[str | None, Option(metavar="TOKENS", help="The probe's cap on output.")] = None,
    revisions: Annotated[
        int | None, Option(metavar="N", help="Questions on which reading is tried; 0 for none.  [default: 60]")
    ] = None,
    confirm: Annotated[bool, Option("--confirm", help="Test the recommendation on held-back questions.")] = False,
    output: Annotated[Path | None, Option("-o", "--output", metavar="PATH", help="Write the plan file.")] = None,
) -> None:
    """Probe a model, forecast every strategy, and recommend one."""
    from thinkroom.models import is_named
    from thinkroom.runtime.files import check_target

    if output:
        check_target(output, [*files, models["ledger"]])
    plan = call(
        thinkroom.plan,
        files,
        budget=budget,
        tolerance=tolerance,
        max_calls=max_calls,
        strategies=strategy or (),
        samples=samples,
        cap=cap,
        revisions=revisions,
        confirm=confirm,
        **task,
        **models,
    )
    if output and plan.candidates:
        plan.save(output)
    next_command = ""
    if plan.recommended:
        model = "" if all(map(is_named, plan.recommended.models)) else " -m MODEL" * len(plan.recommended.models)
        run = f"thinkroom run NEW_QUESTIONS --plan {shlex.quote(str(output))}{model} -o answers.jsonl"
        next_command = run if output else "add -o plan.json to keep this plan for thinkroom run"
    out.finish(plan, next_command)
