"""Plans that go by scores: cascades, weighted votes and best-of-n, on simulated files whose truth is known."""

import json
from pathlib import Path

import numpy as np
import pytest

import thinkroom
from tests.support.data import write_rows
from thinkroom import InputError
from thinkroom.planning.shortlist import shortlist
from thinkroom.report import page_of


def recorded(accuracies, usd, questions=300, samples=1, telling=1.5, seed=0):
    """Return a file for each model. A right sample scores `telling` standard deviations above a wrong one."""
    rng = np.random.default_rng(seed)
    ease = rng.normal(size=(questions, 1))
    files = []
    for accuracy, price in zip(accuracies, usd, strict=True):
        luck = ease + rng.normal(size=(questions, samples))
        right = luck > np.quantile(luck, 1 - accuracy)
        answers = np.where(right, 0, rng.integers(1, 4, right.shape))
        scores = telling * right + rng.normal(size=right.shape)
        columns = {"answers": answers.astype(str), "right": right, "scores": scores, "usd": np.full(right.shape, price)}
        files.append(
            [{"id": row} | {name: values[row].tolist() for name, values in columns.items()} for row in range(questions)]
        )
    return files


def weighed(plan):
    return [candidate for candidate in plan.candidates if candidate.weighing]


def test_a_cascade_by_score_reaches_the_target_on_new_questions_for_far_less():
    models = ([0.7, 0.8, 0.9], [0.001, 0.004, 0.02])
    plan = thinkroom.plan(recorded(*models), target=0.89)
    pick = plan.recommended
    assert pick.strategy.startswith("cascade:rule=") and plan.cost == "usd"
    assert "while the answer is in doubt" in pick.summary and "reach rows#" in plan.reason

    plan.save("plan.json")
    run = thinkroom.run(recorded(*models, questions=1500, seed=1), plan="plan.json")
    assert pick.interval[0] < run.accuracy < pick.interval[1]
    assert run.usd == pytest.approx(pick.usd, rel=0.25)
    assert run.usd < 0.02 / 2
    assert np.mean([answer.confidence for answer in run.answers]) == pytest.approx(run.accuracy, abs=0.04)


def test_the_run_does_just_what_the_forecast_played():
    """With one sample a question there is no order to draw, so on the probe they differ only by shrinking."""
    files = recorded([0.6, 0.7, 0.85], [0.001, 0.002, 0.01], questions=120)
    for row in files[0][::7]:
        row["scores"] = [None]
    for row in files[1][::9]:
        row |= {"answers": [None], "right": [False]}
    plan = thinkroom.plan(files)
    assert {len(candidate.models) for candidate in weighed(plan)} == {2, 3}
    for candidate in weighed(plan)[::3]:
        run = thinkroom.run(files, plan=plan, strategy=candidate.strategy)
        assert (run.usd, run.calls) == pytest.approx((candidate.usd, candidate.calls))

    (fixed,) = thinkroom.plan(files, strategies=["weighted:n=3"]).candidates
    plan.candidates.append(fixed)
    assert thinkroom.run(files, plan=plan, strategy="weighted:n=3").accuracy == pytest.approx(fixed.accuracy, abs=0.004)


def test_a_score_that_says_nothing_is_ignored():
    plan = thinkroom.plan(recorded([0.6], [0.001], samples=4, telling=0), max_calls=4)
    (probe,) = plan.probes
    assert not probe.scores.used and probe.scores.auc == pytest.approx(0.5, abs=0.05)
    assert not weighed(plan)
    assert page_of(plan).tables[1].rows[0][-1].endswith("unused")


def test_the_best_of_many_equal_models_is_not_promised_a_gain_by_luck():
    """Each is right on a random half, with answers that never agree, so no team can beat a half."""
    claims = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        files = [
            [
                {
                    "id": row,
                    "answers": [f"m{model}"],
                    "right": [bool(rng.random() < 0.5)],
                    "scores": [rng.random()],
                    "usd": [1 + model],
                }
                for row in range(100)
            ]
            for model in range(6)
        ]
        plan = thinkroom.plan(files)
        assert len(plan.recommended.models) == 1
        claims.append(plan.recommended.interval[0] <= 0.5)
    assert all(claims)


def test_a_weighted_vote_beats_a_plain_one_and_stops_early():
    plan = thinkroom.plan(recorded([0.5], [0.001], samples=6, telling=2.5), max_calls=6)
    pick = plan.recommended
    assert pick.strategy.startswith("weighted:") and pick.calls < 5

    fresh = recorded([0.5], [0.001], questions=1000, samples=6, telling=2.5, seed=1)
    run = thinkroom.run(fresh, plan=plan)
    assert run.accuracy > thinkroom.run(fresh, strategy="vote:n=6").accuracy + 0.1
    assert (run.accuracy, run.calls) == pytest.approx((pick.accuracy, pick.calls), rel=0.07)


def test_a_vote_mixes_models_whose_errors_repeat_within_each():
    def file(model, questions, seed):
        rng = np.random.default_rng([seed, model])
        answers = np.where(rng.random((questions, 1)) < 0.75, 0, 1 + model).repeat(4, axis=1).astype(str)
        return [
            {"id": row, "gold": "0", "answers": own.tolist(), "tokens": [10] * 4} for row, own in enumerate(answers)
        ]

    plan = thinkroom.plan([file(model, 200, 0) for model in range(3)], max_calls=6)
    assert len(plan.recommended.models) == 3
    at_least_two_right = 0.75**3 + 3 * 0.75**2 * 0.25
    alone_and_chosen = 0.75 * 0.25**2
    run = thinkroom.run([file(model, 1500, 1) for model in range(3)], plan=plan)
    assert run.accuracy == pytest.approx(at_least_two_right + alone_and_chosen, abs=0.025)


