"""Each answer's confidence, and abstaining. Plans are always scored on questions that they did not see."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm

import thinkroom
from tests.planning.models import model_of
from tests.support.data import bank, read_rows, sums, write_rows
from thinkroom.core.calibration import signals
from thinkroom.forecast.calibration import Calibrated
from thinkroom.forecast.episodes import Episodes
from thinkroom.report import charts_of, page_of


def calibration_error(run):
    confidence, right = np.array([(each.confidence, each.score) for each in run.answers]).T
    return np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(right)


def long_when_lost(questions, seed):
    """On a third of the questions the replies are long, and agree on a wrong answer more often than not."""
    rng = np.random.default_rng(seed)
    rows = []
    for row in range(questions):
        chance, length = (float(rng.random() < 0.4), 400) if rng.random() < 1 / 3 else (0.97, 100)
        tokens = np.ceil(length * rng.lognormal(0, 0.25, 5)).astype(int).tolist()
        rows.append(
            {
                "id": f"{seed}-{row}",
                "gold": "1",
                "answers": (rng.random(5) < chance).astype(int).tolist(),
                "tokens": tokens,
            }
        )
    return rows


def test_the_fit_is_that_of_an_independent_logistic_regression():
    rng = np.random.default_rng(0)
    shape = (20_000, 1)
    voters = rng.integers(1, 9, shape)
    lead = rng.integers(0, voters + 1)
    tokens = rng.choice([20.0, 60.0, 200.0], shape)
    right = rng.random(shape) < 0.3 + 0.5 * lead / voters - tokens / 1000
    episodes = Episodes(right * 1.0, np.ones(shape, bool), lead, voters, tokens, lead * 0, tokens * np.nan, tokens * 0)
    (ours,) = Calibrated(episodes, 1, right.mean()).stages
    inputs = sm.add_constant(np.hstack(signals(lead, voters, np.log1p(tokens) - np.log1p(60))))
    theirs = sm.Logit(right.ravel(), inputs).fit(disp=False).predict(inputs[:50])
    confidences = [ours.confidence(*(each[row, 0] for each in (lead, voters, tokens))) for row in range(50)]
    assert confidences == pytest.approx(theirs, abs=0.002)


@pytest.mark.parametrize("strategy", ["single", "vote:n=5", "vote:n=5,lead=2", "vote:n=3,cap=70"])
def test_confidence_is_calibrated_under_any_vote(strategy):
    plan = thinkroom.plan(bank(600, 5), strategies=[strategy])
    run = thinkroom.run(bank(2000, 5, seed=1, first_id=1000), plan=plan)
    assert calibration_error(run) < 0.05
    assert (run.coverage, any(each.abstained for each in run.answers)) == (None, False)


def test_length_shows_a_wrong_answer_on_which_all_agree(cli):
    probe = write_rows("probe.jsonl", long_when_lost(300, 0))
    assert cli("plan", probe, "--precision", "92%", "--max-calls", 3, "-o", "plan.json")[0] == 0
    _, out, _ = cli(
        "run", write_rows("new.jsonl", long_when_lost(1500, 1)), "--plan", "plan.json", "--json", "-o", "o.jsonl"
    )
    run, rows = json.loads(out), read_rows("o.jsonl")
    kept = [row["outcome"] == "right" for row in rows if not row["abstained"]]
    assert (run["coverage"], run["precision"]) == pytest.approx((len(kept) / 1500, np.mean(kept)))
    assert (run["precision"] >= 0.92, run["coverage"] > 0.65, run["accuracy"] < 0.85) == (True, True, True)
    assert all(row["answer"] is not None for row in rows)
    for name in ("coverage", "precision"):
        low, high = run["forecast"][f"{name}_interval"]
        assert low <= run[name] <= high


def test_a_vote_that_gains_no_accuracy_is_picked_for_telling_which_answers_to_keep():
    def rows(seed):
        rng = np.random.default_rng(seed)
        return [
            {"gold": "1", "answers": (rng.random(5) < (0.5 if row % 2 else 1)).astype(int).tolist()}
            for row in range(400)
        ]

    plan = thinkroom.plan(rows(0), max_calls=5, precision=0.93)
    run = thinkroom.run(rows(1), plan=plan)
    assert (plan.recommended.calls > 2, run.precision >= 0.93, run.coverage > 0.45) == (True, True, True)
    assert "Precision against coverage" in [chart.title for chart in charts_of(plan)]


def test_a_precision_out_of_reach_is_said_first_and_nothing_is_kept():
    rows = [{"gold": "1", "answers": [int(row % 4 > 0)] * 4} for row in range(200)]
    plan = thinkroom.plan(rows, max_calls=3, precision="95%")
    run = thinkroom.run(rows, plan=plan)
    assert page_of(plan).decision.startswith("No answers can be kept")
    assert (plan.recommended.coverage, plan.recommended.precision, run.coverage, run.precision) == (0, None, 0, None)


def test_a_probe_too_small_to_show_a_precision_says_so():
    plan = thinkroom.plan([{"gold": "1", "answers": [1] * 4}] * 30, max_calls=1, precision=0.99)
    assert "30 questions cannot show it" in plan.reason


def test_each_stage_of_a_cascade_has_its_own_confidence():
    def rows(seed, questions):
        rng = np.random.default_rng(seed)
        cheap = [
            {"id": row, "gold": "1", "answers": [1] * 4 if row % 2 else rng.integers(2, 999, 4).tolist()}
            for row in range(questions)
        ]
        return [cheap, [row | {"answers": (rng.random(4) < 0.6).astype(int).tolist()} for row in cheap]]

    run = thinkroom.run(rows(1, 2), plan=thinkroom.plan(rows(0, 200), strategies=["cascade"]))
    assert [each.confidence for each in run.answers] == pytest.approx([0.6, 1], abs=0.06)


def test_a_debate_and_a_vote_by_field_have_one_too():
    def unsure_of_odd(truth, rng):
        return f"Answer: {truth if truth % 2 or rng.random() < 0.4 else rng.randint(1000, 9999)}"

    plan = thinkroom.plan(sums(60), model_of(unsure_of_odd), strategies=["debate:n=3"], ledger=None)
    assert calibration_error(thinkroom.run(sums(200, 100), plan=plan, ledger=None)) < 0.1

    def objects(seed):
        rng = random.Random(seed)

        def texts(chance):
            return [
                json.dumps({name: 1 if rng.random() < chance else rng.randint(2, 4) for name in "ab"}) for _ in range(5)
            ]

        return [{"gold": {"a": 1, "b": 1}, "texts": texts(0.95 if row % 2 else 0.45)} for row in range(300)]

    run = thinkroom.run(objects(1), plan=thinkroom.plan(objects(0), strategies=["vote:n=5"], precision=0.9))
    assert (calibration_error(run) < 0.08, run.precision > 0.85, run.coverage > 0.45) == (True, True, True)


def test_an_application_gets_it_and_no_answer_gets_none():
    thinkroom.plan(long_when_lost(200, 0), strategies=["single"], precision=0.9).save("plan.json")
    plan = thinkroom.Plan.load("plan.json")
    replies = [
        {"text": text, "input_tokens": 1, "output_tokens": size} for text, size in (("1", 90), ("1", 10**4), ("", 90))
    ]
    short, long, silent = (plan.answer("Why?", lambda prompt, reply=reply: reply) for reply in replies)
    assert [each.abstained for each in (short, long, silent)] == [False, True, True]
    assert (short.confidence > 0.9 > long.confidence > 0.1, long.answer, silent.confidence) == (True, "1", 0)
    assert thinkroom.run(bank(1, 1), strategy="single").answers[0].confidence is None

    with thinkroom.Client(plan, lambda prompt: "1", system="Guess.") as client:
        assert "nor its confidence" in client.warnings[0]

    edited = json.loads(Path("plan.json").read_text())
    edited["recommended"]["threshold"] = None
    Path("plan.json").write_text(json.dumps(edited))
    assert not thinkroom.Plan.load("plan.json").answer("Why?", lambda prompt: replies[1]).abstained
    edited["recommended"]["threshold"] = 0.5
    edited["recommended"]["strategy"] = "vote:n=3"
    Path("plan.json").write_text(json.dumps(edited))
    with pytest.raises(thinkroom.InputError, match="should abstain"):
        thinkroom.Client("plan.json", lambda prompt: "1")
