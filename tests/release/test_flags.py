"""Every released flag is in its command's help, with its short form and its default."""

import json
import re
from pathlib import Path

import pytest

from tests.release.frozen import read
from tests.release.usage import command_line, examples

FLAGS = read("surface.json")["flags"]
ENTRY = re.compile(r"^  (-\S.*(?:\n {3,}.*)*)", re.M)
"""One flag in the help: a line such as `  -m, --model MODEL  ...`, and the indented lines that go on from it."""
DEFAULT = re.compile(r"\[default: \(?([^\]);]+)")
"""The value in `[default: 0.5]` or `[default: (0.5)]`."""


def entries(help_text):
    """Return each flag's forms, whether it takes a value and its stated default, by its long form."""
    found = {}
    for entry in ENTRY.findall(help_text):
        words = re.split(r"\s{2,}", entry)[0].replace(",", " ").split()
        forms = [word for word in words if word.startswith("-")]
        default = DEFAULT.search(" ".join(entry.split()))
        takes_value = not words[-1].startswith("-")
        found |= dict.fromkeys(forms, (forms, takes_value, default[1] if default else None))
    return found


def number(text):
    return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_keeps_its_forms_and_its_default(cli, command):
    now = entries(cli(*command.split(), "--help")[1])

    assert "--help" in now
    assert set(FLAGS[command]) <= set(now)
    for flag, released in FLAGS[command].items():
        forms, takes_value, default = now[flag]
        assert released["short"] in (None, *forms), flag
        assert takes_value == released["takes_value"], flag
        if isinstance(released["default"], str):
            assert default == released["default"], flag
        elif takes_value and released["default"] is not None:
            assert default and number(default) == pytest.approx(released["default"]), flag


def test_the_examples_pass_every_flag_that_has_a_keyword():
    """The examples are run in test_results.py, and the flags without a keyword are run below."""
    for function, uses in examples("URL").items():
        passed = {word for keywords in uses for word in command_line(function, keywords)}
        left = set(FLAGS[function.replace("_", " ")]) - passed
        assert left <= {"--json", "--report", "--output", "--yes", "--strict"}, function


@pytest.mark.usefixtures("no_new_calls")
def test_the_flags_without_a_keyword(cli):
    samples = Path("samples.jsonl")
    assert cli("ledger", "--ledger", "ledger.db", "-m", "python:large", "--samples", samples)[0] == 0

    assert cli("plan", samples, "--strategy", "single", "--output", "plan.json", "--yes")[0] == 0
    assert cli("run", samples, "--plan", "plan.json", "--output", "rows.jsonl", "-y")[0] == 0
    assert cli("ledger", "--report", "page.html")[0] == 0
    assert "<html" in Path("page.html").read_text("utf-8")

    code, out, _ = cli("compare", samples, "--strategy", "single", "--strategy", "single:cap=100", "--strict", "--json")
    assert (code, json.loads(out)["gate"]) == (1, "undecided")
