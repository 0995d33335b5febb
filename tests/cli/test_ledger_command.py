import csv
import json
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import read_rows, solution, sums, write_rows
from tests.support.server import Say


def test_spend_by_model_and_exports(server, cli):
    server.script = lambda asked: Say(f"=1+1 Answer: {solution(asked.prompt) + asked.repeat % 2}", 10 + asked.repeat)
    options = {"base_url": server.url, "samples": 3, "strategies": ["single"]}
    live = thinkroom.plan(sums(5), ["openai/a,price_in=1,price_out=2", "openai/b"], **options).probes[0]
    priced, unpriced = json.loads(cli("ledger", "--json")[1])["models"]
    assert (priced["calls"], priced["input_tokens"], unpriced["usd"]) == (15, 300, None)
    assert "15 with no known price" in cli("ledger")[1]

    assert cli("ledger", "--samples", "s.jsonl")[0] == 2
    assert cli("ledger", "-m", "openai/a", "--samples", "s.jsonl", "--calls", "calls.csv")[0] == 0
    assert thinkroom.plan("s.jsonl", strategies=["single"]).probes[0].accuracy == pytest.approx(live.accuracy)
    rows = list(csv.DictReader(Path("calls.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["text"][:2]) == (15, "'=")
    cli("ledger", "--calls", "calls.jsonl")
    assert read_rows("calls.jsonl")[0]["text"].startswith("=1+1")


def test_no_ledger_is_no_error_and_makes_none(cli):
    assert (cli("ledger")[:2], list(Path().iterdir())) == ((0, ".thinkroom/ledger.db holds no calls.\n"), [])


def test_a_terminal_is_asked_before_a_large_spend(server, cli, monkeypatch):
    questions = []
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, **_: questions.append((question, len(server.asked))))
    args = ["run", write_rows("q.jsonl", sums(2)), "-m", "openai/m", "--base-url", server.url, "--strategy", "single"]
    cli(*args, "--price", "0/1000")
    cli(*args, "--price", "0/1", "--ledger", "cheap.db")
    cli(*args, "--price", "0/1000", "--ledger", "sure.db", "--yes")
    assert [("$8.19" in question, sent) for question, sent in questions] == [(True, 0)]
