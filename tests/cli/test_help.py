"""`--help` shows an example, then the few flags that most users need, then the rest under headings."""

import re
import shlex
import subprocess
import sys

import pytest
import typer

from thinkroom.cli import app
from thinkroom.cli.help_pages import OTHER, PAGES

PROGRAM = typer.main.get_command(app)
CHECKS = PROGRAM.commands["check"].commands
COMMANDS = {name: command for name, command in PROGRAM.commands.items() if name != "check"} | CHECKS
EXAMPLES = [(name, example.command) for name, page in PAGES.items() for example in page.examples]


def flags_of(command):
    return {form for parameter in command.params for form in parameter.opts if form.startswith("-")}


@pytest.mark.parametrize("name", COMMANDS)
def test_an_example_comes_first_and_every_flag_stands_once_under_a_topic(name, cli):
    _, shown, _ = cli(*(["check"] if name in CHECKS else []), name, "--help")
    headings = re.findall(r"^(\w.*):$", shown, re.M)
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", shown, re.M)

    assert headings[0].startswith("Example")
    assert OTHER not in headings
    assert sorted(listed) == sorted({"--help"} | {flag for flag in flags_of(COMMANDS[name]) if flag.startswith("--")})
    assert listed[: len(PAGES[name].common.split())] == PAGES[name].common.split()


@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_an_example_uses_real_flags_and_runs_if_it_needs_no_model(name, example, cli):
    _, *words = shlex.split(example)
    assert {word for word in words if word.startswith("-")} <= flags_of(COMMANDS[name])
    if "example:" in example or name == "tree":
        assert cli(*words)[0] == 0


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "thinkroom", "plan", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"\| +(typer|numpy|scipy|matplotlib|openai|rich|jinja2)$", imports, re.M) == ["typer"]