def test_best_of_n_is_forecast_at_its_known_value_and_marked_past_the_samples():
    rng = np.random.default_rng(0)
    right = rng.random((600, 4)) < 0.3
    rows = [
        {"id": row, "answers": list("abcd"), "right": own.tolist(), "scores": (1.0 * own).tolist()}
        for row, own in enumerate(right)
    ]
    plan = thinkroom.plan(rows, strategies=["best:n=3", "best:n=3,enough=100", "best:n=8"])
    whole, early, deep = plan.candidates
    assert whole.accuracy == early.accuracy == pytest.approx(1 - 0.7**3, abs=0.03)
    assert (whole.calls, whole.rounds, early.calls) == pytest.approx((3, 1, 1 + 0.7 + 0.7**2), abs=0.06)
    assert (whole.extrapolated, deep.extrapolated) == (False, True)
    assert deep.interval[0] < 1 - 0.7**8 < deep.interval[1]
    assert any("match the grades exactly" in warning for warning in plan.warnings)
    assert thinkroom.run(rows, strategy="best:n=3,enough=100").accuracy == right[:, :3].any(1).mean()


def test_one_scored_call_knows_which_answers_to_keep():
    plan = thinkroom.plan(recorded([0.7], [0.001], telling=2), precision=0.9, max_calls=1)
    assert plan.recommended.strategy.startswith("weighted:n=1")
    run = thinkroom.run(recorded([0.7], [0.001], questions=1500, telling=2, seed=1), plan=plan)
    assert run.precision > 0.87 and run.coverage > 0.55


def test_a_limit_on_waiting_holds_for_cascades():
    files = recorded([0.7, 0.9], [0.001, 0.02])
    for rows in files:
        for row in rows:
            row["seconds"] = [1.0]
    assert thinkroom.plan(files, target=0.88).recommended.seconds.p95 == 2
    plan = thinkroom.plan(files, target=0.88, max_seconds=1.5)
    assert thinkroom.run(files, plan=plan).seconds.p95 == plan.recommended.seconds.p95 == 1


def test_recorded_grades_and_costs_stand_in_for_golds_and_prices(cli):
    rows = [
        {"id": 1, "answers": ["x", "x"], "right": [False, True], "usd": [0.25, 0.5], "tokens": [1, 1]},
        {"id": 2, "answers": ["y", "z"], "right": [True, False], "usd": [0.75, 0.5], "tokens": [1, 1]},
    ]
    run = thinkroom.run(rows, strategy="single")
    assert (run.accuracy, run.usd) == (0.5, 0.5)
    assert thinkroom.run(rows, strategy="single", prices=["0/1000000"]).usd == 1
    code, out, _ = cli("plan", write_rows("a.jsonl", rows), "--budget", "0.6usd", "--json")
    pick = json.loads(out)["recommended"]
    assert (code, pick["accuracy"], pick["usd"]) == (0, 0.5, 0.5)

    with_golds = [row | {"gold": "x"} for row in rows]
    assert thinkroom.run(with_golds, strategy="single").answers[0].outcome == "wrong"
    assert thinkroom.run(with_golds, strategy="single", grader="text").answers[0].outcome == "right"
    with pytest.raises(InputError, match="Nothing grades the samples of recorded:rows#2"):
        thinkroom.plan([rows, [{"id": row["id"], "answers": ["x"]} for row in rows]])


def test_a_sample_with_no_grade_is_neither_right_nor_wrong():
    rows = [{"id": row, "answers": ["x", "y"], "right": [None if row == 0 else True, False]} for row in range(4)]
    run = thinkroom.run(rows, strategy="single")
    assert (run.accuracy, run.outcomes.ungraded, run.judge_failures) == (1, 1, 0)
    assert any("no grade in their file" in warning for warning in run.warnings)


def test_weights_run_only_from_their_plan_and_on_their_models():
    files = recorded([0.7, 0.9], [0.001, 0.02], questions=100)
    with pytest.raises(InputError, match="live in its plan file"):
        thinkroom.run(files, strategy="weighted:n=2")
    thinkroom.plan(files, target=0.85).save("plan.json")
    edited = json.loads(Path("plan.json").read_text())
    edited["recommended"]["strategy"] = "weighted:n=5,rule=1"
    Path("plan.json").write_text(json.dumps(edited))
    with pytest.raises(InputError, match="has no weights"):
        thinkroom.run(files, plan="plan.json")


def test_progress_is_reported_while_forecasting():
    seen = []
    thinkroom.plan(
        recorded([0.7, 0.9], [1, 2], questions=50),
        progress=lambda name, done, total, _: seen.append((name, done, total)),
    )
    assert [step[1:] for step in seen if step[0] == "Forecasting"] == [(done, 4) for done in range(5)]


def test_nine_priced_models_give_a_cheaper_cascade_that_holds(shared_data):
    files = sorted((shared_data / "priced" / "triviaqa").iterdir())
    plan = thinkroom.plan(files, limit=300, seed=0)
    best = max((each for each in plan.candidates if len(each.models) == 1), key=lambda each: each.accuracy)
    pick = plan.recommended
    assert len(pick.models) > 1 and pick.usd < best.usd
    assert pick.interval[0] < thinkroom.run(files, plan=plan, limit=700).fresh_accuracy < pick.interval[1]
    # A recorded cost is the same under any cap, so a cap only loses, and the table has no row for one.
    assert {each.strategy for each in shortlist(plan) if each.calls == 1} == {"single"}
