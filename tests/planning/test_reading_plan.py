import random
import re

import pytest

import thinkroom
from tests.support.data import bank, solution, sums
from thinkroom.core.call import estimate_tokens


def agent(on_reading):
    """Knows half the questions well and half badly, repeats one error, and after reading is right at this rate."""

    async def model(prompt, sample, cap):
        rng, truth = random.Random(f"{prompt} {sample}"), solution(prompt)
        reads = "Solver 1" in prompt or "Draft" in prompt
        chance = on_reading if reads and on_reading is not None else (0.85, 0.3)[truth % 2]
        length = rng.randint(40, 120)
        text = " an" * length + f" Answer: {truth if rng.random() < chance else 0}"
        usage = {"input_tokens": estimate_tokens(prompt) + 56, "output_tokens": min(length, cap)}
        if "was cut off" in prompt:
            return {**usage, "text": f"Answer: {truth}", "output_tokens": 3}
        return {**usage, "text": text[: 3 * cap], "finish_reason": "length" if length + 5 > cap else "stop"}

    return model


def test_reading_that_fixes_answers_is_recommended_and_the_flip_is_real():
    plan = thinkroom.plan(sums(120), agent(0.92), max_calls=6, ledger=None)
    assert (plan.reading.pays, plan.recommended.basis) == (True, "revisions")
    assert plan.reading.pays_from_budget <= plan.recommended.tokens
    assert plan.revisions[0].fixed > plan.revisions[0].broken
    fresh = sums(200, 500)
    outcome = thinkroom.run(fresh, plan=plan, ledger=None)
    assert outcome.accuracy == pytest.approx(plan.recommended.accuracy, abs=0.08)
    assert outcome.tokens == pytest.approx(plan.recommended.tokens, rel=0.08)
    tight, loose = (
        thinkroom.run(fresh, agent(0.92), strategy=plan.reading.strategy, window=round(window), ledger=None).accuracy
        for window in (0.8 * plan.reading.pays_from_window, 1.25 * plan.reading.pays_from_window)
    )
    assert tight < plan.reading.vote_accuracy < loose


@pytest.mark.parametrize("on_reading", [None, 0.3])
def test_reading_that_adds_nothing_is_not(on_reading):
    plan = thinkroom.plan(sums(120), agent(on_reading), max_calls=10, ledger=None)
    assert not plan.reading.pays
    assert plan.recommended.strategy.startswith(("single", "vote"))


@pytest.mark.parametrize("spec", ["debate:n=3,rounds=1", "debate:n=5", "refine:rounds=2", "verify"])
def test_forecasts_under_a_window_match_the_run(spec):
    (forecast,) = thinkroom.plan(sums(100), agent(0.8), strategies=[spec], window=470, revisions=100).candidates
    outcome = thinkroom.run(sums(150), agent(0.8), strategy=spec, window=470)
    assert forecast.accuracy == pytest.approx(outcome.accuracy, abs=0.12)
    assert forecast.tokens == pytest.approx(outcome.tokens, rel=0.12)


def test_a_mixed_team_is_forecast():
    team = [agent(0.9), agent(0.7)]
    (forecast,) = thinkroom.plan(sums(100), team, strategies=["debate:n=4"], ledger=None).candidates
    outcome = thinkroom.run(sums(120), team, strategy="debate:n=4", ledger=None)
    assert forecast.accuracy == pytest.approx(outcome.accuracy, abs=0.08)


def test_recorded_samples_get_theory_which_is_marked_and_collapses():
    specs = ["vote:n=8", "debate:n=2", "debate:n=8"]
    vote, pair, crowd = thinkroom.plan(bank(100, 4), strategies=specs, window=400).candidates
    assert [c.basis for c in (vote, pair, crowd)] == ["pooled", "theory", "theory"]
    assert crowd.accuracy < 0.2 < 0.5 < pair.accuracy < vote.accuracy


def test_a_probe_that_is_often_cut_off_tries_forcing_an_answer():
    plan = thinkroom.plan(sums(60), agent(None), cap=70, max_calls=6, ledger=None)
    assert "finish=16" in plan.recommended.strategy
    outcome = thinkroom.run(sums(300, 100), plan=plan, ledger=None)
    assert outcome.accuracy == pytest.approx(plan.recommended.accuracy, abs=0.08)
    assert outcome.tokens == pytest.approx(plan.recommended.tokens, rel=0.08)


