"""Pages call models, prompts and arms by names that are short, distinct and telling."""

from pathlib import Path

import thinkroom
from tests.support.data import bank, solution, sums, write_rows
from thinkroom.report import page_of
from thinkroom.report.abbreviations import short_forms
from thinkroom.report.html import html

LONG = "a-very-long-name-of-a-model-{}-that-goes-on-and-on-and-on"


def test_short_forms_are_distinct():
    forms = short_forms([LONG.format("v1"), LONG.format("v2"), "recorded:a", "python:a", "recorded:b"])
    assert len(set(forms.values())) == 5
    assert "v1" in forms[LONG.format("v1")] and max(map(len, forms.values())) < 40
    assert (forms["recorded:a"], forms["recorded:b"]) == ("recorded:a", "b")


def test_a_long_name_is_whole_only_once_and_a_run_is_priced_per_thousand():
    name = LONG.format("v1")
    rows = [row | {"usd": [2e-4]} for row in bank(5, 1)]
    page = html(thinkroom.run(write_rows(f"{name}.jsonl", rows), strategy="single"))
    assert page.count(f"recorded:{name}") == 1 and "Names that were shortened" in page
    assert "$0.200 per 1,000 questions" in page


def test_recorded_arms_have_plain_names_on_the_page_only():
    files = [
        write_rows(f"{name}.jsonl", [row | {"usd": [usd]} for row in bank(20, 1, seed)])
        for seed, (name, usd) in enumerate([("small", 2e-5), ("large", 3e-4)])
    ]
    result = thinkroom.compare(files)
    arms = page_of(result).tables[0]
    cost = arms.header.index("$ per 1,000")
    assert [(row[1], row[cost]) for row in arms.rows] == [("small", "$0.0200"), ("large", "$0.300")]
    assert [arm.name for arm in result.arms] == ["recorded:small", "recorded:large"]


def test_prompts_are_named_by_where_they_differ_unless_the_page_is_redacted():
    def model(prompt):
        return f"Answer: {solution(prompt) if 'Carefully' in prompt else 0}"

    prompts = ["Solve {question} <b>Hastily.", "Solve {question} Carefully."]
    result = thinkroom.compare(sums(30), model, prompts=prompts, ledger=None)
    assert page_of(result).decision.startswith("prompt 2 (“…Carefully.”) is better")
    assert "&lt;b&gt;Hastily" in html(result) and "<b>Hastily" not in html(result)
    assert "Hastily" not in str(result.to_dict())
    thinkroom.write_report(result, "page.html", redact=True)
    assert "Hastily" not in Path("page.html").read_text()


def test_a_long_name_is_abbreviated_in_the_terminals_table(cli):
    files = [write_rows(f"{LONG.format(seed)}.jsonl", bank(10, 1, seed)) for seed in range(2)]
    _, out, _ = cli("compare", *files)
    assert "a-very-long-name…" in out


def test_names_that_would_fold_a_terminals_table_become_letters_with_a_key(cli):
    files = [write_rows(f"{LONG.format(version)}.jsonl", bank(30, 4)) for version in ("v1", "v2")]
    _, shown, _ = cli("plan", *files, "--strategy", "single", "--target", "50%", "--precision", "60%")
    rows = shown.partition("─\n")[2].partition("\n\n")[0].splitlines()
    assert [row.lstrip("> ").split()[:2][-1] for row in rows[:2]] == ["A", "B"]
    assert [row.split()[0] for row in rows[2:]] == ["A:", "B:"]
    assert "v1" in rows[2] and "v2" in rows[3]
