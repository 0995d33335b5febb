from collections import Counter
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from thinkroom import InputError, theory
from thinkroom.forecast.groups import group_cost
from thinkroom.forecast.probe import Probe
from thinkroom.forecast.synergy import closed_form
from thinkroom.theory import Agent, GainCurve, Window

QWEN, WINDOW = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39), Window(2000, 128)
"""Qwen2.5-7B on GSM8K, from the paper's Tables 4, 5, 8 and 21."""
SHARES = st.sampled_from([0, 0.1, 0.39, 0.874, 1])


def test_the_best_group_is_that_of_figure_1():
    assert theory.best_group(QWEN, WINDOW) == pytest.approx(4.91, abs=0.005)
    assert theory.forecast_group(QWEN, WINDOW, 8).edge < 0


@pytest.mark.parametrize("tokens", [1200, 2000, 6500])
def test_collapse_is_where_the_inverse_hill_curve_says(tokens):
    even = 0.39 / 1.39
    room = 256 * (even / (0.874 - even)) ** (1 / 6.9)
    assert theory.collapse_group(QWEN, Window(tokens, 128)) == pytest.approx(1 + (tokens - 192 - room) / 320)


def test_groups_without_an_edge_or_a_rival():
    hopeless = Agent(GainCurve(0.2, 256, 6.9), 0.35, 0.9)
    assert theory.best_group(hopeless, WINDOW) == theory.collapse_group(hopeless, WINDOW) == 1
    assert theory.collapse_group(replace(QWEN, strongest_error_share=0), WINDOW) is None
    assert theory.best_group(replace(QWEN, error_correlation=1), WINDOW) == 1


@given(SHARES, SHARES, SHARES, st.sampled_from([200, 450, 2000]), st.sampled_from([None, 0.7]))
def test_a_group_of_one_is_its_agent(ceiling, correlation, share, tokens, sigma):
    agent, window = Agent(GainCurve(ceiling, 256, 6.9), correlation, share), Window(tokens, 128)
    alone = pytest.approx(float(agent.curve(window.room(1))))
    assert theory.forecast_group(agent, window, 1, sigma=sigma).accuracy == alone
    assert theory.best_group_for_budget(agent, window, group_cost(agent, window, 1)).accuracy == alone
    assert theory.best_team([agent, agent], window, correlation, max_size=2).group.accuracy == alone


def votes_of(agent, sizes):
    """Return the accuracy, in points, of groups that have all the room that they need."""
    return np.array([100 * theory.forecast_group(agent, Window(10**6, 128), size).accuracy for size in sizes])


def test_groups_are_near_the_votes_of_the_papers_tables():
    # Table 18: votes of 2 to 8 average 92.2%, in a run whose single agent has 84.7%. Table 16: votes of 13 and 21
    # have 94.1%. Those are from 300 questions, so their standard errors are about 1.4 points.
    assert votes_of(QWEN, [1]) == pytest.approx(87.4)
    assert votes_of(QWEN, range(2, 9)).mean() == pytest.approx(92.2, abs=1)
    assert votes_of(QWEN, [13, 21]) == pytest.approx(94.07, abs=2.8)
    of_that_run = replace(QWEN, curve=GainCurve(0.847, 256, 6.9))
    assert votes_of(of_that_run, range(2, 9)).mean() == pytest.approx(92.2, abs=1.4)
    assert votes_of(of_that_run, [8]) == pytest.approx(94, abs=1)


@pytest.mark.parametrize(("alone", "share", "voted"), [(0.69, 0.31, 80.3), (0.344, 0.26, 42), (0.328, 0.435, 37.1)])
def test_a_weak_models_votes_are_near_table_18(alone, share, voted):
    # Llama3.2-3B on GSM8K, MATH500 and MMLU-Pro. Its correlation is not given, so Qwen's range in Table 8 stands in.
    high, low = (votes_of(Agent(GainCurve(alone, 256, 6.9), rho, share), range(2, 9)).mean() for rho in (0.34, 0.71))
    assert low - 1 < voted < high + 1


def test_a_size_that_is_not_whole_lies_between_its_neighbours():
    three, between, four = votes_of(QWEN, [3, 3.25, 4])
    assert between == pytest.approx(0.75 * three + 0.25 * four)


def test_the_strongest_share_may_depend_on_the_size():
    agent = Agent(GainCurve(0.4, 10, 9), 0, [1, 0.9, 0.55])
    assert theory.forecast_group(agent, WINDOW, 2).edge == pytest.approx(0.4 - 0.9 * 0.6)
    assert votes_of(agent, [5]) == pytest.approx(votes_of(replace(agent, strongest_error_share=0.55), [5]))


def test_sigma_is_recovered():
    groups = [theory.forecast_group(QWEN, WINDOW, size, sigma=0.7) for size in range(2, 9)]
    assert theory.fit_sigma([g.synergy for g in groups], [g.accuracy for g in groups]) == pytest.approx(0.7, rel=0.002)


