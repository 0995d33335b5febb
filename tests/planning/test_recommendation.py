"""A plan must not recommend what loses, nor say more than it knows."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import thinkroom
from tests.planning.models import model_of, scattered_errors, two_choices
from tests.support.data import bank, sums
from thinkroom.report import page_of


def plan(model, questions=200, **options):
    return thinkroom.plan(sums(questions), model, revisions=0, ledger=None, **options)


def recorded(chances, seed, questions=200, samples=4):
    """Return yes/no samples of questions that take these chances of being right in turn."""
    right = np.random.default_rng(seed).random((questions, samples)) < np.resize(chances, questions)[:, None]
    return [{"gold": "1", "answers": [str(int(each)) for each in row], "tokens": [50] * samples} for row in right]


def majority_gain(chances, calls):
    return np.mean(binom.sf(calls // 2, calls, chances)) - np.mean(chances)


@pytest.mark.parametrize("chances", [(0.9, 0.4), (1, 1, 1, 0.5, 0.5), (1, 1, 0.35)])
def test_four_samples_leave_room_for_the_true_gain_of_a_large_vote(chances):
    truth = majority_gain(chances, 31)
    picks = [thinkroom.plan(recorded(chances, seed), strategies=["vote:n=31"]).recommended for seed in range(4)]
    assert sum(pick.gain_interval[0] <= truth <= pick.gain_interval[1] for pick in picks) >= 3


def test_a_live_probe_finds_that_a_large_vote_loses():
    result = plan(model_of(two_choices(0.9, 0.4)), strategies=["single", "vote:n=31"])
    vote = result.candidates[-1]
    assert result.recommended.strategy.startswith("single")
    assert vote.gain_interval[0] <= majority_gain((0.9, 0.4), 31) <= vote.gain_interval[1]
    assert vote.gain < 0


def test_a_vote_that_the_evidence_does_not_favour_is_passed_over():
    result = thinkroom.plan(recorded((0.44,), seed=0), max_calls=15)
    assert result.recommended.strategy == "single"
    assert any("does not favour" in (candidate.objection or "") for candidate in result.candidates)


def test_a_large_fixed_vote_has_a_twin_that_stops_early_and_is_as_good():
    by_spec = {each.strategy: each for each in thinkroom.plan(recorded((0.95, 0.7), seed=0), max_calls=19).candidates}
    fixed, twin = by_spec["vote:n=19"], by_spec["vote:n=19,lead=5"]
    assert twin.accuracy == pytest.approx(fixed.accuracy, abs=0.01)
    assert twin.calls < 0.5 * fixed.calls


def test_a_headline_past_the_samples_says_so_and_the_advice_says_what_would_settle_it():
    shallow = thinkroom.plan(bank(200, 4, lure=0.3), strategies=["single", "vote:n=21"])
    assert "extrapolated from 4 samples a question." in page_of(shallow).decision
    assert any("More samples would settle it: record" in advice for advice in shallow.advice)

    deep = thinkroom.plan(bank(100, 9, lure=0.3), strategies=["single", "vote:n=9"])
    assert deep.recommended.strategy == "vote:n=9"
    assert "extrapolated" not in page_of(deep).decision


@pytest.mark.parametrize(
    ("spec", "samples", "warns"),
    [("vote:n=21,lead=4", 4, True), ("vote:n=21,lead=4", 21, False), ("vote:n=21", 4, False)],
)
def test_a_cost_that_the_samples_cannot_show_gets_a_caution(spec, samples, warns):
    result = thinkroom.plan(recorded((0.6,), seed=0, questions=60, samples=samples), strategies=[spec])
    assert any("cost is extrapolated" in advice for advice in result.advice) == warns


def test_more_samples_narrow_the_gains_interval():
    def width(samples):
        pick = thinkroom.plan(recorded((0.9, 0.4), 0, samples=samples), strategies=["vote:n=21"]).recommended
        return pick.gain_interval[1] - pick.gain_interval[0]

    assert width(24) < 0.6 * width(4)


def test_right_answers_that_differ_vote_apart_in_the_forecast_as_in_the_run():
    def near(truth, rng):
        return f"Answer: {truth + rng.random() / 100:.6f}" if rng.random() < 0.6 else "Answer: -5"

    def is_near(answer, gold):
        return abs(float(answer) - float(gold)) < 0.1

    model = model_of(near)
    result = plan(model, 60, grader=is_near, strategies=["single", "vote:n=9"])
    run = thinkroom.run(sums(150, start=500), model, strategy="vote:n=9", grader=is_near, ledger=None)
    vote = next(candidate for candidate in result.candidates if candidate.strategy.startswith("vote"))
    assert run.accuracy < 0.15
    assert vote.accuracy == pytest.approx(run.accuracy, abs=0.06)
    assert result.recommended.strategy.startswith("single")


def test_a_plan_for_short_replies_survives_their_growing_by_half():
    result = plan(model_of(scattered_errors, output=(14, 18)), 60, max_calls=9)
    grown = thinkroom.run(sums(60, start=500), model_of(scattered_errors, output=27), plan=result, ledger=None)
    assert grown.outcomes.cut_off == 0
    assert grown.accuracy > 0.8


def test_a_cap_is_recommended_where_it_drops_a_long_and_useless_tail():
    rows = [{"gold": "1", "answers": ["1"] * 4, "tokens": [100, 110, 120, 130]} for _ in range(85)]
    rows += [{"gold": "1", "answers": ["2", "3", "4", "5"], "tokens": [4000] * 4} for _ in range(15)]
    pick = thinkroom.plan(rows, max_calls=3).recommended
    assert 1.5 * 130 <= int(re.search(r"cap=(\d+)", pick.strategy)[1]) < 4000
    assert pick.accuracy == pytest.approx(0.85)


def test_a_vote_gives_up_after_repeated_cut_offs_and_says_why():
    model = model_of(scattered_errors, output=22)
    [answer] = thinkroom.run(sums(1), model, strategy="vote:n=40,lead=3,cap=18", ledger=None).answers
    assert (model.calls.total(), answer.outcome) == (6, "cut_off")
    assert "cut off" in answer.error
    assert "18" in answer.error


def test_a_pick_that_new_questions_refute_leaves_the_headline_and_the_file():
    """The first calls for a question are the probe's. Questions that it leaves out are of a kind that votes lose on."""
    probed = set()

    def drifting(truth, rng):
        if len(probed) < 40:
            probed.add(truth)
        return two_choices(0.7 if truth in probed else 0.3)(truth, rng)

    result = plan(model_of(drifting), 600, limit=40, samples=9, strategies=["single", "vote:n=9"], confirm=True)
    assert result.confirmation.verdict == "worse"
    assert result.confirmation.strategy.startswith("vote:n=9")
    assert page_of(result).decision.startswith("Ask model once")
    result.save("plan.json")
    assert json.loads(Path("plan.json").read_text())["recommended"]["strategy"].startswith("single")


