"""Every report shows some failures, unless it is to be shared."""

from pathlib import Path

import pytest

import thinkroom
from tests.support.data import write_rows

COMMANDS = {
    "plan": ["--strategy", "single"],
    "run": ["--strategy", "single"],
    "compare": ["--strategy", "single", "--strategy", "vote:n=2"],
}
SECRETS = ("Ann's question", "My <b>reply", "Lyonnais", "Paris 0")


@pytest.mark.parametrize("command", COMMANDS)
def test_failures_are_listed_as_text_and_can_be_left_out(cli, command, monkeypatch):
    monkeypatch.setattr("thinkroom.report.html.charts_of", lambda result: [])
    texts = ["My <b>reply\x1b[2J.\nAnswer: Lyonnais"] * 2
    write_rows("q.jsonl", [{"question": "Ann's question", "answer": "Paris 0", "texts": texts}])
    _, out, _ = cli(command, "q.jsonl", *COMMANDS[command], "--report", "page.html")
    page = Path("page.html").read_text()
    assert all(secret in out for secret in SECRETS) and "\x1b" not in out
    assert "My &lt;b&gt;reply" in page and "Paris 0" in page

    _, *shown = cli(command, "q.jsonl", *COMMANDS[command], "--report", "page.html", "--redact", "--json")
    shown.append(Path("page.html").read_text())
    assert not any(word in text for word in ("Ann", "Lyonnais", "Paris") for text in shown)


def test_a_result_in_python_can_be_written_without_them():
    run = thinkroom.run([{"question": "Ann's question", "answer": 1, "texts": ["2"]}], strategy="single")
    thinkroom.write_report(run, "page.html", redact=True)
    assert ("Ann" in Path("page.html").read_text(), len(run.failures)) == (False, 1)
