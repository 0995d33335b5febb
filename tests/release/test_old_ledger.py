"""A ledger of version 1 serves every call that it holds, and reports what it did."""

import csv
import json
from pathlib import Path

import pytest

import thinkroom
from tests.release.frozen import FOLDER, assert_holds, read, without
from tests.release.usage import call, command_line, uses_callables, with_callables
from tests.support.data import read_rows

pytestmark = pytest.mark.usefixtures("no_new_calls")

RUNS = read("runs.json")
CHECKS = read("checks.json")
TOTALS = read("exports/totals.json")
LEDGER = ("ledger", "--ledger", "ledger.db", "--json")


@pytest.mark.parametrize("name", RUNS)
def test_a_run_gives_the_same_answers_calls_tokens_and_cost(name):
    released = RUNS[name]

    result = call("run", released["keywords"])

    assert result.billed_calls == 0
    assert_holds(result.answers, released["rows"], "answers")
    assert_holds(result, without(released["result"], "warnings"))
    assert_holds(result.to_dict(), without(released["result"], "warnings"))
    assert_holds(thinkroom.ledger("ledger.db"), TOTALS)


@pytest.mark.parametrize("name", [name for name, run in RUNS.items() if not uses_callables(run["keywords"])])
def test_the_command_gives_the_same_result_and_rows(cli, name):
    released = RUNS[name]

    code, out, error = cli(*command_line("run", released["keywords"]), "--json", "-o", "rows.jsonl")

    assert code == 0, error
    assert_holds(read_rows("rows.jsonl"), released["rows"], "rows")
    assert_holds(json.loads(out), without(released["result"], "warnings"))


@pytest.mark.parametrize("name", [name for name, run in RUNS.items() if "answers" in run])
def test_a_plan_gives_the_same_answer_to_one_question(name):
    keywords, released = RUNS[name]["keywords"], RUNS[name]["answers"]
    plan = thinkroom.Plan.load(keywords["plan"])
    options = with_callables(without(keywords, "plan", "questions", "limit"))
    rows = read_rows(keywords["questions"])[: len(released)]

    answers = [plan.answer(row["question"], choices=row.get("choices", ()), **options) for row in rows]

    assert_holds(answers, released, "answers")


@pytest.mark.parametrize("function", CHECKS)
def test_a_check_finds_its_calls(function):
    released = CHECKS[function]["result"]

    result = call(function, CHECKS[function]["keywords"])

    assert (result.billed_calls, result.reused_calls, result.items) == (0, released["reused_calls"], released["items"])


def test_the_totals_and_the_calls_are_the_same(cli):
    code, out, error = cli(*LEDGER, "--calls", "calls.jsonl")

    assert code == 0, error
    assert_holds(json.loads(out), TOTALS)
    assert_holds(read_rows("calls.jsonl"), read("exports/calls.jsonl.gz"), "calls")


def test_the_calls_of_one_model_are_the_same_as_csv(cli):
    def rows(path):
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    model = stored_name("anthropic/small,base_url=")

    assert cli(*LEDGER, "-m", model, "--calls", "calls.csv")[0] == 0
    assert_holds(rows("calls.csv"), rows(FOLDER / "exports/calls-anthropic.csv"), "calls")


@pytest.mark.parametrize(("kind", "model"), [("provider", "openai/small,base_url="), ("callable", "python:small")])
def test_the_samples_are_the_same(cli, kind, model):
    assert cli(*LEDGER, "-m", stored_name(model), "--samples", "samples.jsonl")[0] == 0
    assert_holds(read_rows("samples.jsonl"), read(f"exports/samples-{kind}.jsonl"), "samples")


def stored_name(start):
    (name,) = [spend["model"] for spend in TOTALS["models"] if spend["model"].startswith(start)]
    return name