@pytest.mark.parametrize("options", [{"strategies": ["single"]}, {"max_calls": 1}])
def test_a_single_call_is_not_confirmed_against_itself(options):
    result = plan(model_of(two_choices(0.7)), 140, limit=40, confirm=True, **options)
    seen = result.confirmation
    assert (seen.verdict, seen.gain_interval, seen.more_questions) == ("equivalent", (0, 0), None)
    assert seen.accuracy == pytest.approx(0.7, abs=0.15)
    (line,) = (line for line in page_of(result).lines if line.startswith("On 100 new questions"))
    assert "it got" in line
    assert "settle" not in line


@pytest.mark.parametrize("seed", range(3))
def test_a_close_call_is_one_whose_gap_could_be_nothing(seed):
    cheap, dear = bank(80, 4, seed, skill=(1.2, 0.8), length=20), bank(80, 4, seed, skill=(1.5, 0.8), length=200)
    advice = thinkroom.plan([cheap, dear], tolerance=8, max_calls=3).advice
    gaps = re.findall(r"Close call against .*?: the gap is (\S+) to (\S+) points", " ".join(advice))
    assert gaps or any("It gives up" in sentence for sentence in advice)
    assert all(float(low) <= 0 <= float(high) for low, high in gaps)


def test_the_pick_stays_under_a_budget_whose_cost_is_poorly_known():
    rng = np.random.default_rng(0)
    rows = [row | {"tokens": [int(100 * rng.lognormal(0, 1.2)) + 1] * 4} for row in bank(60, 4, lure=0.1)]
    strategies = ["single", "vote:n=3", "vote:n=5"]
    costs = {each.strategy: each.tokens for each in thinkroom.plan(rows, strategies=strategies).candidates}
    tight = thinkroom.plan(rows, strategies=strategies, budget=int(1.01 * costs["vote:n=5"]))
    assert tight.recommended.strategy == "vote:n=3"
    assert "gives the cost only roughly" in tight.reason
    roomy = thinkroom.plan(rows, strategies=strategies, budget=int(1.3 * costs["vote:n=5"]))
    assert roomy.recommended.strategy == "vote:n=5"


def test_a_plan_file_keeps_what_version_2_added():
    result = thinkroom.plan(bank(60, 4, lure=0.2), max_calls=9)
    result.save("plan.json")
    loaded = thinkroom.Plan.load("plan.json")
    assert (loaded.version, loaded.played, loaded.candidates) == (5, result.played, result.candidates)
    assert loaded.played.calls == 4
    assert loaded.recommended.extrapolated
