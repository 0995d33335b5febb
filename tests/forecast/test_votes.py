from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

import thinkroom
from tests.forecast.builders import simulated_from
from tests.support.data import bank
from thinkroom.core.shares import wilson
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import count_votes
from thinkroom.forecast.probe import NO_ANSWER
from thinkroom.runtime.answers import answer_question
from thinkroom.runtime.blocking import blocking
from thinkroom.runtime.inputs import load
from thinkroom.runtime.options import TaskOptions
from thinkroom.runtime.scope import command_scope
from thinkroom.strategies import Vote

CALLS = 7
LEADS = st.tuples(*[st.integers(0, 4)] * (CALLS - 1), st.just(0))


@blocking
async def live_vote(row, rule, cap):
    """The answer, calls and sequential rounds of the strategy that `run` uses."""
    inputs = await load([row], TaskOptions())
    rounds = []
    async with command_scope(TaskOptions()) as scope:
        send = scope.calls
        scope.calls = lambda asked: rounds.append(1) or send(asked)
        solver = replace(inputs.solver(Vote(cap=cap), inputs.variants), stopping_table=rule)
        answer = await answer_question(scope, solver, inputs.questions[0])
    return answer.answer, len(answer.calls), len(rounds)


@given(
    st.lists(st.tuples(st.integers(-1, 2), st.integers(1, 9)), min_size=CALLS, max_size=CALLS),
    st.builds(StopRule, st.tuples(LEADS, LEADS), st.just((5,)), st.booleans()),
    st.none() | st.integers(3, 8),
)
def test_the_forecast_plays_a_rule_exactly_as_a_run_does(samples, rule, cap):
    answers, tokens = np.array(samples).T
    counts = count_votes(simulated_from(answers[:, None], tokens[:, None]), cap, CALLS)
    (calls,), (rounds,) = counts.play(rule)
    winner = counts.leader(rule.shortest_wins)[calls - 1, 0]
    row = {"answers": [None if a == NO_ANSWER else str(a) for a in answers], "tokens": tokens.tolist()}
    assert live_vote(row, rule, cap) == (None if winner == NO_ANSWER else str(winner), calls, rounds)


def test_a_single_call_is_the_share_of_samples_that_are_right_and_fit():
    rows = [{"gold": "1", "answers": ["1", "1", "2", None], "tokens": [10, 30, 10, 50], "input_tokens": 5}]
    free, capped = thinkroom.plan(rows, strategies=["single", "single:cap=10"]).candidates
    assert (free.accuracy, free.tokens, capped.accuracy, capped.tokens) == (0.5, 30, 0.25, 15)


@pytest.mark.parametrize("skill", [0.35, 0.7])
def test_independent_votes_follow_the_binomial_even_where_voting_hurts(skill):
    rows = bank(300, 16, skill=(skill * 1e4, (1 - skill) * 1e4), lure=1)
    (forecast,) = thinkroom.plan(rows, strategies=["vote:n=9"]).candidates
    assert forecast.accuracy == pytest.approx(binom.sf(4, 9, skill), abs=0.05)


@pytest.mark.parametrize("lure", [0.1, 0.9])
def test_four_samples_forecast_a_chat_models_larger_votes(lure):
    rows = bank(600, 35, seed=3, lure=lure)
    rest = [{**row, "answers": row["answers"][4:], "tokens": row["tokens"][4:]} for row in rows]
    specs = ["vote:n=5", "vote:n=31", "vote:n=9,cap=60", "vote:n=24,lead=3"]
    for forecast in thinkroom.plan(rows, samples=4, strategies=specs).candidates:
        outcome = thinkroom.run(rest, strategy=forecast.strategy)
        assert forecast.accuracy == pytest.approx(outcome.accuracy, abs=0.045)
        assert forecast.tokens == pytest.approx(outcome.tokens, rel=0.07)


def test_a_cascade_is_forecast_as_it_runs():
    files = [bank(800, 8, seed=1, length=20), bank(800, 8, seed=2, skill=(4, 0.5), length=200)]
    (forecast,) = thinkroom.plan(files, strategies=["cascade:n=2"]).candidates
    outcome = thinkroom.run(files, strategy="cascade:n=2")
    assert forecast.accuracy == pytest.approx(outcome.accuracy, abs=0.03)
    assert forecast.tokens == pytest.approx(outcome.tokens, rel=0.06)


@pytest.mark.parametrize(("right", "count"), [(0, 10), (7, 30), (200, 200)])
def test_wilson_agrees_with_statsmodels(right, count):
    assert wilson(right / count, count) == pytest.approx(proportion_confint(right, count, method="wilson"), abs=1e-6)


@pytest.mark.parametrize("example", ["example:tickets", "example:sums"])
def test_no_vote_is_forecast_to_take_more_rounds_than_calls(example):
    """The real samples correct the simulation's calls, and so must correct its rounds too."""
    candidates = thinkroom.plan(example, max_calls=12).candidates
    assert [each.strategy for each in candidates if each.rounds > each.calls + 1e-9] == []
