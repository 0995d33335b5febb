import asyncio
import json
import random
from pathlib import Path

import numpy as np
import pytest

import thinkroom
from tests.support.data import bank, solution, sums, write_rows


def fallible(prompt, sample):
    rng = random.Random(f"{prompt} {sample}")
    answer = solution(prompt) if rng.random() < 0.65 else rng.randint(1000, 9999)
    return {"text": f"Answer: {answer}", "input_tokens": 30, "output_tokens": rng.randint(20, 60)}


@pytest.mark.parametrize(("budget", "tolerance"), [(None, 0.5), (200, 0), (400, 3)])
def test_the_recommendation_is_the_cheapest_within_tolerance_of_the_best_that_fits(budget, tolerance):
    plan = thinkroom.plan(bank(100, 4), budget=budget, tolerance=tolerance, max_calls=12)
    fit = [c for c in plan.candidates if c.tokens <= (budget or np.inf)]
    good = [c for c in fit if c.accuracy >= max(c.accuracy for c in fit) - tolerance / 100]
    assert plan.recommended.tokens == min(c.tokens for c in good)
    assert all(c.calls <= 12 + 1e-9 and c.interval[0] <= c.accuracy <= c.interval[1] for c in plan.candidates)
    assert len({c.strategy for c in plan.candidates}) == len(plan.candidates)


def test_nothing_fits():
    plan = thinkroom.plan(bank(20, 4), budget=1, max_calls=3)
    assert plan.recommended is None
    with pytest.raises(thinkroom.InputError, match="recommends nothing"):
        thinkroom.run(bank(20, 4), plan=plan)


def test_a_fitted_rule_beats_a_fixed_vote_of_its_cost_on_new_questions():
    plan = thinkroom.plan(bank(200, 4, lure=0.2), budget=330, tolerance=0)
    plan.save("plan.json")
    new = bank(2000, 40, seed=9, lure=0.2, first_id=1000)
    fitted, fixed = thinkroom.run(new, plan="plan.json"), thinkroom.run(new, strategy="vote:n=5")
    assert fitted.accuracy > fixed.accuracy + 0.01
    assert fitted.tokens < 1.1 * fixed.tokens
    assert (fitted.probed_questions, fitted.fresh_accuracy) == (0, fitted.accuracy)


def test_a_model_that_repeats_its_errors_gets_a_single_call_and_the_reason():
    rows = [{"gold": "1", "answers": ["1" if i % 3 else "2"] * 8, "tokens": [50] * 8} for i in range(150)]
    plan = thinkroom.plan(rows)
    assert plan.recommended.strategy == "single"
    assert "Errors repeat" in plan.reason


def test_the_probes_own_questions_are_no_confirmation():
    plan = thinkroom.plan(sums(20), fallible, max_calls=5)
    mixed = thinkroom.run(sums(30), plan=plan)
    assert mixed.probed_questions == 20
    assert any("do not confirm" in warning for warning in mixed.warnings)


def test_small_or_cut_off_probes_are_warned_of():
    plan = thinkroom.plan(bank(10, 4), cap=50, strategies=["vote:n=3,cap=500"])
    assert [any(words in w for w in plan.warnings) for words in ("too small", "cut off", "lower bounds")] == [True] * 3


def test_unknown_tokens_stay_unknown():
    plan = thinkroom.plan([{"gold": row["gold"], "answers": row["answers"]} for row in bank(40, 4)], max_calls=9)
    assert (plan.recommended.tokens, plan.cost) == (None, "calls")
    assert plan.recommended.calls > 1


def test_the_default_probe_is_bounded():
    assert thinkroom.plan(sums(1000), fallible, revisions=0, dry_run=True).dry_run.calls == 2000
    assert thinkroom.plan(sums(40), fallible, revisions=0, dry_run=True).dry_run.calls == 400


def test_a_cascade_wins_where_a_cheap_models_agreement_can_be_trusted():
    cheap, dear = bank(300, 6, 1, (2, 0.6), lure=0, length=10), bank(300, 6, 2, (30, 0.5), length=1000)
    plan = thinkroom.plan([dear, cheap], max_calls=3, tolerance=1)
    assert (plan.recommended.strategy, plan.recommended.models) == ("cascade:n=2", plan.models[::-1])
    assert thinkroom.run([dear, cheap], plan=plan).tokens == pytest.approx(plan.recommended.tokens, rel=0.15)