def test_error_statistics_equal_a_count_of_pairs():
    rng = np.random.default_rng(1)
    first, second = rng.integers(-2, 4, (2, 40, 5)) * (rng.random((40, 1)) < 0.6)
    rows, others = ([[a for a in row if a != -2] for row in table] for table in (first, second))
    same = np.array([pair for row in rows for pair in permutations(row, 2)])
    across = np.array([pair for row, other in zip(rows, others, strict=True) for pair in product(row, other)])
    assert theory.error_correlation(first) == pytest.approx(np.corrcoef(same.T != 0)[0, 1])
    assert theory.error_correlation(first, second) == pytest.approx(np.corrcoef(across.T != 0)[0, 1])
    strongest = sum(max(Counter(a for a in row if a > 0).values(), default=0) for row in rows)
    assert theory.strongest_error_share(first) == pytest.approx(strongest / sum(map(np.count_nonzero, rows)))
    assert [theory.strongest_error_share([[1, 1, 2, -1]], size) for size in (1, 2, 4)] == [3 / 4, 5 / 8, 2 / 4]


def test_a_team_of_twins_is_one_model_and_the_gate_drops_a_weak_one():
    twins = theory.best_team([QWEN, QWEN], WINDOW, 0.35, gate=False).group
    assert twins.synergy == pytest.approx(theory.forecast_group(QWEN, WINDOW, 4).synergy)
    varied = theory.best_team([QWEN, QWEN], WINDOW, 0.05)
    assert varied.members == (0, 1)
    assert varied.group.effective_size == pytest.approx(16 / (4 + 4 * 0.35 + 8 * 0.05))
    weak = replace(QWEN, curve=GainCurve(0.4, 256, 6.9))
    assert theory.best_team([weak, QWEN], WINDOW, 0.3).members == (1,)
    assert theory.best_team([weak, QWEN], WINDOW, 0.3, gate=False).members == (0, 1)


def test_refinement_pays_only_where_the_gain_outweighs_the_room():
    assert [theory.best_rounds(QWEN, Window(tokens, 128), [0.02, 0.03]) for tokens in (800, 1200, 6500)] == [1, 2, 3]
    assert theory.best_rounds(QWEN, Window(6500, 128), [-0.02, -0.02]) == 1


def test_a_budget_buys_a_larger_group_when_reading_is_cheap():
    def written(room):
        return stats.fisk(6.9, scale=256).expect(lambda length: min(length, room), ub=5000, points=[256, room])

    cost = 3 * (192 + 192 + 640) + 4 * 3 * (written(1808) + written(1168))
    assert group_cost(QWEN, WINDOW, 3, output_price=4) == pytest.approx(cost, rel=1e-4)

    def size(budget, **prices):
        return theory.best_group_for_budget(QWEN, WINDOW, budget, output_price=4, **prices).size

    # Two agents would fit the first budget, but they are no more accurate than one.
    assert (size(cost - 5), size(cost + 5), size(cost + 5, input_price=0.1), size(1e9)) == (1, 3, 4, 5)
    assert theory.best_group_for_budget(QWEN, WINDOW, 100) is None


def test_the_closed_form_of_a_probe_recovers_its_makings():
    rng, shape = np.random.default_rng(2), (20_000, 8)
    skill = rng.beta(0.874 * (1 / 0.35 - 1), 0.126 * (1 / 0.35 - 1), (shape[0], 1))
    probe = Probe((rng.random(shape) > skill).astype(int), stats.fisk(6.9, scale=256).rvs(shape, rng))
    agent = replace(QWEN, strongest_error_share=1)
    expected = [0.35, 1, 0.874, 256, 6.9, theory.best_group(agent, WINDOW), theory.collapse_group(agent, WINDOW)]
    assert list(closed_form(probe, 128, 2000, 320).values()) == pytest.approx(expected, rel=0.04)


@given(
    st.lists(st.lists(st.tuples(st.integers(-1, 1), st.sampled_from([0, 1, 2, 9, 70, 1e6, np.nan]))), min_size=1),
    st.sampled_from([0, 40, 2000, 10**7]),
    st.sampled_from([0, 1, 320]),
)
def test_the_closed_form_takes_any_probe(rows, window, message):
    probe = Probe.of([[a for a, _ in row] for row in rows], [[t for _, t in row] for row in rows])
    assert all(value is None or np.isfinite(value) for value in closed_form(probe, 5, window, message).values())


@pytest.mark.parametrize(
    "call",
    [
        lambda: Window(0, 128),
        lambda: Window("2k", 128),
        lambda: Window(2000, 128, cap=16),
        lambda: Agent(QWEN.curve, 1.2, 0.3),
        lambda: Agent(0.8, 0.3, 0.3),
        lambda: theory.forecast_group(QWEN, WINDOW, 0),
        lambda: theory.forecast_group(QWEN, WINDOW, 2, sigma=0),
        lambda: theory.best_team([QWEN], WINDOW, 0.3),
        lambda: theory.best_group_for_budget(QWEN, WINDOW, 1000, input_price=-1),
        lambda: theory.error_correlation([[0.5, 1]]),
        lambda: theory.strongest_error_share([[0, 1]], 3),
    ],
)
def test_bad_numbers_are_refused(call):
    with pytest.raises(InputError):
        call()
