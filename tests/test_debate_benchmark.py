import asyncio
import importlib
import json
import re
import sys
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import thinkroom
from thinkroom.theory import Window

ROOMY = Window(10**6, 100)
OF_THE_PROTOCOL = ("grid", "study", "record", "recording", "replay", "teams", "windows", "seeds")


@pytest.fixture(scope="module")
def bench():
    """The benchmarks are scripts that import one another from their own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(Path(__file__).parents[1] / "benchmarks"), *sys.path])
        parts = {
            name: importlib.import_module(f"debate_{name}")
            for name in ("simulator", "rules", "live", "revisions", "habits", "gain", *OF_THE_PROTOCOL)
        }
        return SimpleNamespace(protocol=importlib.import_module("debate"), **parts)


def flags(bench, *given):
    parser = ArgumentParser()
    bench.study.add_flags(parser)
    return parser.parse_args(given)


def coin_bank(questions):
    """Right with a chance of 0.7, else always the same wrong answer; about 264 tokens long."""
    rng = np.random.default_rng(0)
    return (rng.random((questions, 48)) > 0.7).astype(int), rng.integers(254, 275, (questions, 48))


def simulate(bench, world, size, window):
    """Return a debate's accuracy and its mean tokens."""
    simulator = bench.simulator.Simulator([coin_bank(4000)], bench.simulator.WORLDS[world], np.random.default_rng(1))
    played = simulator.debate(np.arange(4000), size, window)
    return np.array([bench.grid.vote(played.last).mean(), played.usage.sum(1).mean()])


def test_reading_helps_is_neutral_or_hurts(bench):
    vote = stats.binom.sf(1, 3, 0.7)
    accuracy, tokens = simulate(bench, "neutral", 3, ROOMY)
    assert accuracy == pytest.approx(vote, abs=0.02)
    assert tokens == pytest.approx(6 * (164 + 264) + 6 * 264, rel=0.005)
    assert simulate(bench, "hurts", 3, ROOMY)[0] + 0.03 < vote < simulate(bench, "helps", 3, ROOMY)[0] - 0.03


def test_a_simulated_call_without_room_is_sent_only_under_a_floor(bench):
    tight = Window(600, 100, least_room=0)
    assert simulate(bench, "neutral", 3, tight) == pytest.approx([0, 3 * (164 + 264)], rel=0.005)
    assert simulate(bench, "neutral", 3, replace(tight, least_room=300))[0] > 0.75


def test_calibrated_rules_find_the_edge_of_the_window(bench):
    args = flags(bench, "--sizes", "1,3,5", "--windows", "600,1400,3000")
    neutral, rng = bench.simulator.WORLDS["neutral"], np.random.default_rng(2)
    evidence, held_out, _ = bench.protocol.simulated(coin_bank(2000), neutral, args, rng)
    assert held_out.argmax(0).tolist() == [0, 1, 2]
    # Where both groups fit, a few unlucky revisions make our rule wary of the larger, which it has not measured.
    assert bench.rules.RULES["our rule"](evidence, 10**8)[0].tolist() in ([0, 1, 1], [0, 1, 2])
    for name in ("closed form", "empirical argmax", "successive halving", "difficulty mixture"):
        assert bench.rules.RULES[name](evidence, 10**8)[0].tolist() == [0, 1, 2], name
    assert all(rule(evidence, 200_000)[1] <= 200_000 for rule in bench.rules.RULES.values())
    lost = stats.binom.sf(1, 3, 0.7) + stats.binom.sf(2, 5, 0.7) - 2 * 0.7
    assert bench.rules.regret([0, 0, 0], held_out) == pytest.approx(100 * lost / 3, abs=1.5)


def test_cheap_reading_stretches_the_budget_of_those_who_read_most(bench):
    args, rng = flags(bench, "--sizes", "3", "--windows", "6500"), np.random.default_rng(2)
    evidence, _, _ = bench.protocol.simulated(coin_bank(100), bench.simulator.WORLDS["neutral"], args, rng)
    read, written = 6 * 192 + 6 * 264, 6 * 264
    assert evidence.debate_usage.mean((0, 1, 2)) == pytest.approx([read, written], rel=0.01)
    assert replace(evidence, price_ratio=4).debate_tokens.mean() == pytest.approx(read / 4 + written, rel=0.01)


def test_only_the_rules_that_may_drop_a_model_escape_a_hopeless_partner(bench):
    good = coin_bank(100)
    world = bench.simulator.Simulator(
        [(np.ones_like(good[0]), good[1]), good], bench.simulator.WORLDS["neutral"], np.random.default_rng(3)
    )
    regrets, mixing_wins = bench.teams.regrets(world, flags(bench, "--sizes", "2", "--windows", "6500"))
    assert mixing_wins == 0
    for name, regret in regrets.items():
        assert regret == pytest.approx(0 if "any team" in name else 35, abs=6), name


def test_errors_correlate_once_the_room_cuts_off_the_long_questions(bench):
    answers, lengths = coin_bank(200)
    lengths[::2] *= 2
    by_readers = bench.windows.correlations((answers, lengths), [Window(1400, 100)])[:, 0]
    assert by_readers[:2] == pytest.approx([0, (0.49 / 2 - 0.35**2) / (0.35 * 0.65)], abs=0.03)
    assert np.isnan(by_readers[2])