def test_the_luckiest_of_equal_models_is_not_believed():
    flattery, raw = [], []
    for seed in range(8):
        plan = thinkroom.plan(
            [bank(60, 2, 10 * seed + model) for model in range(8)], strategies=["single"], tolerance=0
        )
        flattery.append(plan.recommended.accuracy - 0.6)
        raw.append(max(probe.accuracy for probe in plan.probes) - 0.6)
    assert np.mean(flattery) < 0.5 * np.mean(raw)


def test_an_application_deploys_a_plan_without_storing_anything():
    thinkroom.plan(sums(30), fallible, max_calls=9, ledger=None).save("plan.json")
    plan = thinkroom.Plan.load("plan.json")
    assert plan.answer("What is 41 + 1?", fallible).answer == "42"
    assert asyncio.run(plan.aanswer("What is 41 + 1?", fallible)).answer == "42"
    assert not Path(".thinkroom").exists()
    with pytest.raises(thinkroom.InputError, match="cannot be called"):
        plan.answer("What is 41 + 1?")


def test_a_plan_keeps_its_prompts_and_model(server):
    thinkroom.plan(sums(5), "openai/m", base_url=server.url, system="Be exact.", prompt="Q: {question}").save("p.json")
    thinkroom.run([{"question": "Why?"}], plan="p.json")
    assert [message["content"] for message in server.asked[-1].body["messages"]] == ["Be exact.", "Q: Why?"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "not a readable"), ("{}", "not a plan"), (json.dumps({"format": "thinkroom-plan", "version": 99}), "newer")],
)
def test_a_bad_plan_file_is_named(content, message):
    Path("p.json").write_text(content)
    with pytest.raises(thinkroom.InputError, match=f"p.json.*{message}"):
        thinkroom.Plan.load("p.json")


def test_the_recorded_example_plans_offline():
    plan = thinkroom.plan("example:sums", max_calls=8)
    assert (plan.questions, plan.probes[0].samples) == (80, 8)
    assert 0.3 < plan.probes[0].accuracy < plan.recommended.accuracy


def test_thirty_questions_get_wide_intervals(shared_data):
    plan = thinkroom.plan(shared_data / "banks" / "Qwen3-4B__aime2025.jsonl.gz", samples=4)
    low, high = plan.recommended.interval
    assert high - low > 0.25
    assert low < thinkroom.run(shared_data / "banks" / "Qwen3-4B__aime2025.jsonl.gz", plan=plan).accuracy < high


def test_a_plan_keeps_its_prices_and_yields_to_a_new_base_url(server):
    thinkroom.plan(sums(2), "openai/m", base_url=server.url, prices=["1/2"], strategies=["single"]).save("p.json")
    assert thinkroom.run(sums(1), plan="p.json", base_url=f"{server.root}/new").usd == pytest.approx(4e-5)
    assert server.asked[-1].path.startswith("/new")


def test_a_missing_token_count_is_treated_alike_by_plan_and_run():
    rows = [{"gold": "1", "answers": ["1"] * 3, "tokens": [None, 300, 300]}]
    assert thinkroom.plan(rows, strategies=["single:cap=100"]).candidates[0].accuracy == 0
    assert thinkroom.run(rows, strategy="single:cap=100").accuracy == 0


def test_replies_that_were_judged_by_meaning_get_a_warning():
    def warned(text):
        rows = [
            {"id": i, "gold": "Paris", "answers": ["Paris", "Lyon"], "texts": [text, "Answer: Lyon"]} for i in range(5)
        ]
        return any("vote together" in warning for warning in thinkroom.run(rows, strategy="vote:n=2").warnings)

    assert (warned("Answer: the French capital"), warned("Answer: Paris")) == (True, False)


def test_an_output_cannot_replace_the_file_that_a_part_comes_from(cli):
    write_rows("runs.jsonl", [{"id": 1, "model": "a", "answer": "1", "response": "Answer: 1"}])
    assert "would be lost" in cli("run", "runs.jsonl#a", "--strategy", "single", "-o", "runs.jsonl")[2]


def test_the_reason_names_the_limit_on_calls_where_votes_still_gain():
    assert "--max-calls" in thinkroom.plan("example:sums", max_calls=3).reason
