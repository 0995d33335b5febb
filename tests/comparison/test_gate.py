"""The gate of a suite of fixed size, and what a comparison says of changes and costs."""

import json
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import bank, sums, write_rows


def suite(name, questions, broken=(), tokens=20):
    rows = sums(questions)
    return write_rows(
        name, [row | {"answers": [str(row["answer"] + (row["id"] in broken))], "tokens": [tokens]} for row in rows]
    )


def test_ten_broken_of_two_hundred_fail_one_look_and_are_listed(cli):
    files = suite("old.jsonl", 200), suite("new.jsonl", 200, broken=range(10))
    code, text, _ = cli("compare", *files, "--gate", "--fixed", "--report", "gate.html")
    assert code == 1
    for shown in (text, Path("gate.html").read_text()):
        assert all(f"What is {n} + 1?" in shown and f"{n + 2} (wrong)" in shown for n in range(10))
    result = json.loads(cli("compare", *files, "--gate", "--fixed", "--json")[1])
    assert (result["gate"], result["p_value"]) == ("failed", pytest.approx(2 / 2**10, rel=1e-4))
    changed = {change["id"]: change["answers"] for change in result["changed"]}
    assert changed == {n: [str(n + 1), str(n + 2)] for n in range(10)}


def test_an_identical_change_passes_a_strict_gate_on_six_hundred(cli):
    files = [suite(name, 600, broken=range(0, 600, 7)) for name in ("old.jsonl", "new.jsonl")]
    assert cli("compare", *files, "--gate", "--strict", "--fixed")[0] == 0
    code, text, _ = cli("compare", *files, "--gate", "--strict")
    assert code == 1 and "detect a regression of 3.4 points" in " ".join(text.split()) and "--fixed" in text


def test_one_look_is_not_taken_before_all_the_questions_are_answered(server):
    server.script = lambda asked: f"Answer: {1 if asked.body['model'] == 'old' else 2}"
    rows = [row | {"answer": 1} for row in sums(100)]
    arms = ["openai/old,cap=10", "openai/new,cap=10"]
    result = thinkroom.compare(rows, arms, gate=True, fixed=True, spend=2000, base_url=server.url)
    assert result.stopped and result.gate != "failed" and len(server.asked) > 20


def test_changes_are_redacted(cli):
    files = suite("old.jsonl", 50), suite("new.jsonl", 50, broken=[41])
    _, text, _ = cli("compare", *files, "--redact", "--json", "--report", "page.html")
    assert len(json.loads(text)["changed"]) == 1
    assert "What is" not in text + Path("page.html").read_text()


def test_the_cheaper_of_arms_that_cannot_be_told_apart_is_named(cli):
    files = [
        suite("poor.jsonl", 300, broken=range(200), tokens=1),
        suite("dear.jsonl", 300, broken=range(20), tokens=900),
        suite("fair.jsonl", 300, broken=range(20, 42), tokens=300),
    ]
    result = thinkroom.compare(files)
    assert (result.verdict, result.cheapest) == ("undecided", 2)
    assert all(arm.interval[0] < arm.accuracy < arm.interval[1] for arm in result.arms)
    assert "fair is the cheaper" in " ".join(cli("compare", *files)[1].split())


def test_unused_recorded_samples_are_offered_before_more_questions():
    files = [bank(100, 20, 1, (30, 20)), bank(100, 20, 2, (26, 24))]
    first = thinkroom.compare(files)
    assert (first.verdict, first.samples_available) == ("undecided", 20)
    assert any("--samples 20" in warning for warning in first.warnings)
    assert thinkroom.compare(files, samples=20).winner == 0
