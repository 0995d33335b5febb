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

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_page_and_a_heading(page):
    broken = []
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose_of(page)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


@each_page
def test_examples_run(page, cli):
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


def test_the_reference_names_every_flag_key_and_function():
    def flags(command):
        own = {name for parameter in command.params for name in parameter.opts if name.startswith("--")}
        return own.union(*map(flags, getattr(command, "commands", {}).values()))

    keys = {key for strategy in STRATEGIES.values() for key in strategy.parameters}
    words = set(re.findall(r"[\w-]+", (ROOT / "docs/reference.md").read_text()))
    assert (flags(typer.main.get_command(app)) | keys | set(thinkroom.__all__)) - words == set()


@each_page
def test_every_command_that_is_shown_has_the_flags_that_it_is_given(page):
    """Most commands that need a model cannot be run here."""
    program = typer.main.get_command(app)
    commands = program.commands | program.commands["check"].commands
    text = page.read_text().replace("\\\n", " ")
    unknown = set()
    for name, rest in re.findall(r"(?:^ *|`|\$ )thinkroom (?:check )?(\w+) ([^`\n]*)", text, re.M):
        if name in commands:
            known = {form for parameter in commands[name].params for form in parameter.opts} | {"--help"}
            unknown |= set(re.findall(r"(?<!\S)--?[a-z][\w-]*", rest)) - known
    assert unknown == set()
