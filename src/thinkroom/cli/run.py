"""thinkroom run"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import thinkroom
from thinkroom.cli.output import Output, say
from thinkroom.cli.shared import Files, model_flags, output_flags, task_flags, with_flags
from thinkroom.cli.spending import call


@with_flags(models=model_flags, task=task_flags, out=output_flags)
def command(
    files: Files,
    models: dict[str, Any],
    task: dict[str, Any],
    out: Output,
    plan: Annotated[Path | None, Option(metavar="PATH", help="A plan file; runs its recommendation.")] = None,
    strategy: Annotated[str | None, Option(metavar="SPEC", help="Such as vote:n=5,cap=512.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="PATH", help="Write the answers, as .jsonl or .csv.")
    ] = None,
) -> None:
    """Answer questions with a plan or a strategy."""
    from thinkroom.runtime.files import check_target, write_table

    if output:
        check_target(output, [*files, plan, models["ledger"]])
    run = call(thinkroom.run, files, plan=plan, strategy=strategy, **task, **models)
    if output and run.answers:
        write_table(output, run.answers[0].__struct_fields__, run.answers)
        say(f"Wrote {output}.")
    out.finish(run)
    if run.questions and run.outcomes.failed == run.questions:
        raise thinkroom.ThinkroomError(f"Every question failed: {run.answers[0].error}")