def live_flags(bench, prompts, *given):
    def adder(prompt, cap):
        prompts.append(prompt)
        total = sum(map(int, re.search(r"(\d+) plus (\d+)", prompt).groups()))
        text, finish = (f"Answer: {total}", "stop") if cap >= 60 else ("", "length")
        read = 50 + 70 * prompt.count("Solver ")
        return {"text": "so " * 55 + text, "input_tokens": read, "output_tokens": min(60, cap), "finish_reason": finish}

    rows = ({"question": f"What is {at} plus 2?", "answer": str(at + 2)} for at in range(5))
    Path("sums.jsonl").write_text("\n".join(map(json.dumps, rows)))
    parser = ArgumentParser()
    bench.live.add_flags(parser)
    args = parser.parse_args(
        ["sums.jsonl", "-m", "", "--sizes", "1,4", "--windows", "200,2000", "--cap", "128", *given]
    )
    args.model, args.ledger = adder, None
    return args


def recorded(bench, args):
    """Record a run, and return it as it is read back from its file."""
    asyncio.run(bench.record.record(args)).write(Path("debates.jsonl"))
    return bench.recording.Recording.read(Path("debates.jsonl"))


def test_the_protocol_runs_on_a_live_model(bench):
    prompts = []
    args = live_flags(bench, prompts, "--windows", "100,200,2000")
    recording = recorded(bench, args)
    assert recording.accuracy().mean(0).tolist() == [[0, 1, 1], [0, 0, 1]]
    assert all(prompt.startswith("What is") for prompt in prompts)
    # Only the window that cuts the drafts short needs revisions of its own.
    assert [each.window for each in recording.questions[0].rounds] == [2000, 100]
    evidence = recording.evidence([0, 1])
    assert evidence.sweep_tokens.tolist() == [6 * (8 * 50 + 2 + 4 + 8 + 16 + 32 + 3 * 60)] * 2
    assert evidence.probe_tokens.tolist() == [4 * 110 + 2 * 250, 4 * 110]
    assert evidence.debate_tokens[0].tolist() == [[100, 110, 110], [400, 440, 440 + 4 * 320]]

    async def run_each_window():
        async with bench.live.opened(args) as (scope, inputs):
            return await bench.live.grid(scope, inputs, args)

    assert asyncio.run(run_each_window())[0].tolist() == recording.accuracy().tolist()


def test_the_ablations_reach_the_live_model(bench):
    prompts = []
    recording = recorded(bench, live_flags(bench, prompts, "--question-last", "--g-min", "64"))
    assert recording.accuracy().all()
    assert {prompt.index("Solver 1") < prompt.index("What is") for prompt in prompts if "Solver" in prompt} == {True}


def test_the_recorded_debates_replay_to_the_figures_in_the_docs(bench, capsys):
    bench.replay.report(bench.recording.Recording.read(bench.replay.RECORDED), ["1M"], splits=1)
    grid, regrets = (table.splitlines() for table in capsys.readouterr().out.split("\n\n")[1:3])
    docs = (Path(__file__).parents[1] / "docs" / "benchmarks" / "debate.md").read_text("utf-8")
    assert "\n".join(grid) in docs
    assert len(regrets[2:]) == len(bench.rules.RULES)
    for row in regrets[2:]:
        name, on_the_papers_split = row.split("|")[1:3]
        assert f"|{name}|{on_the_papers_split}|" in docs


def test_regret_and_its_error_are_those_of_the_held_out_questions(bench):
    rng = np.random.default_rng(5)
    accuracy = np.ones((1000, 2, 1))
    accuracy[:, 0, 0] = np.arange(1000) % 2
    accuracy[:400] = 0
    weights = bench.replay.bootstrap_weights(1000, rng)
    lost = bench.replay.regrets(accuracy, np.arange(400, 1000), np.array([[0], [1]]), weights)
    assert lost[0] == pytest.approx([50, 0])
    assert lost[1:].std(0) == pytest.approx([50 / np.sqrt(600), 0], rel=0.05)


def test_no_prediction_sees_its_own_question_revised(bench):
    run = np.random.default_rng(3).integers(-1, 3, (6, 2, 3))
    changed = run.copy()
    changed[0, 1] = 0
    before, after = bench.revisions.predict(run, 1), bench.revisions.predict(changed, 1)
    assert all(np.array_equal(before[name][0], after[name][0]) for name in before)
    assert (after["revision model"][1:] != before["revision model"][1:]).any()


def test_the_scripted_revisers_play_as_the_library_runs_them(bench):
    world = bench.habits.World(bench.habits.misled_by_any, is_open=False, seed=0)
    questions = world.questions(400, start=bench.habits.QUESTIONS)
    debate, single = (
        thinkroom.run(questions, world.model, strategy=spec, ledger=None) for spec in ("debate", "single")
    )
    assert world.true_gain("debate") == pytest.approx(debate.accuracy - single.accuracy, abs=0.07)
    assert world.true_gain("debate") < -0.1


def test_a_replayed_run_in_which_every_agent_comes_right_is_forecast_to_gain(bench):
    run = np.random.default_rng(4).integers(0, 2, (30, 2, 3))
    run[:, 1] = 0
    gain, (low, high) = bench.gain.forecast(run, seed=0)
    assert gain == pytest.approx(bench.gain.gain(run), abs=0.08)
    assert 0 < low < bench.gain.gain(run) < high
