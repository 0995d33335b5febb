"""A served plan is watched."""

import json
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import sums
from tests.support.server import Raw, Say
from tests.support.serving import serving


def test_a_plan_stores_what_its_probe_saw_under_its_own_cap():
    rows = [
        {"gold": "1", "answers": ["1", "1.0", "1", "1"], "tokens": [5, 5, 5, 5]},
        {"gold": "1", "answers": ["1", "1", "2", None], "tokens": [5, 5, 5, 5]},
        {"gold": "1", "answers": ["1", "1", "1", "1"], "tokens": [5, 5, 5, 50]},
    ]
    many = [row | {"id": number} for number, row in enumerate(rows * 100)]
    expected = thinkroom.plan(many, strategies=["vote:n=3,cap=10"], ledger=None).expected
    assert expected.disagreement.mean == pytest.approx((0 + 5 / 6 + 3 / 6) / 3, abs=0.002)
    assert (expected.cut_off.mean, expected.unparsed.mean) == pytest.approx((1 / 12, 1 / 12), abs=0.002)
    assert 300 <= expected.disagreement.requests <= 600


@pytest.mark.parametrize(
    ("later", "moved"),
    [
        (lambda asked: Say(), []),
        (lambda asked: Raw(400) if asked.repeat % 3 else Say(), []),
        (lambda asked: f"Answer: {asked.repeat}", ["agreement"]),
        (lambda asked: Say(input=200), ["cost"]),
        (lambda asked: Say(cut=True), ["agreement", "cut_offs"]),
        (lambda asked: "I cannot say.", ["agreement", "unparsed"]),
    ],
)
def test_the_metrics_and_one_line_of_the_log_name_what_moved(server, model, caplog, later, moved):
    rows = [row | {"answer": 1, "answers": ["1"] * 4, "tokens": [10] * 4, "input_tokens": 20} for row in sums(100)]
    thinkroom.plan(rows, strategies=["vote:n=2"], grader="number", ledger=None).save("sums.json")
    server.script = later
    with serving("sums.json", model=model) as site:
        for _ in range(40):
            site.post()
        signals = ("agreement", "cut_offs", "unparsed", "cost")
        assert [signal for signal in signals if site.metric("drift_alarm", plan="sums", signal=signal)] == moved
    lines = [record.message for record in caplog.records if "Drift" in record.message]
    assert sorted(line.split(", ")[1].partition(":")[0] for line in lines) == moved


def test_an_edited_plan_is_not_held_to_the_figures_of_another_candidate(server, model):
    rows = [row | {"answer": 1, "answers": ["1"] * 4, "tokens": [10] * 4, "input_tokens": 20} for row in sums(100)]
    plan = thinkroom.plan(rows, strategies=["single"], grader="number", ledger=None).to_dict()
    plan["recommended"]["strategy"] = "vote:n=5"
    Path("sums.json").write_text(json.dumps(plan))
    with serving("sums.json", model=model) as site:
        assert {site.post().json()["thinkroom"]["calls"] for _ in range(35)} == {5}
        assert site.metric("drift_alarm") == 0
