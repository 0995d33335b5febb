"""What one command writes, another reads, and all name a model alike."""

import csv
import json
from pathlib import Path

import thinkroom
from tests.support.data import sums, write_rows


def test_runs_on_other_questions_are_not_compared_by_row_number(cli, server):
    for name, start in (("a", 0), ("b", 50), ("c", 0)):
        write_rows(f"{name}.jsonl", [{"question": row["question"], "answer": 1} for row in sums(3, start)])
        cli("run", f"{name}.jsonl", "-m", "openai/m", "--base-url", server.url, "--strategy", "single", "-o", name)
    code, _, error = cli("compare", "a", "b")
    assert (code, "another question" in error, cli("compare", "a", "c")[0]) == (2, True, 0)
    Path("c").write_text(Path("c").read_text().replace('"right"', '"Right"'))
    assert "c, row 1: Invalid enum value 'Right'" in cli("compare", "a", "c")[2]


def test_a_control_that_is_an_arm_already_is_not_added():
    samples = "example:sums"
    result = thinkroom.compare(samples, strategies=["single", "vote:n=7"], control=True)
    assert (len(result.arms), "is an arm already" in " ".join(result.warnings)) == (2, True)


def test_answers_as_csv_keep_formulas_as_text(cli, server):
    server.script = lambda asked: "Answer: -3" if "is 0" in asked.prompt else "Answer: =cmd()"
    args = ["-m", "openai/m", "--base-url", server.url, "--strategy", "single", "--grader", "regex:Answer: (.*)"]
    cli("run", write_rows("q.jsonl", sums(2)), *args, "-o", "a.csv")
    assert [row["answer"] for row in csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())] == [
        "-3",
        "'=cmd()",
    ]


def test_a_price_makes_no_other_model_and_pages_show_short_names(cli, server):
    Path("thinkroom.toml").write_text(f'[models]\nfast = "openai/m,base_url={server.url}"\n')
    cli("run", write_rows("q.jsonl", sums(1)), "-m", "fast", "--strategy", "single")
    out = cli("run", write_rows("q.jsonl", sums(2)), "-m", "fast", "--strategy", "single", "--price", "0.5/2")[1]
    assert "to openai/m, measured live" in out
    assert [model["calls"] for model in json.loads(cli("ledger", "-m", "fast", "--json")[1])["models"]] == [2]
    assert "base_url" in cli("compare", "q.jsonl", "-m", "fast", "-m", f"openai/m,base_url={server.root}")[1]
