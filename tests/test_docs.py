"""Commands fenced as `sh`, and code fenced as `python`, need no model and must work."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import thinkroom
from tests.support.data import ROOT
from thinkroom.cli import app
from thinkroom.strategies import STRATEGIES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli):
    Path("examples").symlink_to(ROOT / "examples")
    text, names = page.read_text(), {}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            command, _, target = line.partition(" > ")
            program, *args = shlex.split(command, comments=True)
            status, out, error = cli(*args)
            assert (program, status) == ("thinkroom", 0), f"{line}: {error}"
            if target:
                Path(target).write_text(out)
    assert not [link for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text) if not (page.parent / link).exists()]


def test_the_reference_names_every_flag_key_and_function():
    def flags(command):
        own = {name for parameter in command.params for name in parameter.opts if name.startswith("--")}
        return own.union(*map(flags, getattr(command, "commands", {}).values()))

    keys = {key for strategy in STRATEGIES.values() for key in strategy.parameters}
    words = set(re.findall(r"[\w-]+", (ROOT / "docs/reference.md").read_text()))
    assert (flags(typer.main.get_command(app)) | keys | set(thinkroom.__all__)) - words == set()
