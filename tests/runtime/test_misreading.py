"""The product says how it read a file, and notices when it has probably misread."""

import gzip
import json
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import solution, sums, write_rows

SIGNS = {"zero": "near zero", "unparsed": "are unparsed", "unlike": "look unlike", "gold": "The gold answer appears"}


def signs(result):
    return {name for name, words in SIGNS.items() if any(words in warning for warning in result.warnings)}


def run(rows, model=None, **keywords):
    return thinkroom.run(rows, model, strategy="single", ledger=None, **keywords)


def test_one_line_says_how_a_file_was_read(cli):
    notes = "The customer has written twice before about this order."
    rows = [{"ticket": "Late", "label": "lost_parcel", "notes": notes, "tag": "a", "texts": ["lost parcel"]}]
    write_rows("t.jsonl", rows)
    line = (
        "Read 1 question from t.jsonl: question from 'ticket', gold from 'label', replies from 'texts'. "
        "Answers are labels. Long text left out: 'notes'."
    )
    _, out, errors = cli("run", "t.jsonl", "--strategy", "single", "--json", "--report", "page.html")
    assert (errors.splitlines()[0], json.loads(out)["how_read"]) == (line, [line])
    assert "Long text left out" in Path("page.html").read_text()
    assert "left out" not in run(rows, prompt="{notes} {question}").how_read[0]
    assert "id from 'ticket_id'" in run([rows[0] | {"ticket_id": "T-1"}]).how_read[0]
    assert "no gold" in run([{"question": "Q?", "solved": 1}], lambda prompt: "1").how_read[0]


@pytest.mark.parametrize(
    ("reply", "seen", "flag"),
    [
        (lambda n: f"Answer: {n}", set(), ""),
        (lambda n: f"Answer: {n + n % 2 * 100}", set(), ""),
        (lambda n: f"Answer: {n + 100}", {"zero"}, "--column answer="),
        (lambda n: "It is hard to say." if n % 2 else f"Answer: {n}", {"unparsed"}, "--prompt"),
        (lambda n: f"RESULT={n}; checks=200" if n % 4 else f"{n}", {"gold"}, "--grader regex:"),
    ],
)
def test_each_sign_has_a_warning_with_an_example_and_a_flag(reply, seen, flag):
    def model(prompt):
        return reply(solution(prompt))

    rows = sums(24, start=10)
    results = [
        run(rows, model),
        thinkroom.plan(rows, model, revisions=0, samples=2, max_calls=2, ledger=None),
        thinkroom.compare(rows, model, strategies=["single", "vote:n=2"], ledger=None),
    ]
    for result in results:
        assert signs(result) == seen
        warnings = [warning for warning in result.warnings if "For example, in question" in warning]
        assert all(flag in warning for warning in warnings) and bool(warnings) == bool(seen)


def test_answers_that_look_unlike_the_golds():
    cities = ["Oslo", "Lima", "Rome", "Bern"]
    letters = run([{"question": "Q?", "gold": city, "texts": ["Answer: B"]} for city in cities])
    assert "they are letters, and the gold answers are words" in letters.warnings[0]
    indexes = run([{"gold": str(n), "answers": [city]} for n, city in enumerate(cities)])
    assert signs(indexes) == {"unlike"}
    prose = "It rains on most days of the year in {}, so bring a coat"
    essays = run([{"question": "Q?", "gold": prose.format(city), "texts": ["Answer: wet"]} for city in cities])
    assert "--judge" in essays.warnings[0]


def test_a_gold_that_is_only_weighed_is_no_sign():
    rows = [{"gold": gold, "texts": ["There is no sign against it.\nAnswer: yes"]} for gold in ["yes", "no"] * 10]
    assert signs(run(rows)) == set()


def test_a_shared_page_has_the_warning_without_its_example():
    result = run(sums(8), lambda prompt: "Answer: 987", redact=True)
    assert (signs(result), "987" in json.dumps(result.warnings)) == ({"zero"}, False)


def test_real_replies_raise_no_alarm(shared_data):
    for path in sorted((shared_data / "graded").glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            logged = [json.loads(line) for line, _ in zip(lines, range(80), strict=False)]
        if "options" in logged[0]:
            rows = [{"choices": row["options"], "gold": row["answer"], "texts": [row["text"]]} for row in logged]
        elif "ground_truth" in logged[0]:
            rows = [{"gold": row["ground_truth"], "texts": [row["6b_finetuning"]["solution"]]} for row in logged]
        else:
            rows = [{"gold": row["gold"], "texts": row["texts"]} for row in logged]
        result = run(rows)
        assert (path.name, signs(result) - {"unparsed"}, result.accuracy > 0.1) == (path.name, set(), True)


def test_a_dry_run_shows_the_request_that_a_run_sends(cli, server):
    write_rows("q.jsonl", [{"question": "Which [red]one[/red]?", "choices": ["tin", "oak"], "answer": "A"}])
    flags = ["q.jsonl", "-m", "openai/m", "--base-url", server.url, "--system", "Be brief."]
    run_flags = ["run", *flags, "--strategy", "single:cap=50"]
    shown = json.loads(cli(*run_flags, "--dry-run", "--json")[1])["first_request"]
    assert not server.asked
    cli(*run_flags)
    assert (shown["messages"], shown["max_tokens"]) == (server.asked[0].body["messages"], 50)
    for command in (run_flags, ["plan", *flags], ["compare", *flags, "--strategy", "single", "--strategy", "vote:n=3"]):
        assert "[system] Be brief.\n[user]\nWhich [red]one[/red]?\n\nA. tin\nB. oak\n" in cli(*command, "--dry-run")[1]
    assert "Which" not in cli(*run_flags, "--dry-run", "--redact")[1]
