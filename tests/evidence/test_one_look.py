"""The exact test of `--fixed`, and what a number of questions can detect."""

import numpy as np
import pytest
from scipy import stats

from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.one_look import OneLook
from thinkroom.evidence.power import detectable


@pytest.mark.parametrize(("wins", "losses", "ties"), [(0, 10, 190), (3, 1, 0), (40, 22, 900), (7, 7, 30), (1, 60, 5)])
def test_against_no_difference_it_is_mcnemars_exact_test(wins, losses, ties):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert OneLook.of_counts(wins, losses, ties).p_value == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("questions", [5, 200, 600])
def test_where_nothing_differs_it_is_clopper_and_pearsons_interval(questions):
    most = stats.binomtest(0, questions).proportion_ci().high
    assert OneLook.of_counts(0, 0, questions).interval() == pytest.approx((-most, most), abs=1e-5)


@pytest.mark.parametrize(("win", "loss"), [(0.0, 0.05), (0.05, 0.0), (0.1, 0.15), (0.45, 0.4)])
def test_a_true_gap_is_rejected_no_more_often_than_alpha_allows(win, loss):
    """Every outcome of 40 questions is weighed by its chance, so this is exact."""
    outcomes = np.array([(wins, losses, 40 - wins - losses) for wins in range(41) for losses in range(41 - wins)])
    chances = stats.multinomial(40, [win, loss, 1 - win - loss]).pmf(outcomes)
    is_likely = chances > 1e-6
    rejected = [OneLook.of_counts(*each).proves(1, win - loss, 0.05) for each in outcomes[is_likely]]
    assert chances[is_likely] @ rejected + chances[~is_likely].sum() <= 0.025


@pytest.mark.parametrize("test", [AnyLook, OneLook])
@pytest.mark.parametrize(("questions", "noise"), [(200, 0), (600, 0.1)])
def test_the_detectable_gap_is_proven_about_four_times_in_five(test, questions, noise):
    gap = detectable(test, questions, noise, bound=0.01, alpha=0.05)
    draws = np.random.default_rng(0).multinomial(questions, [gap + noise / 2, noise / 2, 1 - gap - noise], 300)
    assert 0.7 < np.mean([test.of_counts(*each).proves(1, 0.01, 0.05) for each in draws]) < 0.9
