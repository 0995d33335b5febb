"""The command line: one thin file per command. Heavy imports wait until a command runs."""

import gc
import os
import sys
from typing import Annotated

import typer

import thinkroom
from thinkroom.cli import audit, check, compare, ledger, lint, plan, run, tree
from thinkroom.cli.output import say

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("plan")(plan.command)
app.command("run")(run.command)
app.command("compare")(compare.command)
app.add_typer(check.app, name="check")
app.command("lint")(lint.command)
app.command("audit")(audit.command)
app.command("tree")(tree.command)
app.command("ledger")(ledger.command)


def _version(asked: bool) -> None:
    if asked:
        print(f"thinkroom {thinkroom.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Should your LLM task think longer, vote, debate, revise or delegate, and what will it cost?"""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    gc.set_threshold(50_000)  # imports and replays make many objects and few cycles
    try:
        app(prog_name="thinkroom")
    except thinkroom.ThinkroomError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_code)