def test_a_dry_run_bounds_every_probe():
    bound = thinkroom.plan(sums(30), agent(None), cap=70, dry_run=True).dry_run
    plan = thinkroom.plan(sums(30), agent(None), cap=70)
    assert plan.billed_calls <= bound.calls
    assert plan.billed_tokens <= bound.tokens


def reviser(habit):
    """Like `agent`, but after reading it answers by `habit(rng, truth, read, afresh)`."""

    async def model(prompt, sample, cap):
        rng, truth = random.Random(f"{prompt} {sample}"), solution(prompt)
        answer = truth if rng.random() < (0.85, 0.45)[truth % 2] else 0
        if read := [int(said) for said in re.findall(r"Answer: (\d+)", prompt)]:
            answer = habit(rng, truth, read, answer)
        text = " an" * (20 + 10 * len(read)) + f" Answer: {answer}"
        return {"text": text, "input_tokens": estimate_tokens(prompt), "output_tokens": estimate_tokens(text)}

    return model


def misled(rng, truth, read, afresh):
    return 0 if 0 in read and rng.random() < 0.6 else afresh


def lost_in_a_crowd(rng, truth, read, afresh):
    if len(read) > 2:
        return 0
    return truth if truth in read else afresh


def test_a_large_debate_of_a_model_that_is_misled_is_forecast_to_lose():
    named = thinkroom.plan(sums(100), reviser(misled), strategies=["single", "debate:n=8"], ledger=None)
    outcome = thinkroom.run(sums(100, 500), reviser(misled), strategy="debate:n=8", ledger=None)
    _, debate = named.candidates
    assert named.recommended.strategy == "single"
    assert named.revisions[0].tried == {"debate:n=8": 60}
    assert debate.gain_interval[1] < 0
    assert debate.accuracy == pytest.approx(outcome.accuracy, abs=0.12)
    assert debate.tokens == pytest.approx(outcome.tokens, rel=0.05)


def test_a_size_is_tried_before_it_is_recommended_and_a_dry_run_counts_that():
    model = reviser(lost_in_a_crowd)
    bound = thinkroom.plan(sums(80), model, max_calls=16, dry_run=True, ledger=None).dry_run
    plan = thinkroom.plan(sums(80), model, max_calls=16, ledger=None)
    (debates,) = (seen for seen in plan.revisions if seen.strategy == "debate")
    assert any(spec.startswith(("debate:n=5", "debate:n=8")) for spec in debates.tried)
    assert not plan.recommended.strategy.startswith(("debate:n=5", "debate:n=8"))
    assert plan.billed_calls <= bound.calls


def test_without_a_trial_no_size_far_from_the_probes_is_recommended(monkeypatch):
    monkeypatch.setattr("thinkroom.planning.command.MOST_TRIALS", 0)
    plan = thinkroom.plan(sums(80), reviser(lost_in_a_crowd), max_calls=16, ledger=None)
    assert max(plan.candidates, key=lambda each: each.accuracy).strategy.startswith(("debate:n=5", "debate:n=8"))
    assert not plan.recommended.strategy.startswith(("debate:n=5", "debate:n=8"))


def test_revisions_that_fail_count_against_a_named_strategy():
    async def model(prompt, sample, cap):
        if "Solver 1" in prompt:
            return {"text": "", "finish_reason": "content_filter"}
        return await reviser(misled)(prompt, sample, cap)

    plan = thinkroom.plan(sums(40), model, strategies=["single", "debate:n=3"], ledger=None)
    assert plan.recommended.strategy == "single"
    assert plan.candidates[1].accuracy < 0.1


def test_right_answers_that_vote_apart_are_forecast_to_lose_a_debate():
    async def model(prompt, sample, cap):
        rng = random.Random(f"{prompt} {sample}")
        return f"Answer: {solution(prompt) + rng.randint(1, 400) / 1000 if rng.random() < 0.6 else -5}"

    def is_near(answer, gold):
        return abs(float(answer) - float(gold)) < 0.5

    keywords = {"grader": is_near, "ledger": None}
    (forecast,) = thinkroom.plan(sums(60), model, strategies=["debate:n=5"], samples=4, **keywords).candidates
    outcome = thinkroom.run(sums(150, 100), model, strategy="debate:n=5", **keywords)
    assert outcome.accuracy < 0.45
    assert forecast.accuracy == pytest.approx(outcome.accuracy, abs=0.12)
