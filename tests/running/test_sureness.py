"""What a run says of its answers with no gold."""

import pytest

import thinkroom
from tests.support.data import write_rows

SAMPLES = {"sure": "AAAA", "split": "ABCA", "nearly": "AAAB", "mostly silent": [None, None, None, "C"]}
ROWS = [{"id": name, "question": f"Is it {name}?", "answers": list(answers)} for name, answers in SAMPLES.items()]


def test_a_vote_says_how_often_samples_agree_and_lists_the_least_sure(cli):
    run = thinkroom.run(ROWS, strategy="vote:n=4")
    assert (run.accuracy, run.agreement, run.unanimous) == (None, pytest.approx(10 / 16), 1 / 4)
    assert [doubt.id for doubt in run.least_sure] == ["mostly silent", "split", "nearly"]
    assert "Is it split?" in cli("run", write_rows("q.jsonl", ROWS), "--strategy", "vote:n=4")[1]
    assert thinkroom.run(ROWS, strategy="vote:n=4", redact=True).least_sure == []


def test_one_sample_is_not_said_to_agree_with_itself():
    run = thinkroom.run(ROWS, strategy="single")
    assert (run.agreement, run.unanimous, run.least_sure) == (None, None, [])
