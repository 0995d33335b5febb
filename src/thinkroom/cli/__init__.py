"""The command line: it parses, calls one function and shows the result. Heavy imports wait until a command runs."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

import thinkroom
from thinkroom.cli import commands
from thinkroom.cli.help import CommandWithHelp, ProgramWithHelp
from thinkroom.cli.output import say

app = typer.Typer(cls=ProgramWithHelp, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
check = typer.Typer(no_args_is_help=True, help="Test a model on long procedures, vague words or summaries.")
app.add_typer(check, name="check")
for command in (
    commands.plan,
    commands.run,
    commands.serve,
    commands.compare,
    commands.lint,
    commands.audit,
    commands.tree,
    commands.ledger,
):
    app.command(cls=CommandWithHelp)(command)
for command in (commands.steps, commands.referents, commands.retention):
    check.command(cls=CommandWithHelp)(command)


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
    """Run the command line. An expected error is one line on stderr, and an exit code."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    gc.set_threshold(50_000)  # imports and replays make many objects and few cycles
    atexit.register(gc.freeze)  # or Python would search them all for garbage as it exits
    try:
        app(prog_name="thinkroom")
    except thinkroom.ThinkroomError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_code)
